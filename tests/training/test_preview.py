"""A preview shows what training sees."""

from unittest.mock import patch

import numpy as np

from viewaug.cli.main import main
from viewaug.methods.network import preview
from viewaug.video.encode import write_depth_video, write_video


def test_a_moving_person_stays_in_every_view_beside_a_nearer_chair(tmp_path):
    frames, depth = np.full((8, 64, 64, 3), 90, np.uint8), np.full((8, 64, 64), 6000, np.uint16)
    frames[:, 40:, 50:], depth[:, 40:, 50:] = (0, 0, 250), 1000
    for number in range(8):
        person = np.s_[number, 16:48, 14 + 2 * number : 26 + 2 * number]
        frames[person], depth[person] = (250, 0, 0), 4000
    write_video(tmp_path / "a.mp4", frames, 8)
    write_depth_video(tmp_path / "a.mkv", depth, 8)
    (tmp_path / "clips.csv").write_text("video,label,depth\na.mp4,wave,a.mkv")

    data = ["data=manifest", f"data.root={tmp_path}/clips.csv", "data.depth_registered=true"]
    with patch.object(preview, "write_sheet", wraps=preview.write_sheet) as drawn:
        main(["preview", *data, "model=x3d_tiny", f"hydra.run.dir={tmp_path}/out"])
    grids = {grid.title: grid.tiles for grid in drawn.call_args.args[0]}
    red = [(tile[0] - tile[2] > 0.5).sum() for row in grids["virtual views"] for tile in row]
    assert len(red) == 35 and min(red) > 150
    assert (tmp_path / "out/preview_1.png").exists()

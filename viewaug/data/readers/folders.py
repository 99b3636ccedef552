"""A user's clips sorted into folders: `<view>/<label>/<video>`."""

import re
from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.names import tidy
from viewaug.data.readers.listing import children, report_left_out, require_folder
from viewaug.data.survey.verify import BadRows
from viewaug.errors import UserError
from viewaug.video.sources import is_video

_LAYOUT = "<view>/<label>/<video>"


def read_folders(root: Path, subject_pattern: str | None = None) -> list[Clip]:
    """A video is a file or a folder of frames. `subject_pattern` finds the subject in its name."""
    require_folder(root)
    try:
        subject_in = re.compile(subject_pattern or "")
    except (re.error, TypeError) as error:
        raise UserError(f"data.subject_pattern is no regular expression: {error}") from error
    clips, faults, others = [], [], []

    def visit(folder: Path, above: tuple[str, ...]) -> None:
        for entry, path in children(folder):
            if entry.is_dir() and len(above) < 2:
                visit(path, (*above, tidy(entry.name)))
            elif entry.is_file() and not is_video(path):
                others.append(path)
            elif len(above) < 2:
                faults.append(f"{path} has no camera or no label. Move it to {_LAYOUT}.")
            elif match := subject_in.search(entry.name):
                subject = match[match.lastindex or 0]
                clips.append(Clip(path, above[1], above[0], tidy(subject)))
            else:
                faults.append(f"{path} does not match data.subject_pattern. Rename it.")

    visit(root, ())
    if not clips and not (faults and subject_pattern):
        raise UserError(
            f"Found no videos in {root} at {_LAYOUT}, such as kitchen/drink/001.mp4. Set "
            "data.root to the folder above the cameras' folders, even if there is one camera."
        )
    report_left_out(others, "files that are not videos")
    if faults:
        raise BadRows(faults, clips)
    return clips

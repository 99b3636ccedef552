"""X-CLIP's features of clips, from their files, beside transformers' own processor and model."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import torch
from transformers import AutoProcessor, XCLIPModel

from benchmarks import harness
from benchmarks.commands import python
from benchmarks.footage import film_clips
from benchmarks.harness import Row, sized
from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.sampling import spread
from viewaug.devices import best_device
from viewaug.methods.hf.descriptor import EMBEDDING
from viewaug.methods.hf.features import Features
from viewaug.methods.hf.names import name_embeddings
from viewaug.methods.hf.shots import ShotFormat

NAME, PEER = "microsoft/xclip-base-patch32", "transformers"
FRAMES, SIDE = 8, 224
SECONDS = 60.0
"""So that each clip is one window, as it is for the peer."""

_OURS = f"""
import sys
from pathlib import Path
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.methods.hf.features import Features
Cache(None).get(Features("{NAME}", "auto", {SECONDS}, None), [Clip(Path(sys.argv[1]), "", "")])
"""
_THEIRS = f"""
import sys, av, torch
from transformers import AutoProcessor, XCLIPModel
frames = [f.to_ndarray(format="rgb24") for f in av.open(sys.argv[1]).decode(video=0)][:{FRAMES}]
pixels = AutoProcessor.from_pretrained("{NAME}")(videos=frames, return_tensors="pt")["pixel_values"]
with torch.inference_mode():
    XCLIPModel.from_pretrained("{NAME}").get_video_features(pixels)
"""


def rows(data: Path | None) -> Iterator[Row]:
    if data is None:
        return  # Agreement on drawn pictures would say nothing.
    clips = film_clips(data, count := sized(100, 16))
    names = name_embeddings(NAME, sorted({clip.label for clip in clips}), Cache(None))
    peer, expected = theirs(clips)
    seconds, found = ours(clips, None)
    same = (found @ names.T).argmax(1) == (expected @ names.T).argmax(1)
    note = (
        f"loading included; on the same squares, {same.sum()} of {count} labels by the classes' "
        f"names agree, and the least cosine is {(found * expected).sum(1).min():.4f}"
    )
    yield Row(f"X-CLIP features of {count} clips", seconds, PEER, peer, note=note)

    if not harness.quick:
        note = "the default, which adds DETR's looks and a wide shot that the peer does without"
        seconds, _ = ours(clips, PersonBoxes())
        yield Row("The same, with a close-up of the person", seconds, PEER, peer, note=note)

    cold = [python("-c", script, clips[0].video).seconds for script in (_OURS, _THEIRS)]
    yield Row("X-CLIP features of one clip, in a new process", cold[0], PEER, cold[1])


def ours(clips: list[Clip], boxes: PersonBoxes | None) -> tuple[float, np.ndarray]:
    with TemporaryDirectory() as cache:
        began = time.perf_counter()
        cached = Cache(Path(cache)).get(Features(NAME, "auto", SECONDS, boxes), clips)
        seconds = time.perf_counter() - began
        return seconds, np.concatenate([each.read(0)[EMBEDDING] for each in cached])


@torch.inference_mode()
def theirs(clips: list[Clip]) -> tuple[float, np.ndarray]:
    """Its processor crops where viewaug pads, so its model is handed viewaug's squares instead."""
    shots = ShotFormat(FRAMES, SIDE, SECONDS)
    processor = AutoProcessor.from_pretrained(NAME)

    def pixels(frames: list[np.ndarray]) -> torch.Tensor:
        return processor(videos=frames, return_tensors="pt")["pixel_values"].to(best_device())

    squares = [pixels(list(next(shots.takes(clip, None)).close.video)) for clip in clips]
    began, embeddings = time.perf_counter(), []
    model = XCLIPModel.from_pretrained(NAME).to(best_device())
    for clip, square in zip(clips, squares, strict=True):
        with av.open(clip.video) as file:
            frames = list(file.decode(video=0))
        pixels([frames[n].to_ndarray(format="rgb24") for n in spread(0, len(frames), FRAMES)])
        embeddings.append(model.get_video_features(square).pooler_output.cpu())
    seconds = time.perf_counter() - began
    return seconds, torch.nn.functional.normalize(torch.cat(embeddings)).numpy()

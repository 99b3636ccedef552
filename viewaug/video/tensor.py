"""A whole video as one tensor."""

from pathlib import Path

import numpy as np
import torch

from viewaug.video.decode import iter_frames


def read_video(
    path: str | Path, start: float | None = None, end: float | None = None
) -> torch.Tensor:
    """Read a file or a folder of frames: uint8 (T,H,W,3), upright, in display order."""
    return torch.from_numpy(np.stack(list(iter_frames(path, start, end))))

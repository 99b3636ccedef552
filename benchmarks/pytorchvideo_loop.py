"""What a user writes today to label a long recording: pytorchvideo's decoder and X3D-XS."""

import sys

import torch
from pytorchvideo.data.encoded_video import EncodedVideo
from torch.nn.functional import interpolate

from benchmarks.stock import stock_x3d

SECONDS, FRAMES, SIDE = 4, 4, 160

if __name__ == "__main__":
    network = stock_x3d("xs", 8).eval()
    video = EncodedVideo.from_path(sys.argv[1], decode_audio=False)
    with torch.inference_mode():
        for start in range(0, int(video.duration), SECONDS):
            clip = video.get_clip(start, start + SECONDS)["video"]
            chosen = clip[:, torch.linspace(0, clip.shape[1] - 1, FRAMES).long()]
            resized = interpolate(chosen, (SIDE, SIDE), mode="bilinear")
            print(start, network(((resized / 255 - 0.45) / 0.225)[None]).argmax())

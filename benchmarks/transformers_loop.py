"""The peer of `viewaug predict`: DETR and X-CLIP as transformers has them, in a loop over a video.

DETR looks once a second, at the frame's own size. While it sees somebody, X-CLIP describes a crop
of them in windows of four seconds, which overlap by half. It shares no code with viewaug.
"""

import sys
from collections import deque

import av
import torch
from transformers import AutoImageProcessor, AutoProcessor, DetrForObjectDetection, XCLIPModel

WINDOW, FRAMES = 4, 8


@torch.inference_mode()
def main(video: str, detr: str, xclip: str) -> None:
    pictures = AutoImageProcessor.from_pretrained(detr, do_resize=False)
    detector = DetrForObjectDetection.from_pretrained(detr)
    videos, model = AutoProcessor.from_pretrained(xclip), XCLIPModel.from_pretrained(xclip)
    frames, boxes, taken = deque(maxlen=FRAMES), deque(maxlen=WINDOW), 0
    with av.open(video) as container:
        for frame in container.decode(video=0):
            if frame.time < taken * WINDOW / FRAMES:
                continue
            frames.append(rgb := frame.to_ndarray(format="rgb24"))
            taken += 1
            if taken % (FRAMES // WINDOW) == 0:
                outputs = detector(**pictures(rgb, return_tensors="pt"))
                (found,) = pictures.post_process_object_detection(outputs, 0.7, [rgb.shape[:2]])
                boxes.append(found["boxes"][found["labels"] == detector.config.label2id["person"]])
            if taken >= FRAMES and taken % (FRAMES // 2) == 0 and any(map(len, boxes)):
                seen = torch.cat(list(boxes)).clamp(min=0).int()
                (left, top), (right, bottom) = seen[:, :2].amin(0), seen[:, 2:].amax(0)
                crops = [each[top:bottom, left:right] for each in frames]
                pixels = videos(videos=crops, return_tensors="pt")["pixel_values"]
                print(frame.time, model.get_video_features(pixels).pooler_output.norm())


if __name__ == "__main__":
    main(*sys.argv[1:])

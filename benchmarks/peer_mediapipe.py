"""MediaPipe's own pose pipeline. It runs in an environment of its own, which has no viewaug.

Usage: python peer_mediapipe.py JOBS.json RESULTS.npz, where a job is a video and the numbers of the
frames to examine, or null for all of them.
"""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from mediapipe.python.solutions.pose import Pose


def joints(pipeline: Pose, video: str, numbers: list[int] | None) -> np.ndarray:
    """(frames,33,2) in pixels, and NaN where nobody was found."""
    capture, wanted, found = cv2.VideoCapture(video), numbers and set(numbers), []
    number = -1
    while capture.grab():
        number += 1
        if not wanted or number in wanted:
            frame = cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
            pose = pipeline.process(frame).pose_landmarks
            points = [(p.x, p.y) for p in pose.landmark] if pose else np.full((33, 2), np.nan)
            found.append(np.multiply(points, frame.shape[1::-1]))
    return np.array(found)


if __name__ == "__main__":
    began, results = time.perf_counter(), []
    with Pose(model_complexity=1, smooth_landmarks=False) as pipeline:
        for video, numbers in json.loads(Path(sys.argv[1]).read_text()):
            if results:
                pipeline.reset()
            results.append(joints(pipeline, video, numbers))
    np.savez(sys.argv[2], *results, seconds=time.perf_counter() - began)

"""Footage of coloured blocks, and a detector that takes each for a person."""

import cv2
import numpy as np

SIZE = 320, 120
RED, BLUE, GREEN = (230, 20, 20), (20, 20, 230), (20, 230, 20)


def picture(*people):
    """Each person is a colour and a left edge, and perhaps a top. Later ones stand in front."""
    frame = np.full((SIZE[1], SIZE[0], 3), 110, np.uint8)
    for colour, left, *top in people:
        corner = np.array([left, *(top or [40])], int)
        cv2.rectangle(frame, corner, corner + np.array([23, 59]), colour, -1)
    return frame


def shares(left, right=None):
    """The box of someone who stands at `left`, or walks from there to `right`."""
    return left / SIZE[0], 40 / SIZE[1], ((right or left) + 24) / SIZE[0], 100 / SIZE[1]


def shows(frames, colour):
    return (np.abs(np.asarray(frames, int) - colour) < 40).all(axis=-1)


def detect(frame, side=None):
    boxes = []
    for colour in (RED, BLUE, GREEN):
        left, top, width, height = cv2.boundingRect(shows(frame, colour).astype(np.uint8))
        if width > frame.shape[1] / 30:
            corners = np.divide([left, top, left + width, top + height], frame.shape[1::-1] * 2)
            boxes.append([*corners, 0.95])
    return np.array(boxes, np.float32).reshape(-1, 5)

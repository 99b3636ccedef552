"""Frames, depth and person boxes, computed once and read many times."""

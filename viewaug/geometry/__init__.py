"""Cameras, point clouds, splatting and the virtual view."""

"""Adapting to a new camera, from clips without labels: the streams teach each other."""

"""Streams: cameras, capture devices and pipes, read once and as they come."""

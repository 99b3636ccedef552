"""Triton kernels. They are opt-in, because none has yet been timed on a GPU."""

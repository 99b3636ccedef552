"""Numba kernels on channels-last float32 memory, run by torch's own threads."""

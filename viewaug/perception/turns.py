"""How threads share a model: by turns, with every core, or all at once, with a core each."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

_A_CORE_EACH = threading.Event()


@contextmanager
def model_threads(lengths: Sequence[int], most: int) -> Iterator[int]:
    """How many threads to start for jobs of these `lengths`, which run a model.

    One picture keeps several cores poorly occupied. So each thread gets a core of its own, unless
    the longest job would then be left to finish alone.
    """
    import torch

    from viewaug.devices import best_device

    cores = torch.get_num_threads()
    if best_device().type != "cpu" or not 1 < cores <= most or cores * max(lengths) > sum(lengths):
        yield most
        return
    torch.set_num_threads(1)  # Threads take this over as they start.
    _A_CORE_EACH.set()
    try:
        yield cores
    finally:
        _A_CORE_EACH.clear()
        torch.set_num_threads(cores)


def turn(lock: AbstractContextManager) -> AbstractContextManager:
    """A model's lock, if threads are taking turns."""
    return nullcontext() if _A_CORE_EACH.is_set() else lock

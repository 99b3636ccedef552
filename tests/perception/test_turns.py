import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from viewaug.perception.turns import model_threads, turn


@pytest.mark.parametrize(("lengths", "apart"), [([3, 3], True), ([9, 3, 3], False), ([1], False)])
def test_even_jobs_get_a_core_each_and_a_long_one_gets_them_all(lengths, apart):
    before, lock = torch.get_num_threads(), threading.Lock()
    torch.set_num_threads(2)
    try:
        with model_threads(lengths, 4) as threads, ThreadPoolExecutor() as pool:
            cores = pool.submit(torch.get_num_threads).result()
            assert (threads, cores, turn(lock) is lock) == (
                (2, 1, False) if apart else (4, 2, True)
            )
        assert (torch.get_num_threads(), turn(lock)) == (2, lock)
    finally:
        torch.set_num_threads(before)

"""A model that threads share: the pictures that wait for their turn go through it together."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import numpy as np

from viewaug.perception.turns import turn


class Batched:
    """`run` takes at most `most` stacked pictures of one shape, and gives a result for each."""

    def __init__(self, run: Callable[[np.ndarray], Sequence[np.ndarray]], most: int) -> None:
        self._run, self._most = run, most
        self._waiting: dict[Future[np.ndarray], np.ndarray] = {}
        self._lock = threading.Lock()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        own: Future[np.ndarray] = Future()
        self._waiting[own] = picture
        with turn(self._lock):
            if not own.done():
                waiting = self._waiting.copy().items()
                alike = [job for job, it in waiting if job is not own and it.shape == picture.shape]
                self._finish([own, *alike][: self._most])
        return own.result()

    def _finish(self, jobs: list[Future[np.ndarray]]) -> None:
        try:
            results = self._run(np.stack([self._waiting.pop(job) for job in jobs]))
        except BaseException as error:
            for job in jobs:
                job.set_exception(error)
            raise
        for job, result in zip(jobs, results, strict=True):
            job.set_result(result)

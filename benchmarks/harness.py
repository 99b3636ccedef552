"""Interleaved timing, and the row that a benchmark reports."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

quick = False
"""Set by --quick."""


def sized(full: T, less: T) -> T:
    return less if quick else full


@dataclass(frozen=True)
class Row:
    """One measurement of viewaug and one of a peer, in a unit where less is better."""

    work: str
    ours: float
    peer_name: str
    peer: float
    unit: str = "s"
    note: str = ""


def race(contenders: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Median seconds per call. Contenders take turns, after one untimed call each."""
    for run in contenders.values():
        run()
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            began = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - began)
    return {name: statistics.median(times) for name, times in seconds.items()}

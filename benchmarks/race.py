"""Time contenders in turn, each in a process of its own, so that a slow spell of the machine hits all."""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

Maker = Callable[[], Callable[[Any], Any]]  # loads a contender in one of its settings

_contender: Callable[[Any], Any]


@dataclass(frozen=True)
class Lap:
    seconds: float  # the median, or the mean, over the inputs
    outputs: list[Any]
    peak_mb: float


def process() -> ProcessPoolExecutor:
    # A fresh server forks the process, or it would inherit this one's peak memory.
    return ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"))


def race(
    teams: Sequence[Sequence[Maker]],
    warm_up: Sequence[Any],
    inputs: Sequence[Any],
    *,
    rounds: int = 2,
    middle: Callable[[list[float]], float] = statistics.median,
) -> list[Lap]:
    """Each team's fastest lap. Every setting runs in the first round, and each team's best in the others."""
    with ExitStack() as stack:
        pools = [[stack.enter_context(process()) for _ in makers] for makers in teams]
        loading = [
            pool.submit(_load, make, warm_up)
            for team, makers in zip(pools, teams, strict=True)
            for pool, make in zip(team, makers, strict=True)
        ]
        for loaded in loading:
            loaded.result()
        laps: list[list[tuple[Lap, ProcessPoolExecutor]]] = [[] for _ in teams]
        for _ in range(rounds):
            for team, done in zip(pools, laps, strict=True):
                for pool in [done[0][1]] if done else team:
                    time.sleep(0.25)  # OpenMP's threads spin for a while after their work
                    done.append((pool.submit(_lap, inputs, middle).result(), pool))
                done.sort(key=lambda entry: entry[0].seconds)
        return [done[0][0] for done in laps]


def _load(make: Maker, warm_up: Sequence[Any]) -> None:
    global _contender
    _contender = make()
    for value in warm_up:
        _contender(value)


def _lap(inputs: Sequence[Any], middle: Callable[[list[float]], float]) -> Lap:
    seconds, outputs = [], []
    for value in inputs:
        start = time.perf_counter()
        outputs.append(_contender(value))
        seconds.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Lap(middle(seconds), outputs, peak)

"""How far a score could move on another sample of sentences like these. Every interval is at 95%."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

RESAMPLES = 1000
_DRAWS_AT_ONCE = 2_000_000  # bounds the bootstrap's memory, whatever the number of sentences


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Difference:
    """One score minus another. `p_value` is two-sided: a small one says that luck is a poor explanation."""

    value: float
    low: float
    high: float
    p_value: float


def mean_estimate(scores: Sequence[float]) -> Estimate:
    """The mean of scores from 0 to 100, with Student's t interval, which is cheap enough for a live chart."""
    mean, count = float(np.mean(scores)), len(scores)
    if count == 1:  # one sentence says nothing about the spread
        return Estimate(mean, 0.0, 100.0)
    margin = float(stdtrit(count - 1, 0.975) * np.std(scores, ddof=1) / np.sqrt(count))
    return Estimate(mean, max(0.0, mean - margin), min(100.0, mean + margin))


@dataclass(frozen=True, slots=True)
class Bootstrap:
    """A corpus score, and the same score on each resample of the corpus."""

    value: float
    resampled: np.ndarray
    sentences: int

    def estimate(self) -> Estimate:
        if self.sentences == 1:  # every resample is the same, which is not the same as being sure
            return Estimate(self.value, 0.0, 100.0)
        return Estimate(self.value, *_interval(self.value, self.resampled))

    def minus(self, other: "Bootstrap") -> Difference:
        """The paired bootstrap test (Koehn, 2004). Both scores must come from one call of `bootstrap`."""
        value, resampled = self.value - other.value, self.resampled - other.resampled
        if self.sentences == 1:
            return Difference(value, -100.0, 100.0, 1.0)
        # How often the other system wins or ties. The added 1 keeps a finite sample from claiming p = 0.
        upsets = int(min((resampled <= 0).sum(), (resampled >= 0).sum()))
        p_value = min(1.0, 2 * (upsets + 1) / (len(resampled) + 1))
        return Difference(value, *_interval(value, resampled), p_value)


# One row of counts for each sentence, and the function that makes a score of their sum.
Counted = tuple[Sequence[Sequence[int]], Callable[[Sequence[int]], float]]


def bootstrap(metrics: Sequence[Counted], resamples: int = RESAMPLES, seed: int = 0) -> list[Bootstrap]:
    """Draw the sentences again with replacement, many times, and score each draw by every metric.

    All metrics see the same draws, so that a hard sentence is hard for both systems of a comparison.
    """
    tables = [np.array(counts, np.float64) for counts, _ in metrics]  # exact, and multiplied far faster
    sentences = len(tables[0])
    rng = np.random.default_rng(seed)
    sums = [[table.sum(axis=0, keepdims=True)] for table in tables]  # the corpus itself comes first
    step = max(1, _DRAWS_AT_ONCE // sentences)
    for done in range(0, resamples, step):
        draws = rng.integers(sentences, size=(min(step, resamples - done), sentences))
        times_drawn = np.array([np.bincount(draw, minlength=sentences) for draw in draws], np.float64)
        for blocks, table in zip(sums, tables, strict=True):
            blocks.append(times_drawn @ table)
    results = []
    for blocks, (_, score) in zip(sums, metrics, strict=True):
        value, *resampled = map(score, np.concatenate(blocks).astype(int).tolist())
        results.append(Bootstrap(value, np.array(resampled), sentences))
    return results


def _interval(value: float, resampled: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return min(low, value), max(high, value)  # on a tiny corpus the percentiles can miss the score itself

"""From scored sentences to what is shown: corpus scores, the length chart, and one system against another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from seq2seq_core.data.split import Item
from seq2seq_core.errors import UserError
from seq2seq_core.evaluation import bleu, chrf
from seq2seq_core.evaluation.intervals import (
    RESAMPLES,
    Counted,
    Difference,
    Estimate,
    bootstrap,
    mean_estimate,
)


@dataclass(frozen=True, slots=True)
class Scored:
    """One translated test sentence. Its counts are kept so that no summary reads the text again."""

    item: Item
    output: str
    chrf: float
    chrf_statistics: tuple[int, ...]
    bleu_statistics: tuple[int, ...]

    @property
    def words(self) -> int:
        return len(self.item.source.split())


def score(item: Item, output: str) -> Scored:
    references = chrf.usable(item.references)
    counts = chrf.statistics(output, references)
    if counts is None:
        raise UserError(f"{item.source[:40]!r} has no reference, so it cannot be scored.")
    return Scored(item, output, chrf.from_statistics(counts), counts, bleu.statistics(output, references))


@dataclass(frozen=True, slots=True)
class Band:
    """A point on the length chart: the mean sentence chrF of sources from `min` to `max` long, inclusive."""

    min: int
    max: int
    count: int
    chrf: float
    low: float
    high: float


def band_of(length: int) -> tuple[int, int]:
    """1-4, 5-8, ... 29-32. Longer sentences are rarer, so from there the width doubles with the length."""
    before = max(length, 1) - 1
    width = max(4, 2 ** before.bit_length() // 8)
    start = before - before % width
    return start + 1, start + width


def by_length(scored: Sequence[Scored], lengths: Sequence[int] | None = None) -> list[Band]:
    """The bands that hold a sentence. Lengths are source words, unless the caller gives one a sentence."""
    if lengths is None:
        lengths = [sentence.words for sentence in scored]
    scores = defaultdict(list)
    for sentence, length in zip(scored, lengths, strict=True):
        scores[band_of(length)].append(sentence.chrf)
    bands = []
    for (shortest, longest), values in sorted(scores.items()):
        mean = mean_estimate(values)
        bands.append(Band(shortest, longest, len(values), mean.value, mean.low, mean.high))
    return bands


@dataclass(frozen=True, slots=True)
class Report:
    sentences: int
    chrf: Estimate  # corpus chrF, which is not the mean of the bands
    bleu: Estimate
    signature: str
    bleu_signature: str
    by_length: tuple[Band, ...]

    def to_json(self) -> dict[str, Any]:
        """An object for `json.dumps`."""
        return {
            "sentences": self.sentences,
            "chrf": self.chrf.value,
            "chrf_low": self.chrf.low,
            "chrf_high": self.chrf.high,
            "bleu": self.bleu.value,
            "bleu_low": self.bleu.low,
            "bleu_high": self.bleu.high,
            "signature": self.signature,
            "bleu_signature": self.bleu_signature,
            "by_length": [
                {
                    "min_words": band.min,
                    "max_words": band.max,
                    "count": band.count,
                    "chrf": band.chrf,
                    "low": band.low,
                    "high": band.high,
                }
                for band in self.by_length
            ],
        }


def summarize(scored: Sequence[Scored], *, resamples: int = RESAMPLES, seed: int = 0) -> Report:
    chrfs, bleus = bootstrap(_metrics(scored), resamples, seed)
    reference_counts = {len(chrf.usable(sentence.item.references)) for sentence in scored}
    return Report(
        len(scored),
        chrfs.estimate(),
        bleus.estimate(),
        chrf.signature(reference_counts),
        bleu.signature(reference_counts),
        tuple(by_length(scored)),
    )


@dataclass(frozen=True, slots=True)
class Comparison:
    """Corpus scores of system `a` minus those of system `b`: above zero, `a` is better."""

    chrf: Difference
    bleu: Difference


def paired_bootstrap(
    a: Sequence[Scored], b: Sequence[Scored], *, resamples: int = RESAMPLES, seed: int = 0
) -> Comparison:
    pairs = _contrasts(a, b)
    metrics = _metrics([pair.a for pair in pairs]) + _metrics([pair.b for pair in pairs])
    chrf_a, bleu_a, chrf_b, bleu_b = bootstrap(metrics, resamples, seed)
    return Comparison(chrf_a.minus(chrf_b), bleu_a.minus(bleu_b))


@dataclass(frozen=True, slots=True)
class Contrast:
    """One sentence as two systems translated it."""

    a: Scored
    b: Scored

    @property
    def difference(self) -> float:
        return self.a.chrf - self.b.chrf


def wins_and_losses(
    a: Sequence[Scored], b: Sequence[Scored], count: int = 5
) -> tuple[list[Contrast], list[Contrast]]:
    """Where `a` beats `b` by most, and where it loses by most. A tie is in neither list."""
    ranked = sorted(_contrasts(a, b), key=lambda pair: abs(pair.difference), reverse=True)
    wins = [pair for pair in ranked if pair.difference > 0]
    losses = [pair for pair in ranked if pair.difference < 0]
    return wins[:count], losses[:count]


def align(systems: Iterable[Sequence[Scored]]) -> list[dict[int, Scored]]:
    """Each sentence's results, by the system's position. Results may have arrived in any order."""
    rows: dict[tuple[Item, int], dict[int, Scored]] = defaultdict(dict)
    for system, scored in enumerate(systems):
        seen: Counter[Item] = Counter()  # a test set may hold an item twice
        for sentence in scored:
            seen[sentence.item] += 1
            rows[sentence.item, seen[sentence.item]][system] = sentence
    return list(rows.values())


def _contrasts(a: Sequence[Scored], b: Sequence[Scored]) -> list[Contrast]:
    rows = align([a, b])
    if any(len(row) < 2 for row in rows):
        raise UserError("Two systems can be compared only on the same sentences.")
    return [Contrast(row[0], row[1]) for row in rows]


def _metrics(scored: Sequence[Scored]) -> list[Counted]:
    if not scored:
        raise UserError("There are no sentences to score.")
    return [
        ([sentence.chrf_statistics for sentence in scored], chrf.from_statistics),
        ([sentence.bleu_statistics for sentence in scored], bleu.from_statistics),
    ]

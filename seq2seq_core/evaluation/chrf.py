"""chrF (Popović, 2015): an F-score over character n-grams, as sacreBLEU computes it by default.

A sentence is first reduced to counts, its `statistics`. A score is a function of counts alone: of one
sentence's for sentence chrF, and of their sum for corpus chrF and for each bootstrap resample.
SacreBLEU keeps those two steps in private methods, which is one reason why its version is pinned.
"""

import unicodedata
from collections.abc import Iterable, Sequence

from sacrebleu.metrics import CHRF

ORDERS = CHRF.CHAR_ORDER

# For each order from 1 to 6: the n-grams in the output, in the reference, and in both.
Statistics = tuple[int, ...]

_METRIC = CHRF()
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")


def normalize(text: str) -> str:
    """Remove differences that are the keyboard's and not the translator's. chrF itself ignores spaces."""
    return unicodedata.normalize("NFC", text).translate(_APOSTROPHES)


def usable(references: Sequence[str] | str) -> list[str]:
    """The references that are not blank."""
    references = [references] if isinstance(references, str) else references
    return [reference for reference in references if reference.strip()]


def statistics(output: str, references: Sequence[str] | str) -> Statistics | None:
    """The counts against whichever reference scores best, or None without a reference."""
    if not (kept := usable(references)):
        return None
    ngrams = _METRIC._extract_reference_info([normalize(reference) for reference in kept])
    return tuple(_METRIC._compute_segment_statistics(normalize(output), ngrams))


def from_statistics(counts: Sequence[int]) -> float:
    return _METRIC._compute_f_score(list(counts))


def chrf(output: str, references: Sequence[str] | str) -> float | None:
    """Sentence chrF from 0 to 100. No reference means no score, which is not the same as zero."""
    counts = statistics(output, references)
    return None if counts is None else from_statistics(counts)


def best_reference(output: str, references: Sequence[str] | str) -> str | None:
    """The reference, as it was given, that `chrf` scores against. The first wins a tie."""
    return max(usable(references), key=lambda reference: chrf(output, reference) or 0.0, default=None)


def corpus_chrf(outputs: Sequence[str], references: Sequence[Sequence[str] | str]) -> float | None:
    """chrF of the summed counts, so long sentences weigh more than in a mean of sentence scores.

    `references[i]` belongs to `outputs[i]`. An output without a reference does not count.
    """
    rows = [statistics(output, its_own) for output, its_own in zip(outputs, references, strict=True)]
    totals = [sum(column) for column in zip(*filter(None, rows), strict=True)]
    return from_statistics(totals) if totals else None


def signature(reference_counts: Iterable[int] = (1,)) -> str:
    """SacreBLEU's record of the settings, given how many references each sentence has."""
    metric, counts = CHRF(), set(reference_counts)
    metric.num_refs = counts.pop() if len(counts) == 1 else -1  # shown as "var"
    return str(metric.get_signature())

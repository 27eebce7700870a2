"""Corpus BLEU as sacreBLEU computes it by default, in the same two steps as chrF: counts, then a score."""

from collections.abc import Iterable, Sequence

from sacrebleu.metrics import BLEU

from seq2seq_core.evaluation.chrf import normalize

# The output's length, the closest reference's, the matching word n-grams by order, and all of them by order.
Statistics = tuple[int, ...]

_METRIC = BLEU()


def statistics(output: str, references: Sequence[str]) -> Statistics:
    tokenized, *its_references = (_METRIC._preprocess_segment(normalize(t)) for t in (output, *references))
    ngrams = _METRIC._extract_reference_info(its_references)
    return tuple(_METRIC._compute_segment_statistics(tokenized, ngrams))


def from_statistics(counts: Sequence[int]) -> float:
    # Rounding in the geometric mean puts a perfect score just above 100.
    return min(100.0, _METRIC._compute_score_from_stats(list(counts)).score)


def signature(reference_counts: Iterable[int] = (1,)) -> str:
    metric, counts = BLEU(), set(reference_counts)
    metric.num_refs = counts.pop() if len(counts) == 1 else -1  # shown as "var"
    return str(metric.get_signature())

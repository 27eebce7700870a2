"""Minimum-Bayes-risk choice: among a model's samples, prefer the one that agrees most with the rest."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.helpers import extract_all_char_ngrams

from seq2seq_core.evaluation.chrf import ORDERS, from_statistics, normalize


def expected_chrf(samples: Sequence[str]) -> list[float]:
    """Each sample's mean chrF with every sample, itself included, standing in for the reference.

    A blank sample agrees with nothing, and nothing agrees with it.
    """
    if not samples:
        return []
    texts = [normalize(sample) for sample in samples]
    copies = Counter(texts)
    ngrams = [extract_all_char_ngrams(text, ORDERS) for text in copies]
    # counts[i, j] is what `chrf.statistics` gives for text i against text j.
    counts = np.concatenate([_pair_counts(one_order) for one_order in zip(*ngrams, strict=True)], axis=-1)
    scores = np.array([[from_statistics(pair) for pair in row.tolist()] for row in counts])
    means = scores @ np.array(list(copies.values())) / len(texts)
    mean_of = dict(zip(copies, means.tolist(), strict=True))
    return [mean_of[text] for text in texts]


def _pair_counts(ngrams: Sequence[Counter[str]]) -> np.ndarray:
    """For one order and every pair of texts: the n-grams in the first, in the second, and in both."""
    # Give the first, second, ... occurrence of each n-gram a column. Two texts then share
    # min(count, count) of its columns, so one matrix product does the clipping for all pairs.
    column_of: dict[tuple[str, int], int] = {}
    rows = [
        [column_of.setdefault((ngram, k), len(column_of)) for ngram, n in counter.items() for k in range(n)]
        for counter in ngrams
    ]
    has = np.zeros((len(rows), len(column_of)), np.float32)
    for index, columns in enumerate(rows):
        has[index, columns] = 1
    totals = has.sum(axis=1)
    return np.stack(np.broadcast_arrays(totals[:, None], totals[None, :], has @ has.T), axis=-1).astype(int)

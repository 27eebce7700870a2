"""Batches of similar length, in a few fixed shapes, since each shape is compiled separately."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from seq2seq_core.data.split import Pair
from seq2seq_core.text.tokenizer import END, PAD, Tokenizer


class Batch(NamedTuple):
    source: Any  # token ids [batch, source], or whatever else the encoder reads
    target: Int[np.ndarray, "batch target"]  # each row ends with the end token, and then padding


def encode(pairs: Sequence[Pair], tokenizer: Tokenizer, length: int) -> Batch:
    """All the pairs as one padded batch. A pair that needs more than `length` tokens is left out."""
    sources = tokenizer.encode_all([pair.english for pair in pairs])
    targets = tokenizer.encode_all([pair.french for pair in pairs])
    prompt = list(tokenizer.prompt)
    kept = [
        (prompt + s, t)
        for s, t in zip(sources, targets, strict=True)
        if max(len(prompt) + len(s), len(t)) < length
    ]
    arrays = np.full((2, len(kept), length), PAD, np.int32)
    for row, (source, target) in enumerate(kept):
        arrays[0, row, : len(source) + 1] = [*source, END]
        arrays[1, row, : len(target) + 1] = [*target, END]
    return Batch(*arrays)


def concatenate(batches: Sequence[Batch]) -> Batch:
    return Batch(*map(np.concatenate, zip(*batches, strict=True)))


def lengths(examples: Batch) -> Int[np.ndarray, "batch"]:
    return np.maximum((examples.source != PAD).sum(axis=1), (examples.target != PAD).sum(axis=1))


@dataclass(frozen=True)
class Bucket:
    length: int  # takes the examples that are too long for the bucket before, up to this length
    rows: int


def plan_buckets(examples: Batch, limits: Sequence[int], tokens: int) -> list[Bucket]:
    """Buckets whose batches hold about `tokens` padded target tokens, or fewer if the corpus is tiny."""
    enough = -(-len(examples.target) // 8) * 8  # multiples of 8 divide evenly among devices
    return [Bucket(limit, max(8, min(tokens // limit // 8 * 8, enough))) for limit in limits]


def make_batches(examples: Batch, buckets: Sequence[Bucket], rng: np.random.Generator) -> list[Batch]:
    """One shuffled pass. A bucket's last batch is filled with empty rows, which the loss ignores."""
    order = rng.permutation(len(examples.target))
    which = np.searchsorted([bucket.length for bucket in buckets], lengths(examples)[order])
    batches = []
    for index, bucket in enumerate(buckets):
        members = order[which == index]
        for first in range(0, len(members), bucket.rows):
            rows = members[first : first + bucket.rows]
            filler = ((0, bucket.rows - len(rows)), (0, 0))
            batches.append(Batch(*(np.pad(side[rows, : bucket.length], filler) for side in examples)))
    return [batches[index] for index in rng.permutation(len(batches))]

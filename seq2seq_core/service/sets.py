"""The test sets that a visitor can choose or upload."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seq2seq_core.data.corpora import load_test_set
from seq2seq_core.data.pairs import UPLOAD_LIMITS, read_pairs
from seq2seq_core.data.split import Item, group
from seq2seq_core.errors import UserError
from seq2seq_core.service import inputs

LABELS = {"builtin": "Built-in (model-written)", "tatoeba": "Held-out Tatoeba"}


@dataclass(frozen=True, eq=False)
class TestSet:
    label: str
    items: Sequence[Item]
    digest: str | None = None  # None for an upload, whose results are neither shared nor written to disk


def check(name: object) -> str:
    return inputs.choice(name, LABELS, "The test set")


def load_named(name: str) -> TestSet:
    items = load_test_set(name)
    return TestSet(LABELS[name], items, hashlib.sha256(repr(items).encode()).hexdigest())


def load_upload(paths: Sequence[str]) -> TestSet:
    """One file of pairs, or two line-aligned files with the English first."""
    if not 1 <= len(paths) <= 2:
        raise UserError("Upload one file of pairs, or two line-aligned files with the English first.")
    items = group(read_pairs(*paths, limits=UPLOAD_LIMITS))
    for item in items:
        inputs.english(item.source)
        inputs.check_size(item.references)
    return TestSet(" and ".join(Path(path).name for path in paths), items)

"""The leak-free split: a sentence's English decides its part, so no spelling of it is in two parts."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Part = Literal["train", "validation", "test"]


@dataclass(frozen=True, slots=True)
class Pair:
    """One line of a corpus."""

    english: str
    french: str


@dataclass(frozen=True, slots=True)
class Item:
    """One English sentence with every French line that the corpus gives for it."""

    source: str
    references: tuple[str, ...]


def key(english: str) -> str:
    """What is left of a sentence without its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", english).casefold()))


def fingerprint(english: str) -> int:
    """The first 32 bits of the SHA-256 of a sentence's key."""
    return int.from_bytes(hashlib.sha256(key(english).encode()).digest()[:4], "big")


def part_of(english: str) -> Part:
    h = fingerprint(english) % 100
    # Long sentences are rare and the length chart needs them, so the test part takes a larger share.
    if h < 3 or (h >= 88 and len(key(english)) >= 50):
        return "test"
    return "validation" if h == 3 else "train"


def select(pairs: Iterable[Pair], part: Part) -> list[Pair]:
    return [pair for pair in pairs if part_of(pair.english) == part]


def group(pairs: Iterable[Pair]) -> list[Item]:
    """Merge the lines that share a key. The first English spelling becomes the source."""
    lines: dict[str, list[Pair]] = {}
    for pair in pairs:
        # Sentences without a letter or digit all have the empty key, yet are not the same sentence.
        lines.setdefault(key(pair.english) or pair.english, []).append(pair)
    return [Item(same[0].english, tuple(pair.french for pair in same)) for same in lines.values()]

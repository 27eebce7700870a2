"""Cut a text into stretches, with those marked that a reader should look at."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

import regex

from seq2seq_core.data.split import key

_PIECES = regex.compile(r"\w+['’]?|\s+|.", regex.DOTALL)
_WORDS = regex.compile(r"(\p{L}+(?:['’]\p{L}+)*)")


@dataclass(frozen=True, slots=True)
class Stretch:
    text: str
    mark: int  # 0 for plain text


def stretches(pieces: Iterable[str], marks: Iterable[int]) -> list[Stretch]:
    """Join neighbours that have the same mark."""
    runs = groupby(zip(pieces, marks, strict=True), key=lambda pair: pair[1])
    return [Stretch("".join(piece for piece, _ in run), int(mark)) for mark, run in runs]


def mark_words(text: str, words: Collection[str]) -> list[Stretch]:
    """Mark `words` in text as it was typed, whatever its case and its apostrophes."""
    keys, pieces = set(map(key, words)), _WORDS.split(text)
    return stretches(pieces, (key(piece) in keys for piece in pieces))


def differences(texts: Sequence[str]) -> list[list[Stretch]]:
    """Mark in each text the words that it does not share with every other."""
    cut = [_PIECES.findall(text) for text in texts]
    words = [[piece for piece in pieces if not piece.isspace()] for pieces in cut]
    marked = []
    for pieces, own in zip(cut, words, strict=True):
        shared = set(range(len(own)))
        for other in words:
            if other != own:
                blocks = SequenceMatcher(None, own, other).get_matching_blocks()
                shared &= {block.a + offset for block in blocks for offset in range(block.size)}
        marks, position = [], 0
        for piece in pieces:
            if piece.isspace():  # marked only between two marked words
                marks.append(0 < position < len(own) and not shared & {position - 1, position})
            else:
                marks.append(position not in shared)
                position += 1
        marked.append(stretches(pieces, marks))
    return marked

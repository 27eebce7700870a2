"""Which sentences and words a model trained on, kept as hashes so that no corpus is shipped."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from seq2seq_core.data.split import fingerprint
from seq2seq_core.storage import reading, write_atomically
from seq2seq_core.text.spelling import WORD


@dataclass(frozen=True)
class Seen:
    """With 32 bits a hash, about one new sentence in 37,000 is mistaken for one of Tatoeba's."""

    sentences: np.ndarray  # sorted
    words: np.ndarray  # sorted; empty for a pretrained model, whose reading is not on record

    @classmethod
    def of(cls, english: Iterable[str], *, words: bool) -> "Seen":
        sentences = set(english)
        vocabulary = {word for sentence in sentences for word in WORD.findall(sentence)} if words else ()
        return cls(
            *(np.unique(np.fromiter(map(fingerprint, texts), np.uint32)) for texts in (sentences, vocabulary))
        )

    @classmethod
    def read(cls, path: Path) -> "Seen":
        with reading(path):
            arrays = safetensors.numpy.load_file(path)
            return cls(arrays["sentences"], arrays["words"])

    def write(self, path: Path) -> None:
        write_atomically(path, safetensors.numpy.save({"sentences": self.sentences, "words": self.words}))

    def has_sentence(self, english: str) -> bool:
        return _holds(self.sentences, english)

    def new_words(self, english: str) -> list[str]:
        words = dict.fromkeys(WORD.findall(english)) if len(self.words) else ()
        return [word for word in words if not _holds(self.words, word)]


def _holds(hashes: np.ndarray, text: str) -> bool:
    wanted = np.uint32(fingerprint(text))
    position = hashes.searchsorted(wanted)
    return bool(position < len(hashes) and hashes[position] == wanted)

"""Text to token ids and back: a byte-level BPE for models trained here, and T5's own for T5."""

import json
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, trainers

PAD, END = 0, 1  # the same in every vocabulary
UNKNOWN_MARK = "\ufffd"  # stands where a model wrote something that is no character

# A byte-level vocabulary can spell anything, but a model only copies the characters that it trained on.
_TRAINED_CHARACTERS = (
    string.ascii_letters + string.digits + ".,;:!?'\"()-–—«»$€£%&/" + "àâçéèêëîïôùûüœÀÂÇÉÈÊÎÔŒ"
)

T5_PROMPT = "translate English to French:"
T5_MISSING = "œæëïÿÀÂÇÈÊÔŒ"  # French letters that its vocabulary lacks
T5_UNKNOWN = 2
_T5_UNKNOWN_PIECE = "<unk >"
T5_SPARE = 32_000  # from here on, T5's ids serve only its pretraining task


@dataclass(frozen=True)
class Tokenizer:
    backend: tokenizers.Tokenizer
    start: int  # the decoder's first input
    alphabet: str  # the characters that a model can be trusted to read and write
    prompt: tuple[int, ...] = ()  # goes before every source

    def __post_init__(self) -> None:
        # Otherwise a typed "<eos>" would become the end token. The setting is not saved with the file.
        self.backend.encode_special_tokens = True

    @classmethod
    def train(cls, lines: Iterable[str], size: int, *, plain: bool = False) -> "Tokenizer":
        """Learn `size` entries, the three special ones included, for both languages at once."""
        backend = tokenizers.Tokenizer(models.BPE())
        # With a space before the first word too, a name is spelt alike wherever it stands, and so is easier
        # to copy. Single digits do the same for numbers; `plain` keeps to GPT-2's splitting alone.
        words = pre_tokenizers.ByteLevel(add_prefix_space=True)
        digits = pre_tokenizers.Digits(individual_digits=True)
        backend.pre_tokenizer = words if plain else pre_tokenizers.Sequence([words, digits])
        backend.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            special_tokens=["<pad>", "<eos>", "<bos>"],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        backend.train_from_iterator(lines, trainer)
        return cls.from_json(backend.to_str())

    @classmethod
    def from_json(cls, text: str) -> "Tokenizer":
        return cls(tokenizers.Tokenizer.from_str(text), start=2, alphabet=_TRAINED_CHARACTERS)

    @classmethod
    def for_t5(cls, text: str, letters: str = "") -> "Tokenizer":
        """T5's tokenizer, with `letters` in place of its spare entries."""
        spec = json.loads(text)
        pieces = spec["model"]["vocab"][:T5_SPARE]
        pieces += [[letter, pieces[-1][1]] for letter in letters]
        # The unigram model would find "</s>" in typed text, but never a piece with a space in it.
        pieces[: T5_UNKNOWN + 1] = [["<pad >", 0.0], ["<eos >", 0.0], [_T5_UNKNOWN_PIECE, 0.0]]
        spec["model"]["vocab"], spec["added_tokens"], spec["post_processor"] = pieces, [], None
        backend = tokenizers.Tokenizer.from_str(json.dumps(spec))
        alphabet = "".join(piece for piece, _ in pieces if len(piece) == 1 and piece != "▁")
        return cls(backend, start=PAD, alphabet=alphabet, prompt=tuple(backend.encode(T5_PROMPT).ids))

    @cached_property
    def size(self) -> int:
        return self.backend.get_vocab_size()

    def writable(self, ids: Any) -> Any:
        """Which of an array of ids may stand in an output. T5 has more logits than tokens."""
        return (ids != PAD) & (ids != self.start) & (ids < self.size)

    def encode(self, text: str) -> list[int]:
        return self.backend.encode(text).ids

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.backend.encode_batch_fast(texts)]

    def decode(self, ids: Sequence[int]) -> str:
        return self._spell([token for token in ids if token != END]).strip()

    def _spell(self, ids: Sequence[int]) -> str:
        return self.backend.decode(ids, skip_special_tokens=False).replace(_T5_UNKNOWN_PIECE, UNKNOWN_MARK)

    def label(self, token: int, before: Sequence[int] = ()) -> str:
        """What a token adds to the text `before` it, with its leading space.

        A letter can span two byte-level tokens: the first then reads "…", and the second gives the letter.
        """
        if token == END:
            return "⟨end⟩"
        context = [*self.encode("a"), *before[-3:]]  # a decoder may drop the space of its very first token
        old, new = self._spell(context), self._spell([*context, token])
        if self.prompt:
            return new[len(old) :]
        return new[len(old.rstrip(UNKNOWN_MARK)) :].replace(UNKNOWN_MARK, "…")

    def labels(self, ids: Sequence[int]) -> list[str]:
        return [self.label(token, ids[:position]) for position, token in enumerate(ids)]

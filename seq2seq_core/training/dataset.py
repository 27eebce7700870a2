"""From a recipe's corpora to the batches of each pass."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seq2seq_core.checkpoint import CorpusRecord
from seq2seq_core.data import batches
from seq2seq_core.data.augment import Augmenter
from seq2seq_core.data.corpora import load_corpus
from seq2seq_core.data.split import Pair, select
from seq2seq_core.errors import UserError
from seq2seq_core.text.document import Encode, Style, prepare
from seq2seq_core.text.normalize import normalize, normalize_like_book, respell_french
from seq2seq_core.text.tokenizer import Tokenizer
from seq2seq_core.training.recipe import Recipe

BOOK_TRAINING, BOOK_VALIDATION, BOOK_TOKENIZER = 1_024, 128, 5_000  # lines from the top of the file


@dataclass(frozen=True)
class Lines:
    """A recipe's corpora, split."""

    training: list[Pair]  # a corpus that the recipe repeats is here that many times
    validation: list[Pair]
    for_tokenizer: list[Pair]
    records: tuple[CorpusRecord, ...]

    @classmethod
    def of(cls, recipe: Recipe) -> "Lines":
        training: list[Pair] = []
        validation: list[Pair] = []
        for_tokenizer: list[Pair] = []
        records = []
        for name, repeats in recipe.corpora.items():
            corpus = load_corpus(name)
            if recipe.text == "book":
                lines = corpus.pairs[:BOOK_TRAINING]
                validation += corpus.pairs[BOOK_TRAINING : BOOK_TRAINING + BOOK_VALIDATION]
                for_tokenizer += corpus.pairs[:BOOK_TOKENIZER]
            else:
                lines = select(corpus.pairs, "train")
                validation += select(corpus.pairs, "validation")
                for_tokenizer += lines
            training += lines * repeats
            records.append(CorpusRecord(corpus.name, corpus.sha256, len(lines), corpus.credit))
        if not training:
            raise UserError(
                "Every line of the corpus falls in the held-out part of the split. Give more lines."
            )
        return cls(training, validation, for_tokenizer, tuple(records))


def tidy(pairs: Sequence[Pair], alphabet: str, style: Style, encode: Encode = list) -> list[Pair]:
    """Pairs as the text layer will present them, so that the model trains on what it will later read."""
    tidied = {}
    for pair in dict.fromkeys(pairs):
        sentence = prepare(normalize(pair.english), alphabet, style, encode)
        tidied[pair] = Pair(
            sentence.text, sentence.to_model(pair.french if style == "book" else respell_french(pair.french))
        )
    return [tidied[pair] for pair in pairs]


def train_tokenizer(recipe: Recipe, lines: Lines) -> Tokenizer:
    clean = normalize_like_book if recipe.text == "book" else normalize
    texts = (clean(text) for pair in lines.for_tokenizer for text in (pair.english, pair.french))
    return Tokenizer.train(texts, recipe.vocabulary, plain=recipe.text == "book")


class Dataset:
    def __init__(self, recipe: Recipe, lines: Lines, tokenizer: Tokenizer) -> None:
        self.recipe, self.tokenizer = recipe, tokenizer
        self.pairs = tidy(lines.training, tokenizer.alphabet, recipe.text, tokenizer.encode)
        self.examples = self._encode(self.pairs)
        self.too_long = len(self.pairs) - len(self.examples.target)
        if not len(self.examples.target):
            raise UserError(
                f"Every pair is longer than the recipe's last bucket, {recipe.buckets[-1]} tokens."
            )
        self.buckets = batches.plan_buckets(self.examples, recipe.buckets, recipe.batch_tokens)
        held_out = self._encode(tidy(lines.validation, tokenizer.alphabet, recipe.text, tokenizer.encode))
        if not recipe.augment:  # then nothing longer will ever come, and columns of pure padding can go
            longest = int(batches.lengths(batches.concatenate([self.examples, held_out])).max())
            self.buckets = [
                batches.Bucket(min(bucket.length, longest), bucket.rows) for bucket in self.buckets
            ]
        self.validation = batches.make_batches(held_out, self.buckets, np.random.default_rng(0))

    def for_pass(self, number: int) -> list[batches.Batch]:
        """The batches of one pass. They follow from the seed and `number` alone, so a run can resume."""
        rng = np.random.default_rng([self.recipe.seed, number])
        examples = self.examples
        if self.recipe.augment:
            extra = self._augmenter.sample(self.recipe.augment, random.Random(int(rng.integers(2**63))))
            examples = batches.concatenate([examples, self._encode(extra)])
        shuffled = batches.make_batches(examples, self.buckets, rng)
        return shuffled[: math.ceil(self.recipe.pass_share * len(shuffled))]

    @cached_property
    def _augmenter(self) -> Augmenter:
        return Augmenter(self.pairs)

    def _encode(self, pairs: Sequence[Pair]) -> batches.Batch:
        return batches.encode(pairs, self.tokenizer, self.recipe.buckets[-1])

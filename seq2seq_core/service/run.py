"""One system decoding one test set, in pieces that can be paused between any two batches."""

import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import wait
from dataclasses import dataclass

from seq2seq_core import limits
from seq2seq_core.evaluation import report
from seq2seq_core.service import store
from seq2seq_core.service.inputs import System
from seq2seq_core.service.pool import Pool
from seq2seq_core.service.sets import TestSet
from seq2seq_core.translator import Translator

log = logging.getLogger(__name__)

UNITS = ("words", "tokens")
FIRST_PIECE = 8
PIECE = 400  # large enough to fill batches, and small enough to tokenize without a pause


@dataclass(frozen=True)
class Curve:
    """A run as it stands."""

    system: System
    bands: tuple[report.Band, ...]
    decoded: int
    total: int
    problem: str | None = None

    @property
    def complete(self) -> bool:
        return self.decoded == self.total


class Run:
    def __init__(self, pool: Pool, system: System, test_set: TestSet) -> None:
        self.system, self.test_set = system, test_set
        self.problem: str | None = None  # why it failed
        self.seconds = self.last_turn = 0.0  # of a worker's time
        self.pieces: deque[Iterator[None]] = deque([self._begin()])  # each `next` is a little work
        self._pool = pool
        self._results: dict[int, tuple[report.Scored, int]] = {}  # with the source's length in tokens
        self._bands: dict[str, tuple[int, tuple[report.Band, ...]]] = {}

    @property
    def decoded(self) -> int:
        return len(self._results)

    @property
    def finished(self) -> bool:
        return self.problem is not None or self.decoded == len(self.test_set.items)

    def scored(self) -> list[report.Scored]:
        """What is decoded so far, in the set's order."""
        return [scored for scored, _ in self._in_order()]

    def curve(self, unit: str = "words") -> Curve:
        if unit not in self._bands or self._bands[unit][0] != self.decoded:
            results = self._in_order()
            lengths = [tokens for _, tokens in results] if unit == "tokens" else None
            self._bands[unit] = len(results), tuple(report.by_length([s for s, _ in results], lengths))
        decoded, bands = self._bands[unit]
        return Curve(self.system, bands, decoded, len(self.test_set.items), self.problem)

    def _in_order(self) -> list[tuple[report.Scored, int]]:
        results = self._results.copy()  # workers go on adding to it
        return [results[index] for index in sorted(results)]

    @property
    def _key(self) -> tuple[object, ...]:
        return "run", self._pool.identity(self.system.model), self.system.method, self.test_set.digest

    def _begin(self) -> Iterator[None]:
        items = self.test_set.items
        if self.test_set.digest and (rows := store.read(*self._key)):
            self._results = {
                index: (report.Scored(items[index], output, chrf, tuple(characters), tuple(words)), tokens)
                for index, (output, chrf, characters, words, tokens) in enumerate(rows)
            }
            return
        loading = self._pool.translators.start(self.system.model)
        while wait([loading], timeout=0.05).not_done:
            yield
        translator = loading.result()
        log.info("Decoding %d sentences with %s.", len(items), self.system)
        order = sorted(range(len(items)), key=lambda index: len(items[index].source))
        # A sentence over the limit should be refused now, not after minutes of work.
        for index in reversed(order):
            if len(items[index].source) < limits.SENTENCE_TOKENS:
                break
            translator.check(items[index].source)
            yield
        # A handful of all lengths goes first, one by one, so that even a slow model's chart starts at once.
        stride = max(1, len(order) // FIRST_PIECE)
        first = order[stride // 2 :: stride]
        yield from self._decode(translator, first)
        rest = [index for index in order if index not in first]
        count = max(2, -(-len(rest) // PIECE))
        self.pieces.extend(self._decode(translator, rest[start::count]) for start in range(count))

    def _decode(self, translator: Translator, indices: list[int]) -> Iterator[None]:
        items = self.test_set.items
        sources = [items[index].source for index in indices]
        for position, found in translator.stream(sources, self.system.method, one_core=True):
            index = indices[position]
            self._results[index] = report.score(items[index], found.text), found.source_tokens
            if self.finished:
                self._save()
            yield

    def _save(self) -> None:
        if self.test_set.digest and not self.problem:
            rows = [(s.output, s.chrf, s.chrf_statistics, s.bleu_statistics, n) for s, n in self._in_order()]
            store.write(rows, *self._key)

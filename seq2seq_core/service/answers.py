"""One text, translated and scored: by one system, by several side by side, or at every beam size."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import jax

from seq2seq_core.decoding.methods import Beam, Method
from seq2seq_core.evaluation.chrf import best_reference, chrf
from seq2seq_core.results import Translation
from seq2seq_core.service.inputs import System
from seq2seq_core.service.lanes import SHORT_CHARACTERS
from seq2seq_core.translator import Translator

WIDEST_BEAM = 16


@dataclass(frozen=True)
class Answer:
    system: System
    translation: Translation
    seconds: float
    chrfs: tuple[float | None, ...]  # of each alternative; None without a reference
    reference: str | None  # of several, the one that the chrF is against
    new_words: tuple[str, ...]  # that the model's training never showed it
    in_training: bool

    @property
    def chrf(self) -> float | None:
        return self.chrfs[0]

    @property
    def words(self) -> int:
        return len(self.translation.source.split())

    @property
    def tokens(self) -> int:
        return len(self.translation.alternatives[0].tokens)

    def to_json(self) -> dict[str, Any]:
        return self.translation.to_json() | {
            "chrf": self.chrf,
            "model": self.system.model,
            "decoding": str(self.system.method),
            "seconds": self.seconds,
            "new_words": list(self.new_words),
            "in_training": self.in_training,
        }


def answer(translator: Translator, text: str, method: Method, references: Sequence[str] = ()) -> Answer:
    compiled = _compilations
    translation, seconds = _timed(translator, text, method)
    if _compilations > compiled and len(text) <= SHORT_CHARACTERS:
        # Times get compared, and a first one that is mostly compilation would teach the wrong lesson.
        translation, seconds = _timed(translator, text, method)
    seen, sentences = translator.seen, [result.sentence.text for result in translation.sentences]
    return Answer(
        System(translator.name, method),
        translation,
        seconds,
        chrfs=tuple(chrf(alternative.text, references) for alternative in translation.alternatives),
        reference=best_reference(translation.text, references) if len(references) > 1 else None,
        new_words=tuple(seen.new_words(" ".join(sentences))) if seen else (),
        in_training=seen is not None and any(map(seen.has_sentence, sentences)),
    )


def _timed(translator: Translator, text: str, method: Method) -> tuple[Translation, float]:
    started = time.perf_counter()
    [(_, translation)] = translator.stream([text], method, one_core=True)
    return translation, time.perf_counter() - started


def _count_compilation(event: str, duration_secs: float, **details: str | int) -> None:
    global _compilations
    _compilations += event.endswith("/backend_compile_duration")


_compilations = 0
jax.monitoring.register_event_duration_secs_listener(_count_compilation)


def sweep(translator: Translator, text: str, alpha: float, references: Sequence[str] = ()) -> list[Answer]:
    """The answer at each beam size, from greedy up."""
    return [answer(translator, text, Beam(size, alpha), references) for size in range(1, WIDEST_BEAM + 1)]


def by_output(answers: Sequence[Answer]) -> list[list[Answer]]:
    """Group neighbours in a sweep that gave the same French."""
    return [list(same) for _, same in groupby(answers, key=lambda answer: answer.translation.text)]

"""What a translation gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from seq2seq_core.text.document import Document, Sentence


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    score: float  # log P / length ** alpha; for several sentences, the mean of theirs
    log_prob: float
    tokens: tuple[int, ...]  # without end tokens
    truncated: bool  # it reached the length limit


@dataclass(frozen=True, slots=True)
class SentenceResult:
    sentence: Sentence  # as the model read it
    source_tokens: int
    alternatives: tuple[Alternative, ...]  # best first, and distinct as text


@dataclass(frozen=True, slots=True)
class Translation:
    source: str
    alternatives: tuple[Alternative, ...]  # of the whole text; the first is the translation
    sentences: tuple[SentenceResult, ...]
    warnings: tuple[str, ...]  # each names a way in which part of the source may be lost

    @property
    def text(self) -> str:
        return self.alternatives[0].text

    @property
    def score(self) -> float:
        return self.alternatives[0].score

    @property
    def log_prob(self) -> float:
        return self.alternatives[0].log_prob

    @property
    def truncated(self) -> bool:
        return self.alternatives[0].truncated

    @property
    def source_tokens(self) -> int:
        return sum(result.source_tokens for result in self.sentences)

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "text": self.text,
            "score": self.score,
            "log_prob": self.log_prob,
            "tokens": len(self.alternatives[0].tokens),
            "truncated": self.truncated,
            "warnings": list(self.warnings),
            "alternatives": [{"text": other.text, "score": other.score} for other in self.alternatives],
        }


def combine(document: Document, results: Sequence[SentenceResult], count: int) -> tuple[Alternative, ...]:
    """The best translation of a whole text, then those that lose least by changing one sentence."""
    best = [result.alternatives[0] for result in results]
    changes = [(index, other) for index, result in enumerate(results) for other in result.alternatives[1:]]
    if len(results) > 1:  # a single sentence keeps its order, which under MBR is not by score
        changes.sort(key=lambda change: best[change[0]].score - change[1].score)
    choices = [best] + [[*best[:index], other, *best[index + 1 :]] for index, other in changes[: count - 1]]
    return tuple(
        Alternative(
            text=document.fill([part.text for part in parts]),
            score=fmean([part.score for part in parts] or [0.0]),
            log_prob=sum([part.log_prob for part in parts], 0.0),
            tokens=tuple([token for part in parts for token in part.tokens]),
            truncated=any(part.truncated for part in parts),
        )
        for parts in choices
    )

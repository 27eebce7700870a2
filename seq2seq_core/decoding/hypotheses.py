"""Read the outputs of a search from its trace."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from seq2seq_core.text.tokenizer import END


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without the end token
    log_prob: float
    score: float
    cut_off: bool  # it reached the length limit and was made to end


@dataclass(frozen=True, slots=True)
class Trace:
    """One sentence's search. At each step the first `size` candidates were kept, and the rest pruned."""

    parent: Int[np.ndarray, "steps candidate"]
    token: Int[np.ndarray, "steps candidate"]
    log_prob: Float[np.ndarray, "steps candidate"]
    size: int
    alpha: float
    limit: int

    def hypotheses(self) -> list[Hypothesis]:
        """Every hypothesis that ended, best first."""
        ended = (self.token[:, : self.size] == END) & np.isfinite(self.log_prob[:, : self.size])
        steps, positions = (axis.tolist() for axis in ended.nonzero())
        used = max(steps, default=0) + 1
        parents, tokens = self.parent[:used].tolist(), self.token[:used].tolist()
        found = []
        for length, position in zip(steps, positions, strict=True):
            log_prob, backwards = self.log_prob.item(length, position), []
            for step in range(length, 0, -1):
                position = parents[step][position]
                backwards.append(tokens[step - 1][position])
            score = ranking_score(log_prob, length, self.alpha)
            found.append(Hypothesis(tuple(backwards[::-1]), log_prob, score, length >= self.limit))
        return sorted(found, key=lambda hypothesis: -hypothesis.score)


def ranking_score(log_prob: float, tokens: int, alpha: float) -> float:
    """log P / length ** alpha, where the length counts the end token as well as `tokens`."""
    return log_prob / (tokens + 1) ** alpha

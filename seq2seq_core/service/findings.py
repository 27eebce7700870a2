"""What runs show: sentences that make a point, and the classroom models' curves put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from seq2seq_core import catalog
from seq2seq_core.decoding.methods import Beam
from seq2seq_core.evaluation.report import Contrast, align
from seq2seq_core.service.inputs import System
from seq2seq_core.service.run import Curve, Run

KINDS = {
    "beam-wins": "Beam beats greedy",
    "beam-loses": "Beam loses to greedy",
    "attention": "Attention rescues the GRU",
}
CLEAR_GAIN = 10  # points of sentence chrF
PATIENCE_SECONDS = 5  # after this, a slow model's examples come from what it has decoded so far
ENOUGH = 3  # but the search goes on until there are this many to step through
SHORT_WORDS, LONG_WORDS = 8, 25
NOTABLE = (
    0.05  # of the score on short sentences; a smaller gap is within the noise of about a hundred sentences
)


def rivals(kind: str, model: str) -> tuple[System, System]:
    """The system that should do better in an example of this kind, and the one that should do worse."""
    if kind == "attention":
        return System("gru-attention", Beam()), System("gru", Beam())
    beam, greedy = System(model, Beam()), System(model, Beam(1))
    return (beam, greedy) if kind == "beam-wins" else (greedy, beam)


@dataclass(frozen=True)
class Examples:
    found: list[Contrast]  # clearest first
    searched: int  # sentences that both systems have translated
    ready: bool


def examples(better: Run, worse: Run) -> Examples:
    finished = better.finished and worse.finished
    pairs = [Contrast(row[0], row[1]) for row in align([better.scored(), worse.scored()]) if len(row) == 2]
    found = sorted((pair for pair in pairs if pair.difference >= CLEAR_GAIN), key=lambda p: -p.difference)
    patience_spent = min(better.seconds, worse.seconds) > PATIENCE_SECONDS
    return Examples(found, len(pairs), finished or (patience_spent and len(found) >= ENOUGH))


def read_classroom(curves: Sequence[Curve]) -> str | None:
    """Two sentences on the four classroom models' curves by words, if all are there, whole and alike."""
    for method in dict.fromkeys(curve.system.method for curve in reversed(curves)):
        alike = {c.system.model: c for c in curves if c.system.method == method and c.complete}
        if all(model in alike for model in catalog.CLASSROOM):
            return _reading({model: alike[model] for model in catalog.CLASSROOM})
    return None


def _reading(curves: dict[str, Curve]) -> str | None:
    short, long = {}, {}
    for model, curve in curves.items():
        ends = (
            [b for b in curve.bands if b.max <= SHORT_WORDS],
            [b for b in curve.bands if b.min >= LONG_WORDS],
        )
        if not all(ends):
            return None
        short[model], long[model] = (fmean([b.chrf for b in end], [b.count for b in end]) for end in ends)
    moves = [f"from {short[model]:.0f} to {long[model]:.0f} for {model}" for model in curves]
    first = (
        f"Between short sentences (up to {SHORT_WORDS} words) and long ones ({LONG_WORDS} or more), "
        f"mean chrF goes {_listed(moves)}."
    )
    # Shares and not points, since a model that starts low has few points to lose.
    kept = {model: long[model] / max(short[model], 1) for model in curves}
    better = [model for model in curves if kept[model] - kept["gru"] >= NOTABLE]
    if not better:
        return (
            f"{first} No model bears length clearly better than gru, so this set shows no clear bottleneck."
        )
    escapes = ["a larger state"] * ("ssm" in better) + ["attention"] * (better != ["ssm"])
    return (
        f"{first} With one fixed vector gru keeps {kept['gru']:.0%} of its score, while with "
        f"{' or '.join(escapes)} {_listed([f'{model} keeps {kept[model]:.0%}' for model in better])}."
    )


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))

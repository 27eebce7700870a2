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
SHORT_WORDS, LONG_WORDS = 8, 25
NOTABLE = 3  # points of mean chrF; a smaller gap is within the noise of about a hundred sentences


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
    return Examples(found, len(pairs), finished or (patience_spent and bool(found)))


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
    moves = [f"{model} from {short[model]:.0f} to {long[model]:.0f}" for model in curves]
    first = (
        f"From short sentences (up to {SHORT_WORDS} words) to long ones ({LONG_WORDS} or more), "
        f"mean chrF goes for {', '.join(moves[:-1])} and {moves[-1]}."
    )
    change = {model: long[model] - short[model] for model in curves}
    attention = min(change["gru-attention"], change["transformer"]) - change["gru"] >= NOTABLE
    state = change["ssm"] - change["gru"] >= NOTABLE
    if attention and state:
        second = (
            "Length costs gru's one fixed vector most: attention and ssm's larger state both lose less to it."
        )
    elif attention:
        second = "Both models with attention bear length better than gru, while ssm's larger state does not."
    elif state:
        second = "ssm's larger state bears length better than gru, while attention does not in both models."
    else:
        second = "On this set length costs gru about as much as the others, so it shows no clear bottleneck."
    return f"{first} {second}"

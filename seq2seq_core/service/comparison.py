"""Finished runs set against each other, for the Evaluate tab."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from seq2seq_core.evaluation import report
from seq2seq_core.service.inputs import System
from seq2seq_core.service.run import Run


@dataclass(frozen=True)
class Duel:
    """System `a` minus system `b`."""

    a: System
    b: System
    test: report.Comparison
    wins: list[report.Contrast]
    losses: list[report.Contrast]


@dataclass(frozen=True)
class Results:
    reports: dict[System, report.Report]
    duels: list[Duel]


def compare_runs(runs: Sequence[Run]) -> Results:
    scored = {run.system: run.scored() for run in runs}
    duels = [
        Duel(
            a, b, report.paired_bootstrap(scored[a], scored[b]), *report.wins_and_losses(scored[a], scored[b])
        )
        for b, a in combinations(scored, 2)
    ]
    return Results({system: report.summarize(sentences) for system, sentences in scored.items()}, duels)

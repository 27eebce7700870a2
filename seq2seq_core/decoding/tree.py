"""A beam search's trace as a tree, and the place where a given target fell out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, isfinite
from typing import Literal

from seq2seq_core.decoding.hypotheses import Trace, ranking_score
from seq2seq_core.decoding.search import PRUNED_SHOWN
from seq2seq_core.text.tokenizer import END, Tokenizer

# kept: it stayed in the beam. abandoned: it was in the beam when the search ended, and could no longer win.
Fate = Literal["kept", "pruned", "finished", "abandoned"]


@dataclass(frozen=True, slots=True)
class Node:
    """One candidate of one step."""

    parent: int | None  # a position in the step before; None in the first step
    label: str
    probability: float  # of this token after its parent
    log_prob: float  # of the whole hypothesis
    fate: Fate
    score: float | None  # the ranking score of a finished hypothesis
    winner: bool  # on the path of the output
    reference: bool  # on the path of the reference


@dataclass(frozen=True, slots=True)
class Tree:
    steps: tuple[tuple[Node, ...], ...]  # each step's candidates, likeliest first
    fell_out: int | None  # the step, from 0, at which the beam no longer held the reference


def build_tree(
    trace: Trace, tokenizer: Tokenizer, winner: Sequence[int], reference: Sequence[int] | None
) -> Tree:
    paths = (*winner, END), (*reference, END) if reference is not None else ()
    steps: list[tuple[Node, ...]] = []
    prefixes: list[tuple[int, ...]] = [()]
    held = 0  # how many of the reference's tokens the beam has held
    for step, (parents, tokens, log_probs) in enumerate(
        zip(trace.parent, trace.token, trace.log_prob, strict=True)
    ):
        if not isfinite(log_probs[0]):
            break
        is_last = step + 1 == len(trace.log_prob) or not isfinite(trace.log_prob[step + 1, 0])
        nodes, extended = [], []
        for rank in range(trace.size + PRUNED_SHOWN):
            parent, token, log_prob = int(parents[rank]), int(tokens[rank]), float(log_probs[rank])
            if not isfinite(log_prob):
                break
            prefix = (*prefixes[parent], token)
            fate: Fate = "abandoned" if is_last else "kept"
            fate = "pruned" if rank >= trace.size else "finished" if token == END else fate
            on_winner, on_reference = (prefix == path[: step + 1] for path in paths)
            held += on_reference and fate != "pruned"
            extended.append(prefix)
            nodes.append(
                Node(
                    parent=parent if step else None,
                    label=tokenizer.label(token, prefixes[parent]),
                    probability=min(1.0, exp(log_prob - (steps[-1][parent].log_prob if step else 0))),
                    log_prob=log_prob,
                    fate=fate,
                    score=ranking_score(log_prob, step, trace.alpha) if fate == "finished" else None,
                    winner=on_winner,
                    reference=on_reference,
                )
            )
        steps.append(tuple(nodes))
        prefixes = extended
    return Tree(tuple(steps), held if held < len(paths[1]) else None)

"""Where things go in the Inspect tab's two SVG drawings, in pixels. The templates draw them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seq2seq_core.decoding.tree import Node, Tree
from seq2seq_core.explain import Reading
from seq2seq_core.ui.render import token

LETTER = 8.4  # the width of one character of the drawings' monospaced font
ROW, BOX, TOP = 32, 26, 26
START, GAP, CUT = 44, 26, 14  # the start node's width; the space between columns, and around the cut
PROBABILITY = 44
CELL = 28
FAINTEST = 0.03  # of the strongest cell


@dataclass(frozen=True, slots=True)
class Box:
    node: Node
    y: int
    edge: str  # an SVG path from its parent
    text: str  # the whole hypothesis


@dataclass(frozen=True, slots=True)
class Column:
    x: int
    width: int
    boxes: list[Box]


@dataclass(frozen=True, slots=True)
class TreeLayout:
    """A column for each step, with its candidates in order of probability. The beam is above `cut`."""

    columns: list[Column]
    width: int
    height: int
    cut: int
    fell_out: int | None


def lay_out_tree(tree: Tree, size: int, reference: Reading | None) -> TreeLayout:
    steps = [list(step) for step in tree.steps]
    if reference and tree.fell_out is not None and tree.fell_out < len(steps):
        _show_fall(steps, tree.fell_out, reference)
    columns = [Column(0, START, [])]
    for step in steps:
        before, boxes = columns[-1], []
        left = before.x + before.width
        x = left + GAP
        for rank, node in enumerate(step):
            parent = None if node.parent is None else before.boxes[node.parent]
            y = TOP + ROW * rank if node.fate != "pruned" else TOP + ROW * max(rank, size) + CUT
            start, end = (parent.y if parent else TOP) + BOX // 2, y + BOX // 2
            edge = f"M{left} {start}C{left + GAP // 2} {start} {left + GAP // 2} {end} {x} {end}"
            boxes.append(Box(node, y, edge, (parent.text if parent else "") + node.label))
        columns.append(Column(x, _width([node.label for node in step]) + PROBABILITY, boxes))
    cut = TOP + ROW * size + (CUT + BOX - ROW) // 2
    bottom = max(cut, *(column.boxes[-1].y + BOX for column in columns[1:]))
    return TreeLayout(columns[1:], columns[-1].x + columns[-1].width + 8, bottom + 26, cut, tree.fell_out)


def _show_fall(steps: list[list[Node]], step: int, reference: Reading) -> None:
    """The trace holds only the best few pruned candidates, and the reference's token may be further down."""
    if any(node.reference for node in steps[step]):
        return
    parent = next((i for i, node in enumerate(steps[step - 1]) if node.reference), None) if step else None
    lost = reference.tokens[step]
    log_prob = float(np.log([max(view.probability, 1e-45) for view in reference.tokens[: step + 1]]).sum())
    steps[step].append(Node(parent, lost.label, lost.probability, log_prob, "pruned", None, False, True))


@dataclass(frozen=True, slots=True)
class AttentionLayout:
    left: int
    top: int
    width: int
    height: int
    source: Sequence[str]
    cells: list[tuple[int, int, float]]  # row, column and weight, without those too faint to see
    strongest: float
    shown: float  # the share of all attention that falls on `source`


def lay_out_attention(labels: Sequence[str], reading: Reading, prompt: int) -> AttentionLayout | None:
    """T5 rests much of its attention on its `prompt` tokens, which would drown out the sentence."""
    if reading.attention is None:
        return None
    source, weights = labels[prompt:], reading.attention[:, prompt:]
    left, slanted = _width([view.label for view in reading.tokens]), int(0.75 * _width(source))
    rows, columns = (weights >= FAINTEST * weights.max()).nonzero()
    cells = list(zip(rows.tolist(), columns.tolist(), weights[rows, columns].tolist(), strict=True))
    top = slanted + 10
    width, height = left + CELL * len(source) + slanted, top + CELL * len(reading.tokens)
    return AttentionLayout(
        left, top, width, height, source, cells, float(weights.max()), float(weights.sum(axis=1).mean())
    )


def _width(labels: Sequence[str]) -> int:
    return round(LETTER * max(len(token(label)) for label in labels)) + 10

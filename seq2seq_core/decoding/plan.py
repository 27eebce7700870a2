"""Sort sentences into batches of a few shapes, since every new shape costs a compilation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import jax

from seq2seq_core import limits
from seq2seq_core.decoding.methods import Method, Sampling

# Lengths and beam sizes are rounded up to one of these.
SOURCE_LENGTHS = (12, 20, 32, 48, 64, 128, limits.SENTENCE_TOKENS)
WIDTHS = (1, 5, 10, 16, limits.BEAM_SIZE)
FEW = 8  # so few sentences go one by one: that shape is likely to be compiled already


def length_limit(source_tokens: int) -> int:
    """The most tokens that an output may have. French usually needs under 1.5 times as many as English."""
    return 2 * source_tokens + 7


def round_up(value: int, choices: Sequence[int]) -> int:
    return next(choice for choice in choices if choice >= value)


@dataclass(frozen=True, slots=True)
class Job:
    source: Sequence[int]  # without the prompt or the end token
    method: Method
    prefix: Sequence[int] = ()  # the output has to start with these tokens

    @property
    def length(self) -> int:
        return max(len(self.source) + 1, len(self.prefix))


@dataclass(frozen=True, slots=True)
class Shape:
    length: int
    width: int
    sampling: Sampling | None
    rows: int = 1  # the sentences in a batch
    lanes: int = 1  # and how many of them are searched at a time

    @classmethod
    def of(cls, job: Job) -> "Shape":
        sampling = job.method if isinstance(job.method, Sampling) else None
        return cls(round_up(job.length, SOURCE_LENGTHS), round_up(job.method.size, WIDTHS), sampling)


PlannedBatch = tuple[Shape, list[int]]  # its shape, and the indices of its jobs


@dataclass(frozen=True, slots=True)
class Budget:
    tokens: int  # source tokens in a batch, at a beam size of 5 or less
    turn_tokens: int  # the same on a shared server, where others wait for the batch to end
    beams: int  # searched at a time, over all sentences
    one_thread: bool = False  # a step's products are too small to share between cores

    @classmethod
    def of(cls, weight_bytes: int) -> "Budget":
        """Weights that do not fit in the processor's cache come from memory at every step, and then it pays
        to share each step among more beams."""
        if jax.default_backend() != "cpu":
            return cls(4_096, 1_024, 20_480)
        return cls(4_096, 512, 20, one_thread=True) if weight_bytes < 32e6 else cls(640, 320, 40)

    def fill(self, shape: Shape) -> Shape:
        rows = max(1, self.tokens * 5 // (shape.length * max(shape.width, 5)))
        return replace(shape, rows=rows, lanes=min(rows, max(1, self.beams // shape.width)))


def plan(jobs: Sequence[Job], budget: Budget, cores: int) -> list[PlannedBatch]:
    """Batches to share among cores. The largest come first, so that no core ends long after the others."""
    return sorted(_cut(jobs, budget, cores), key=lambda batch: -batch[0].length * len(batch[1]))


def plan_turns(jobs: Sequence[Job], budget: Budget) -> list[PlannedBatch]:
    """Short batches for one core. Bit-reversed order visits every length early, so a chart fills evenly."""
    batches = _cut(jobs, replace(budget, tokens=budget.turn_tokens), cores=1)
    return [batches[i] for i in sorted(range(len(batches)), key=lambda i: f"{i:032b}"[::-1])]


def _cut(jobs: Sequence[Job], budget: Budget, cores: int) -> list[PlannedBatch]:
    groups: defaultdict[Shape, list[int]] = defaultdict(list)
    # With the longest first, a batch's lanes all end at about the same time.
    for index in sorted(range(len(jobs)), key=lambda index: -len(jobs[index].source)):
        groups[Shape.of(jobs[index])].append(index)
    batches = []
    for single, indices in groups.items():
        shape = budget.fill(single) if len(indices) > FEW else single
        # Every core gets a batch, as long as that leaves each lane a few sentences.
        count = max(-(-len(indices) // shape.rows), min(cores, len(indices) // (3 * shape.lanes)))
        cuts = [len(indices) * part // count for part in range(count + 1)]
        batches += [(shape, indices[start:end]) for start, end in pairwise(cuts)]
    return batches

"""The computing behind the app, without Gradio: what all visitors share, and how they take turns at it."""

from functools import partial

from seq2seq_core.service.facts import Facts, describe
from seq2seq_core.service.lanes import Lanes
from seq2seq_core.service.once import Once
from seq2seq_core.service.pool import Pool
from seq2seq_core.service.runs import Runs
from seq2seq_core.service.sets import TestSet, load_named


class Service:
    """Nothing is loaded or computed until somebody asks for it."""

    def __init__(self, model: str | None = None) -> None:
        self.pool = Pool(model)
        self.lanes = Lanes()
        self.runs = Runs(self.pool, self.lanes)
        self.sets: Once[TestSet] = Once(load_named)
        self.facts: Once[Facts] = Once(partial(describe, self.pool))

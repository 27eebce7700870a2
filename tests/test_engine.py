"""Batching changes no result, whatever the architecture and the way of decoding."""

import numpy as np
import pytest

from seq2seq_core.decoding.engine import Engine
from seq2seq_core.decoding.methods import Beam, Sampling
from seq2seq_core.decoding.plan import Budget, Job, plan
from seq2seq_core.text.tokenizer import Tokenizer
from tests.tiny import tiny_model

TOKENIZER = Tokenizer.train(["a b"], 259)


def random_jobs(count, methods, longest=11):
    rng = np.random.default_rng(0)
    return [
        Job(
            rng.integers(3, 40, rng.integers(1, longest + 1)).tolist(),
            methods[i % len(methods)],
            [7] * (i % 3 == 0),
        )
        for i in range(count)
    ]


@pytest.mark.parametrize(
    ("name", "methods"),
    [
        ("transformer", [Beam(5), Beam(2, 0), Beam(3, 1.5)]),
        ("transformer", [Sampling(top_p=0.9, seed=3, samples=3)]),
        ("gru-attention", [Beam(1)]),
        ("ssm", [Beam(4)]),
    ],
)
def test_sentences_that_take_turns_in_lanes_end_as_they_do_alone(name, methods, monkeypatch):
    budget = Budget(tokens=96, beams=3 if methods == [Beam(1)] else 15)
    monkeypatch.setattr(Budget, "of", lambda _: budget)
    engine, jobs = Engine(tiny_model(name), TOKENIZER), random_jobs(17, methods)
    assert {(shape.rows, shape.lanes) for shape, _ in plan(jobs, budget)} == {(8, 3)}
    together = dict(engine.run(jobs))
    for index, job in enumerate(jobs):
        [(_, alone)] = engine.run([job])
        assert [(h.tokens, pytest.approx(h.log_prob, abs=1e-3)) for h in alone.hypotheses()] == [
            (h.tokens, h.log_prob) for h in together[index].hypotheses()
        ]


@pytest.mark.parametrize("count", [0, 1, 9, 500])
def test_every_job_is_planned_once_in_a_shape_that_holds_it(count):
    jobs = random_jobs(count, [Beam(1), Beam(5), Beam(12)], longest=255)
    batches = plan(jobs, Budget(2_048, 40))
    assert sorted(index for _, indices in batches for index in indices) == list(range(count))
    for shape, indices in batches:
        assert 1 <= len(indices) <= shape.rows and 1 <= shape.lanes <= shape.rows
        assert all(jobs[i].length <= shape.length and jobs[i].method.size <= shape.width for i in indices)

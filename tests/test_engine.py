"""Batching changes no result, whatever the architecture and the way of decoding."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from seq2seq_core.decoding import cores
from seq2seq_core.decoding.engine import Engine
from seq2seq_core.decoding.methods import Beam, Sampling
from seq2seq_core.decoding.plan import Budget, Job, plan, plan_turns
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
    budget = Budget(96, 96, beams=3 if methods == [Beam(1)] else 15, one_thread=name == "transformer")
    monkeypatch.setattr(Budget, "of", lambda _: budget)
    engine, jobs = Engine(tiny_model(name), TOKENIZER), random_jobs(17, methods)
    assert {(shape.rows, shape.lanes) for shape, _ in plan(jobs, budget, 1)} == {(8, 3)}
    together = dict(engine.run(jobs))
    for index, job in enumerate(jobs):
        [(_, alone)] = engine.run([job])
        assert [(h.tokens, pytest.approx(h.log_prob, abs=1e-3)) for h in alone.hypotheses()] == [
            (h.tokens, h.log_prob) for h in together[index].hypotheses()
        ]


@pytest.mark.parametrize("planner", [partial(plan, cores=1), partial(plan, cores=4), plan_turns])
@pytest.mark.parametrize("count", [0, 1, 9, 500])
def test_every_job_is_planned_once_in_a_shape_that_holds_it(count, planner):
    jobs = random_jobs(count, [Beam(1), Beam(5), Beam(12)], longest=255)
    batches = planner(jobs, Budget(2_048, 512, 40))
    assert sorted(index for _, indices in batches for index in indices) == list(range(count))
    for shape, indices in batches:
        assert 1 <= len(indices) <= shape.rows and 1 <= shape.lanes <= shape.rows
        assert all(jobs[i].length <= shape.length and jobs[i].method.size <= shape.width for i in indices)


def test_more_threads_than_cores_each_get_their_own_result():
    engine, jobs = Engine(tiny_model("transformer"), TOKENIZER), random_jobs(24, [Beam(3)])

    def outputs(job):
        [(_, trace)] = engine.run([job])
        return trace.hypotheses()

    in_turn = list(map(outputs, jobs))
    with ThreadPoolExecutor(3 * cores.CORES) as pool:
        assert list(pool.map(outputs, jobs)) == in_turn


def test_new_weights_reach_a_core_that_has_searched_with_the_old():
    old, new = tiny_model("gru"), tiny_model("gru")
    new.decoder.embedding.table[...] *= -2
    jobs, engine = random_jobs(1, [Beam(1)]), Engine(old, TOKENIZER)
    [(_, before)] = engine.run(jobs)
    engine.use_weights_of(new)
    [(_, after)], [(_, fresh)] = engine.run(jobs), Engine(new, TOKENIZER).run(jobs)
    assert before.hypotheses() != after.hypotheses() == fresh.hypotheses()


@pytest.mark.parametrize("setting", [None, "3"])
def test_making_a_core_leaves_the_environment_as_it_was(setting, monkeypatch):
    monkeypatch.setattr(cores, "_borrowers", {})
    monkeypatch.delenv("PJRT_NPROC", raising=False)
    if setting:
        monkeypatch.setenv("PJRT_NPROC", setting)
    with cores.borrow_core():
        assert os.environ.get("PJRT_NPROC") == setting

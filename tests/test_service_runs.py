"""Test sets decoded in the background, and shared between visitors."""

import threading
import time
from dataclasses import replace

import pytest

from seq2seq_core import Beam, Translator, UserError
from seq2seq_core.data.split import Item
from seq2seq_core.service import Service, findings, runs, sets, store
from seq2seq_core.service.inputs import System

GREEDY = System("gru", Beam(1))
ITEMS = [Item(f"I have {number} cats.", (f"J'ai {number} chats.",)) for number in range(40)]
SHARED = sets.TestSet("cats", ITEMS, "digest")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path)
    return tmp_path


@pytest.fixture
def decoded(monkeypatch):
    """Every sentence that gets decoded. A test can hold the work back by taking away its permits."""
    sentences, stream = (
        type("Sentences", (list,), {"permits": threading.Semaphore(10_000)})(),
        Translator.stream,
    )

    def spy(self, texts, *arguments, **options):
        for index, result in stream(self, texts, *arguments, **options):
            sentences.permits.acquire(timeout=2 * runs.TURN_SECONDS)
            sentences.append(texts[index])
            yield index, result

    monkeypatch.setattr(Translator, "stream", spy)
    return sentences


@pytest.fixture
def new_service(load):
    def create():
        service = Service()
        service.pool.translators._compute = load  # one set of compiled programs for all the tests
        return service

    return create


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def finish(service, system=GREEDY, test_set=SHARED):
    [run] = until(lambda: [run for run in service.runs.watch("me", [system], test_set) if run.finished])
    until(lambda: not service.runs.busy)
    return run


def test_a_curve_is_really_decoded_and_only_once_for_a_hundred_visitors(new_service, decoded, load):
    service = new_service()
    watched = {service.runs.watch(visitor, [GREEDY], SHARED)[0] for visitor in range(100)}
    assert watched == {finish(service)}
    assert sorted(decoded) == sorted(item.source for item in ITEMS)
    expected = load("gru").translate([item.source for item in ITEMS], beam_size=1)
    assert [scored.output for scored in watched.pop().scored()] == [result.text for result in expected]


def test_a_finished_curve_outlives_the_server_but_not_a_change(new_service, decoded, cache):
    first = finish(new_service())
    until(lambda: list(cache.rglob("*.json")))
    again = finish(new_service())
    assert (again.scored(), again.curve("tokens")) == (first.scored(), first.curve("tokens"))
    assert len(decoded) == len(ITEMS)

    for path in cache.rglob("*.json"):
        path.write_text("[[")
    retrained = new_service()
    retrained.pool.identity = lambda name: "other weights"
    finish(new_service())
    finish(retrained)
    finish(new_service(), test_set=replace(SHARED, digest="other sentences"))
    finish(new_service(), System("gru", Beam(1, alpha=0)))
    assert len(decoded) == 5 * len(ITEMS)


def test_an_upload_is_never_written_to_disk_or_kept(new_service, cache):
    service, upload = new_service(), sets.TestSet("mine.tsv", ITEMS)
    run = finish(service, test_set=upload)
    service.runs.leave("me", upload)
    assert not list(cache.iterdir())
    assert finish(service, test_set=upload) is not run


@pytest.mark.parametrize("politely", [True, False])
def test_work_stops_when_its_watcher_leaves_and_goes_on_for_the_next(
    new_service, decoded, monkeypatch, politely
):
    monkeypatch.setattr(runs, "LEASE_SECONDS", 0.1)
    service, decoded.permits = new_service(), threading.Semaphore(0)
    until(lambda: service.runs.watch("me", [GREEDY], SHARED)[0].decoded)
    if politely:
        service.runs.leave("me", SHARED)
    until(lambda: not service.runs.busy)
    decoded.permits.release(len(ITEMS))
    time.sleep(1)  # long enough to finish, if anything were still working
    assert len(decoded) < len(ITEMS)
    finish(service)
    assert len(decoded) == len(ITEMS)


def test_the_first_sentences_are_of_all_lengths(new_service, decoded):
    builtin = sets.load_named("builtin")
    run = finish(new_service(), test_set=builtin)
    assert len({(len(sentence.split()) - 1) // 4 for sentence in decoded[:8]}) == 8
    assert [band.count for band in run.curve().bands] == [50] * 8


def test_one_failed_run_names_its_cause_and_harms_no_other(new_service):
    service, upload = new_service(), sets.TestSet("bad.tsv", [*ITEMS, Item("word " * 300, ("mot",))])
    failed = finish(service, test_set=upload)
    assert "the limit is 256" in failed.problem and not failed.decoded
    assert finish(service).curve().complete


def test_memory_is_bounded_by_forgetting_unwatched_runs_and_then_by_refusing(
    new_service, decoded, monkeypatch
):
    monkeypatch.setattr(runs, "MOST_SENTENCES", len(ITEMS))
    service, other = new_service(), replace(SHARED, digest="other")
    finish(service)
    decoded.permits = threading.Semaphore(0)
    service.runs.watch("you", [GREEDY], other)
    with pytest.raises(UserError, match="busy"):
        service.runs.watch("me", [GREEDY], SHARED)
    service.runs.leave("you", other)


def test_examples_are_clear_wins_with_the_clearest_first(new_service):
    service, builtin = new_service(), sets.load_named("builtin")
    better, worse = (finish(service, System(model, Beam(1)), builtin) for model in ("gru-attention", "gru"))
    gains = [a.chrf - b.chrf for a, b in zip(better.scored(), worse.scored(), strict=True)]
    search = findings.examples(better, worse)
    clear = sorted((gain for gain in gains if gain >= findings.CLEAR_GAIN), reverse=True)
    assert search.ready and clear and [contrast.difference for contrast in search.found] == clear

"""What the app computes for one visitor."""

import asyncio
import subprocess
import sys
import threading

import jax
import pytest
from flax import nnx
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_core import Beam, Sampling, UserError, catalog, checkpoint
from seq2seq_core.evaluation.report import Band
from seq2seq_core.pretrained import Unreachable
from seq2seq_core.service import answers, facts, findings, inputs, inspection, lanes, marks, pool
from seq2seq_core.service.inputs import System
from seq2seq_core.service.run import Curve


def marked(stretches):
    return [stretch.text for stretch in stretches if stretch.mark]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Je suis là.", "Je suis là."], [[], []]),
        (["Tu es prêt ?", "Vous êtes prêt ?"], [["Tu es"], ["Vous êtes"]]),
        (["J'ai faim.", "J'avais faim.", "J'ai très faim."], [["ai"], ["avais"], ["ai très"]]),
        (["", "Oui."], [[], ["Oui."]]),
    ],
)
def test_differences_mark_words_that_another_column_lacks(texts, expected):
    assert [marked(column) for column in marks.differences(texts)] == expected


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_marking_loses_no_character(texts):
    assert ["".join(part.text for part in column) for column in marks.differences(texts)] == texts
    assert "".join(part.text for part in marks.mark_words(texts[0], texts[1:])) == texts[0]


def test_new_words_are_marked_as_they_were_typed():
    assert marked(marks.mark_words("ZORB’S zorb, and zorbs", ["Zorb's"])) == ["ZORB’S", "zorbs"]


@pytest.mark.parametrize(
    ("value", "source", "expected"),
    [
        ("a\n\n b\r\n", "x", ["a", " b"]),
        ("a\nb\nc\nd", "x\ny", ["a\nb", "c\nd"]),
        ("a\nb\nc", "x\ny", ["a\nb\nc"]),
        (["a", " "], "x", ["a"]),
        (None, "x\ny", []),
    ],
)
def test_references_are_one_a_line_or_as_many_lines_as_the_english(value, source, expected):
    assert inputs.references(value, source) == expected


def test_a_method_takes_only_its_own_settings():
    assert inputs.method({"method": "greedy", "beam_size": 99}) == Beam(1)
    assert inputs.method({"beam_size": None, "alpha": 0}) == Beam(5, 0)
    assert inputs.method({"method": "sampling", "samples": 9, "seed": 3}) == Sampling(seed=3)


def test_stand_ins_are_not_new_words_and_sloppy_typing_still_counts_as_seen(load):
    found = answers.answer(
        load("transformer"), "Send the eigenvector to ana@example.org\ni am tired", Beam(1)
    )
    assert found.new_words == ("eigenvector",) and found.in_training


def test_an_inspection_reads_the_chosen_alternative_of_the_chosen_sentence(load):
    text, translator = "I am here. You are late.", load("transformer")
    found = inspection.inspect(translator, text, Beam(), sentence="1", alternative=2)
    assert found.shown == translator.translate("You are late.").alternatives[2]
    assert found.reading.log_prob == pytest.approx(found.shown.log_prob, abs=1e-2)
    assert found.starts[-1].strip() == found.shown.text


@pytest.mark.parametrize("name", catalog.CLASSROOM)
def test_facts_agree_with_the_loaded_model(name, load):
    found, model = facts.describe(pool.Pool(), name), load(name).model
    assert found.sizes.parameters == sum(leaf.size for leaf in jax.tree.leaves(nnx.state(model, nnx.Param)))
    assert bool(found.sizes.per_token) == (name in ("gru-attention", "transformer"))
    assert found.equations and found.history
    if name == "gru":
        settings = found.config.settings()
        assert found.sizes.fixed == settings.layers * settings.hidden


def curves(long, method=Beam(), decoded=100):  # noqa: B008
    return [
        Curve(System(model, method), (Band(1, 4, 50, 80, 0, 0), Band(29, 32, 50, chrf, 0, 0)), decoded, 100)
        for model, chrf in zip(catalog.CLASSROOM, long, strict=True)
    ]


@pytest.mark.parametrize(
    ("long", "says"),
    [
        ((32, 40, 60, 72), "a larger state or attention ssm keeps 50%, gru-attention keeps 75% and"),
        ((32, 29, 60, 72), "with attention gru-attention keeps 75% and transformer keeps 90%."),
        ((32, 40, 30, 33), "gru keeps 40% of its score, while with a larger state ssm keeps 50%."),
        ((60, 60, 61, 59), "no clear bottleneck"),
    ],
)
def test_the_reading_follows_the_curves_whether_or_not_they_fit_the_story(long, says):
    reading = findings.read_classroom(curves(long))
    assert f"from 80 to {long[0]} for gru," in reading and says in reading
    assert reading.count(". ") == 1


def test_there_is_no_reading_of_curves_that_are_unfinished_or_not_alike():
    long = 30, 50, 60, 70
    assert findings.read_classroom(curves(long, decoded=99)) is None
    assert findings.read_classroom(curves(long)[:3] + curves(long, Beam(1))[3:]) is None


def test_a_download_shows_progress_and_its_failure_changes_the_default(monkeypatch, tmp_path):
    unplugged = threading.Event()

    def download(config, folder):
        blobs = tmp_path / "models--google-t5--t5-small" / "blobs"
        blobs.mkdir(parents=True)
        (blobs / "weights.incomplete").write_bytes(bytes(1234))
        unplugged.wait(60)
        raise Unreachable("No network.")

    monkeypatch.setattr(pool.hub, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoint, "load", download)
    models = pool.Pool()
    with pytest.raises(pool.Downloading) as progress:
        asyncio.run(models.ready("t5-tuned"))
    assert (progress.value.received, models.check(None)) == (1234, "t5-tuned")
    unplugged.set()
    with pytest.raises(Unreachable):
        asyncio.run(models.translators.get("t5-tuned"))
    assert models.check(None) == "transformer"


def test_long_work_never_blocks_short_work_and_too_much_is_refused_politely():
    async def crowd():
        threads, release = lanes.Lanes(), threading.Event()
        lane = threads.for_text(10_000)
        long = [asyncio.ensure_future(lane.run(release.wait)) for _ in range(lane.most_waiting)]
        await asyncio.sleep(0)
        try:
            assert await threads.for_text(10).run(lambda: "short") == "short"
            with pytest.raises(UserError, match="Please try again"):
                await lane.run(release.wait)
        finally:
            release.set()
        assert all(await asyncio.gather(*long))

    asyncio.run(crowd())


def test_the_chart_file_stands_alone_and_needs_no_gradio(tmp_path):
    program = f"""
import sys
from seq2seq_core import Beam
from seq2seq_core.evaluation.report import Band
from seq2seq_core.ui.charts import write_length_chart
write_length_chart({str(tmp_path / "chart.html")!r}, "</script><b>", Beam(), [Band(1, 4, 9, 61.25, 50, 70)])
assert "gradio" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    page = (tmp_path / "chart.html").read_text("utf-8")
    assert "61.25" in page and "<script src" not in page and "</script><b>" not in page

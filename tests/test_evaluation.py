"""Reports, intervals, comparisons and the export, checked against sacreBLEU and SciPy."""

import csv
import json
import random
import tracemalloc
from itertools import zip_longest

import numpy as np
import pytest
import sacrebleu
from scipy import stats

from seq2seq_core.data.split import Item
from seq2seq_core.errors import UserError
from seq2seq_core.evaluation.export import write_csv
from seq2seq_core.evaluation.intervals import bootstrap
from seq2seq_core.evaluation.report import (
    band_of,
    by_length,
    paired_bootstrap,
    score,
    summarize,
    wins_and_losses,
)

WORDS = ["le", "chat", "dort", "près", "du", "feu,", "l'eau", "coule", "très", "vite."]


def make_items(count=120):
    rng = random.Random(0)
    items = []
    for number in range(count):
        length = rng.randint(1, 40)
        references = (" ".join(rng.choices(WORDS, k=length + extra)) for extra in range(rng.randint(1, 3)))
        items.append(Item(" ".join([f"w{number}"] * length), tuple(references)))
    return items


ITEMS = make_items()


def system(noise, seed=0):
    """Copies each first reference, with a share of its words replaced."""
    rng = random.Random(seed)

    def garble(text):
        return " ".join(rng.choice(WORDS) if rng.random() < noise else word for word in text.split())

    return [score(item, garble(item.references[0])) for item in ITEMS]


GOOD, BAD = system(0.2), system(0.5)


def official(metric, scored, **options):
    transposed = list(zip_longest(*(sentence.item.references for sentence in scored)))
    return metric.corpus_score([sentence.output for sentence in scored], transposed, **options)


def test_corpus_scores_signatures_and_intervals_are_sacrebleus():
    report = summarize(BAD)
    for ours, signature, metric in [
        (report.chrf, report.signature, sacrebleu.CHRF()),
        (report.bleu, report.bleu_signature, sacrebleu.BLEU()),
    ]:
        assert ours.value == pytest.approx(official(metric, BAD).score)
        assert signature == str(metric.get_signature())
        assert ours.low < ours.value < ours.high
        half_width = official(metric, BAD, n_bootstrap=1000)._ci
        assert (ours.high - ours.low) / 2 == pytest.approx(half_width, rel=0.15)


def test_a_report_is_repeatable_and_plain_json():
    report = summarize(GOOD)
    assert report == summarize(GOOD) != summarize(GOOD, seed=1)
    data = json.loads(json.dumps(report.to_json(), allow_nan=False))
    assert {"sentences", "chrf", "bleu", "signature", "by_length"} <= set(data)
    assert set(data["by_length"][0]) == {"min_words", "max_words", "count", "chrf", "low", "high"}
    assert sum(band["count"] for band in data["by_length"]) == data["sentences"] == len(ITEMS)


def test_bleu_ignores_the_kind_of_apostrophe_too():
    report = summarize([score(Item("a", ("L’eau du puits est froide.",)), "L'eau du puits est froide.")] * 2)
    assert report.bleu.value == report.chrf.value == 100


def test_nothing_to_score_is_an_error_and_an_empty_chart():
    assert by_length([]) == []
    with pytest.raises(UserError, match="no sentences"):
        summarize([])
    with pytest.raises(UserError, match="no reference"):
        score(Item("Go.", (" ",)), "Va !")


def test_bands_leave_no_length_out():
    bands = sorted({band_of(length) for length in range(1, 1025)})
    assert bands[:10] == [*((n, n + 3) for n in range(1, 32, 4)), (33, 40), (41, 48)]
    assert [length for low, high in bands for length in range(low, high + 1)] == list(range(1, 1025))
    assert all(band_of(length)[0] <= length <= band_of(length)[1] for length in range(1, 1025))


def test_a_band_is_a_mean_of_sentence_scores_with_a_t_interval():
    for band in by_length(BAD):
        inside = [s for s in BAD if band.min <= len(s.item.source.split()) <= band.max]
        scores = [sacrebleu.sentence_chrf(s.output, list(s.item.references)).score for s in inside]
        interval = np.clip(stats.ttest_1samp(scores, 0).confidence_interval(), 0, 100)
        assert band.count == len(scores)
        assert (band.chrf, band.low, band.high) == pytest.approx((np.mean(scores), *interval))


def test_the_caller_may_give_the_lengths():
    bands = by_length(GOOD[:3], [70, 2, 4])
    assert [(band.min, band.max, band.count) for band in bands] == [(1, 4, 2), (65, 80, 1)]


def test_one_sentence_claims_no_certainty():
    report = summarize(BAD[:1])
    assert (report.chrf.low, report.chrf.high) == (0, 100)
    assert (report.by_length[0].low, report.by_length[0].high) == (0, 100)
    assert paired_bootstrap(GOOD[:1], BAD[:1]).chrf.p_value == 1


def test_the_paired_test_finds_a_real_difference():
    comparison = paired_bootstrap(GOOD, BAD)
    for ours, metric in [(comparison.chrf, sacrebleu.CHRF()), (comparison.bleu, sacrebleu.BLEU())]:
        assert ours.value == pytest.approx(official(metric, GOOD).score - official(metric, BAD).score)
        assert 0 < ours.low < ours.value < ours.high
        assert 0 < ours.p_value < 0.01


def test_a_system_equals_itself_in_any_order():
    difference = paired_bootstrap(GOOD, GOOD[::-1]).chrf
    assert (difference.value, difference.low, difference.high, difference.p_value) == (0, 0, 0, 1)


def test_on_a_mean_the_paired_test_agrees_with_the_t_test():
    rng = np.random.default_rng(0)
    a = rng.integers(10, 90, 300)
    b = a + rng.integers(-10, 11, 300)
    metrics = [([(n, 1) for n in side], lambda counts: counts[0] / counts[1]) for side in (a, b)]
    first, second = bootstrap(metrics, resamples=5000)
    ours, expected = first.minus(second), stats.ttest_rel(a, b)
    assert ours.p_value == pytest.approx(expected.pvalue, abs=0.04)
    assert (ours.low, ours.high) == pytest.approx(expected.confidence_interval(), abs=0.06)


def test_systems_must_share_their_sentences():
    with pytest.raises(UserError, match="same sentences"):
        paired_bootstrap(GOOD, BAD[1:])


def test_the_bootstrap_never_holds_all_its_draws():
    counts = np.ones((200_000, 2))
    tracemalloc.start()
    bootstrap([(counts, sum)], resamples=100)  # all at once would be 160 MB of indices alone
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_wins_and_losses_come_biggest_first_without_ties():
    items = [Item(name, ("abcdef",)) for name in ("tie", "small win", "loss", "big win")]
    a = list(map(score, items, ["abc", "abcdef", "x", "abcdef"]))
    b = list(map(score, items, ["abc", "abcde", "abcdef", "x"]))
    wins, losses = wins_and_losses(a, b)
    assert [win.a.item.source for win in wins] == ["big win", "small win"]
    assert [(loss.a.item.source, loss.difference) for loss in losses] == [("loss", -100)]
    assert wins_and_losses(a, b, count=1) == (wins[:1], losses)


def test_the_export_opens_in_a_spreadsheet_as_text(tmp_path):
    summer, formula = Item('"Summer", he said', ("Été", "L'été")), Item("=1+1", ("@deux",))
    systems = {"gru": [score(summer, "Été"), score(formula, "- a")], "+t5": [score(formula, " +1")]}
    write_csv(tmp_path / "out.csv", systems)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfEnglish,")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[2:5] == ["gru: output", "gru: sentence chrF", "'+t5: output"]
    assert rows == [
        ['"Summer", he said', "3", "Été", "100.00", "", "", "Été", "L'été"],
        ["'=1+1", "1", "'- a", "0.00", "' +1", "0.00", "'@deux", ""],
    ]

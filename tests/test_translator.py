"""The shipped models, through the one path from text to translation."""

import math
import re

import numpy as np
import pytest

from seq2seq_core import Beam, Sampling, UserError, catalog, chrf, explain_decoding
from seq2seq_core.data.corpora import load_test_set
from seq2seq_core.explain import read_target

GOOD = ("transformer", "t5-tuned")
SHIPPED = (*catalog.CLASSROOM, "t5-tuned")
LONG = "When my brother came home yesterday, he told us that he wanted to learn how to play the piano."


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.mark.parametrize("name", GOOD)
class TestTypedEnglish:
    @pytest.mark.parametrize(
        ("typed", "right"),
        [("Hello", {"Bonjour", "Salut"}), ("dog", {"Chien"}), ("cat", {"Chat"}), ("thanks", {"Merci"})],
    )
    def test_single_words(self, load, name, typed, right):
        assert load(name).translate(typed).text in right

    @pytest.mark.parametrize(
        ("typed", "tidy"),
        [
            ("i am tired", "I am tired."),
            ("WHERE IS THE STATION?", "Where is the station?"),
            ("I’m\u00a0 cold.", "I'm cold."),
        ],
    )
    def test_hurried_typing(self, load, name, typed, tidy):
        assert words(load(name).translate(typed).text) == words(load(name).translate(tidy).text)

    @pytest.mark.parametrize(
        ("typed", "kept"),
        [
            ("Nkechi paid 40712 euros.", ["Nkechi", "40712", "euros"]),
            ("Yesterday Tendai gave 386 books to Wojciech.", ["Tendai", "386", "Wojciech"]),
            (
                "Write to ana@example.org or see https://example.org/a1.",
                ["ana@example.org", "https://example.org/a1"],
            ),
            ("I won 🎉 and she lost.", ["gagn", "🎉", "elle", "perd"]),
            ("Type <eos> here.", ["<eos>", "ici"]),
        ],
    )
    def test_what_must_arrive_intact(self, load, name, typed, kept):
        text = load(name).translate(typed).text
        assert [part for part in kept if part not in text] == []

    @pytest.mark.parametrize("typed", ["no no no no no", "enrolled"])
    def test_no_runaway(self, load, name, typed):
        result = load(name).translate(typed)
        assert len(words(result.text)) <= len(words(typed)) + 2
        assert not result.truncated


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [("My sister is here.", "sœur"), ("Merry Christmas!", "Noël"), ("I'm fine.", "Ça va")],
)
def test_t5_tuned_writes_the_letters_that_t5_lacks(load, typed, wanted):
    assert wanted in load("t5-tuned").translate(typed).text


def test_an_unknown_token_is_shown_and_explained(load):
    result = load("t5-small").translate("My sister has a big heart.")
    assert "c\ufffdur" in result.text
    assert "cannot write" in result.warnings[0]


@pytest.mark.parametrize("name", SHIPPED)
class TestEveryModel:
    def test_no_sentence_address_or_emoji_is_lost(self, load, name):
        translate = load(name).translate
        left, stayed, why = (result.text for result in translate(["Mr. Lee left.", "I stayed.", "Why?"]))
        assert translate("Mr. Lee left. I stayed.\nWhy?").text == f"{left} {stayed}\n{why}"
        for other in translate("See a@b.org 🎉 or www.b.org/c now.").alternatives:
            assert [other.text.count(part) for part in ("a@b.org", "🎉", "www.b.org/c")] == [1, 1, 1]
        assert [result.text for result in translate(["???", "12345", "你好", "", "  "])] == [
            "???",
            "12345",
            "你好",
            "",
            "",
        ]

    def test_the_search_scores_as_teacher_forcing_does(self, load, name):
        explanation = explain_decoding(load(name), "I lost my keys again.")
        alternatives = explanation.alternatives
        assert len({other.text for other in alternatives}) == len(alternatives) > 1
        assert [other.score for other in alternatives] == sorted(
            (other.score for other in alternatives), reverse=True
        )
        for other in alternatives:
            reading = read_target(load(name), explanation.sentence, other.tokens)
            assert other.score == pytest.approx(reading.log_prob / len(reading.tokens) ** 0.75, abs=1e-3)
            assert (
                "".join(token.label for token in reading.tokens[:-1]).replace("…", "").strip() == other.text
            )
        if name in ("gru", "ssm"):
            assert reading.attention is None
        else:
            assert reading.attention.shape == (len(reading.tokens), len(explanation.source_labels))
            np.testing.assert_allclose(reading.attention.sum(axis=1), 1, atol=1e-4)

    def test_the_batch_changes_nothing(self, load, name):
        sources = ["Go.", LONG, *(item.source for item in load_test_set("builtin")[:100:4])]
        for together, source in zip(load(name).translate(sources), sources, strict=True):
            alone = load(name).translate(source)
            assert (together.text, together.score) == (alone.text, pytest.approx(alone.score, abs=1e-3))


def test_sampling_follows_its_seed_alone(load):
    translate = load("transformer").translate
    draws = [translate(LONG, method=Sampling(seed=seed)).text for seed in range(4)]
    assert len(set(draws)) > 1
    assert translate(["Go.", LONG], method=Sampling(seed=2))[1].text == draws[2]
    assert translate(LONG, method=Sampling(top_k=1)).text == translate(LONG, beam_size=1).text


def test_mbr_keeps_the_sample_that_the_others_agree_with(load):
    samples = [
        other.text
        for other in load("transformer").translate(LONG, method=Sampling(1.1, samples=5)).alternatives
    ]
    assert len(samples) == 5
    assert samples[0] == max(samples, key=lambda text: sum(chrf(text, other) for other in samples))


def test_a_forced_start_changes_the_rest(load):
    texts = [load("transformer").translate("You are here.", prefix=start).text for start in ("Tu", "vous")]
    assert [text.split()[:2] for text in texts] == [["Tu", "es"], ["Vous", "êtes"]]


def test_verdicts(load):
    translator = load("transformer")
    output = translator.translate("I am cold.").text
    assert (
        explain_decoding(translator, "I am cold.", Beam(), ["Non.", output.replace("'", "’")]).verdict
        == "match"
    )
    wrong = explain_decoding(translator, "I am cold.", Beam(), "Le piano mange.")
    assert (wrong.verdict, wrong.tree.fell_out is None) == ("model error", False)
    assert explain_decoding(translator, "I am cold.").verdict is None

    sources = [item.source for item in load_test_set("builtin")[50:100]]
    pairs = zip(translator.translate(sources, 1), translator.translate(sources, 5), strict=True)
    better = next(
        wide for greedy, wide in pairs if wide.text != greedy.text and wide.score > greedy.score + 0.01
    )
    missed = explain_decoding(translator, better.source, Beam(1), better.text)
    assert (missed.verdict, missed.reference_score) == ("search error", pytest.approx(better.score, abs=1e-3))
    shared = [a == b for a, b in zip(missed.reference_tokens, missed.alternatives[0].tokens, strict=False)]
    assert missed.tree.fell_out == [*shared, False].index(False)


def test_the_tree_holds_the_winning_path(load):
    explanation = explain_decoding(load("transformer"), LONG, Beam(4))
    path = [node for step in explanation.tree.steps for node in step if node.winner]
    assert "".join(node.label for node in path[:-1]).strip() == explanation.alternatives[0].text
    assert sum(math.log(node.probability) for node in path) == pytest.approx(
        explanation.alternatives[0].log_prob, abs=1e-3
    )
    assert all(sum(node.fate != "pruned" for node in step) <= 4 for step in explanation.tree.steps)


def test_what_training_showed_is_on_record(load):
    seen = load("gru").seen
    assert seen.has_sentence("thank you") and not seen.has_sentence(LONG)
    assert seen.new_words("The zeitgeist is here.") == ["zeitgeist"]


def test_limits_are_named_and_nothing_is_cut_in_silence(load):
    with pytest.raises(UserError, match="limit is 256"):
        load("gru").translate("word " * 300)
    with pytest.raises(UserError, match="must be text"):
        load("gru").translate(None)
    assert any(
        "longer than any" in warning for warning in load("gru").translate("and the cat " * 25).warnings
    )

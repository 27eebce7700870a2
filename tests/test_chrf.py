"""Sentence and corpus chrF, its explanation, and the consensus among samples."""

import subprocess
import sys
import unicodedata
from statistics import mean

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2seq_core.evaluation.chrf import best_reference, chrf, corpus_chrf, signature, statistics
from seq2seq_core.evaluation.consensus import expected_chrf
from seq2seq_core.evaluation.ngrams import explain

MARKET = "Je vais au marché demain matin."

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)
texts = st.text("abé .", max_size=14)  # few letters, so that n-grams repeat and get clipped


@pytest.mark.parametrize(
    ("output", "references", "expected"),
    [
        ("je suis timide .", "je suis chez moi .", 34.2),
        ("Va !", "Va !", 100),
        ("Merci !", "Merci\u202f!", 100),
        ("Merci !", "Merci\u00a0!", 100),
        ("J'ai faim.", "J’ai faim.", 100),
        ("J’ai faim.", "J'ai faim.", 100),
        ("Il est âgé.", unicodedata.normalize("NFD", "Il est âgé."), 100),
        ("Tu es prêt ?", ["Êtes-vous prête ?", "Tu es prêt ?"], 100),
        ("Tu es prêt ?", ["Êtes-vous prête ?"], 25.2),
        ("J'aime ce film.", "Je n'aime pas ce film.", 47.1),
        ("Ce long métrage me déplaît.", "Je n'aime pas ce film.", 10.6),
        ("Va !", ["", "Va !"], 100),
        ("", "Va !", 0),
    ],
)
def test_sentence_chrf(output, references, expected):
    assert chrf(output, references) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("blank", ["", " \u00a0\n", [], ["", " "]])
def test_no_reference_means_no_score(blank):
    assert chrf("Va !", blank) is None
    assert best_reference("Va !", blank) is None
    assert corpus_chrf(["Va !"], [blank]) is None


def test_the_best_reference_is_named_as_it_was_given():
    assert best_reference("Tu es prêt ?", ["Êtes-vous prête ?", "Tu es prêt ?"]) == "Tu es prêt ?"
    assert best_reference("J'ai faim.", ["Non.", "J’ai faim."]) == "J’ai faim."


@pytest.mark.parametrize(
    ("outputs", "references", "expected"),
    [
        (["Je dors.", "xxxx"], ["Je dors.", "Il pleut."], 48.6),
        (["Je dors.", ""], ["Je dors.", "Il pleut."], 49.8),
        (["Non.", MARKET], ["Oui.", MARKET], 94.6),
    ],
)
def test_corpus_chrf(outputs, references, expected):
    assert corpus_chrf(outputs, references) == pytest.approx(expected, abs=0.05)


def test_the_sentence_mean_is_another_number():
    assert mean([chrf("Non.", "Oui."), chrf(MARKET, MARKET)]) == pytest.approx(53.1, abs=0.05)


def test_the_signature_is_sacrebleus():
    metric = sacrebleu.CHRF()
    metric.sentence_score("a", ["a", "b"])
    assert signature([2, 2]) == str(metric.get_signature())
    assert signature([1, 2]).startswith("nrefs:var|")


def test_scoring_needs_neither_jax_nor_gradio():
    code = "import sys, seq2seq_core.evaluation.export; sys.exit(bool({'jax', 'gradio'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("output", "reference", "output_marks", "reference_marks"),
    [
        ("le chat", "un chat", "0004444", "0004444"),
        ("ab c", "abc", "3303", "333"),  # n-grams run across spaces
        ("a cat", "cat", "00333", "333"),  # the reference's one "a" goes to the longer match
        ("aaa", "a", "100", "1"),
        ("J’ai faim", "J'ai faim", "666606666", "666606666"),
    ],
)
def test_characters_are_marked_with_their_longest_match(output, reference, output_marks, reference_marks):
    explanation = explain(output, reference)
    assert "".join(map(str, explanation.output.longest)) == output_marks
    assert "".join(map(str, explanation.reference.longest)) == reference_marks


@seeded
@given(texts, texts)
def test_the_explanation_adds_up_to_sacrebleus_score(output, reference):
    explanation = explain(output, reference)
    if not reference.strip():
        assert explanation is None
        return
    expected = sacrebleu.sentence_chrf(output, [reference]).score
    orders = [order for order in explanation.orders if order.precision is not None]
    precision = mean([order.precision for order in orders] or [0])
    recall = mean([order.recall for order in orders] or [0])
    assert explanation.chrf == expected
    assert (5 * precision * recall / (4 * precision + recall) if recall else 0) == pytest.approx(expected)
    assert tuple(order.matches for order in explanation.orders) == statistics(output, reference)[2::3]
    longest = max((order.n for order in orders if order.matches), default=0)
    for side in (explanation.output, explanation.reference):
        assert len(side.longest) == len(side.text)
        assert max(side.longest, default=0) == longest


@seeded
@given(st.lists(texts | st.just("ab ab"), max_size=6))
def test_expected_chrf_is_the_mean_over_all_samples(samples):
    expected = [mean(sacrebleu.sentence_chrf(a, [b]).score for b in samples) for a in samples]
    assert expected_chrf(samples) == pytest.approx(expected)

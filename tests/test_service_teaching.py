"""Each sentence in docs/teaching.md shows, with the shipped weights, what the guide says it shows."""

from pathlib import Path

import pytest

from seq2seq_core import Beam, chrf, explain_decoding
from seq2seq_core.explain import read_target
from seq2seq_core.service import answers
from seq2seq_core.ui import examples

GUIDE = (Path(__file__).parent.parent / "docs" / "teaching.md").read_text("utf-8")


def quoted(sentence):
    assert f"`{sentence}`" in GUIDE
    return sentence


def test_chrf_prefers_the_opposite_meaning_to_a_paraphrase():
    reference = quoted("Je n'aime pas ce film.")
    for output in ("J'aime ce film.", "Ce long métrage me déplaît."):
        assert f"`{output}` scores {chrf(output, reference):.0f}" in GUIDE
    assert chrf("J'aime ce film.", reference) > chrf("Ce long métrage me déplaît.", reference)


def test_a_training_sentence_and_new_words_are_pointed_out(load):
    assert answers.answer(load("transformer"), quoted("I am tired."), Beam()).in_training
    assert (
        "encoder"
        in answers.answer(load("transformer"), examples.TRANSLATE["Rare words"].text, Beam()).new_words
    )


@pytest.mark.parametrize("name", ["Long", "Names"])
def test_the_fixed_vector_loses_what_attention_keeps(load, name):
    example = examples.TRANSLATE[name]
    gru, transformer = (load(model).translate(example.text).text for model in ("gru", "transformer"))
    assert chrf(gru, example.reference) + 10 < chrf(transformer, example.reference)


def test_attention_crosses_where_french_swaps_noun_and_adjective(load):
    translator = load("gru-attention")
    found = explain_decoding(translator, quoted("I want a red car."))
    reading = read_target(translator, found.sentence, found.alternatives[0].tokens)
    looks_at = {
        view.label.strip(): found.source_labels[row.argmax()].strip()
        for view, row in zip(reading.tokens, reading.attention, strict=True)
    }
    assert (looks_at["voiture"], looks_at["rouge"]) == ("car", "red")


def test_a_search_error_goes_away_with_a_wider_beam(load):
    pair = quoted(examples.COMPARE.text), quoted(examples.COMPARE.reference)
    greedy, beam = (explain_decoding(load("transformer"), pair[0], Beam(k), pair[1]) for k in (1, 5))
    assert (greedy.verdict, beam.verdict) == ("search error", "match")


def test_a_fair_paraphrase_is_a_model_error_at_any_beam_size(load):
    pair = quoted("I don't like this movie."), quoted("Ce long métrage me déplaît.")
    for size in (1, 5, 16):
        assert explain_decoding(load("transformer"), pair[0], Beam(size), pair[1]).verdict == "model error"


@pytest.mark.parametrize(("start", "rest"), [("Tu", "Tu es en retard."), ("Vous", "Vous êtes en retard.")])
def test_a_forced_start_changes_the_verb(load, start, rest):
    assert load("transformer").translate(quoted("You are late."), prefix=start).text == quoted(rest)

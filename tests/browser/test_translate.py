import pytest
from playwright.sync_api import expect

from seq2seq_core import chrf
from seq2seq_core.data.corpora import load_test_set
from seq2seq_core.evaluation import report
from tests.browser.harness import serving
from tests.browser.pages import MARKUP, box, choose, enter, link, open_tab, press, traces

ENGLISH, FRENCH = "My brother sings in the kitchen every morning.", "Mon frère chante à la cuisine le matin."


def test_typing_gives_french_its_chrf_and_a_dot_that_only_this_visitor_sees(visit, load):
    page, stranger = visit(), visit(reference="")
    expect(page.locator(".french")).to_be_visible()
    press(page, "Clear")
    box(page, "Reference").fill(FRENCH)
    enter(page, "English", ENGLISH)
    expected = load("transformer").translate(ENGLISH)
    expect(page.locator(".french")).to_have_text(expected.text)
    expect(page.locator(".chrf b")).to_have_text(f"{chrf(expected.text, FRENCH):.1f}")
    expect(page.locator(".alternatives .typed")).to_have_text([other.text for other in expected.alternatives])

    expect(page.locator(".caption.complete")).to_be_visible()
    expect(page.locator(".plot.length .point")).to_have_count(8 + 1)
    dots = traces(page, "length")["your sentences"]
    assert (dots["x"], dots["y"]) == ([8], [chrf(expected.text, FRENCH)])
    expect(stranger.locator(".plot.length .point")).to_have_count(8)

    french, chart = page.locator(".french").bounding_box(), page.locator(".plot.length").bounding_box()
    assert chart["x"] > french["x"] + french["width"]
    assert max(part["y"] + part["height"] for part in (french, chart)) < 768


def test_the_chart_is_the_real_curve_and_keeps_earlier_ones(visit, load):
    page = visit(method="greedy")
    expect(page.locator(".plot.length .legendtext").first).to_have_text("transformer, greedy")
    choose(page, "Model", "gru")
    expect(page.locator(".result .system")).to_have_text("gru, greedy")
    expect(page.locator(".plot.length .legendtext").nth(1)).to_have_text("gru, greedy")
    expect(page.locator(".caption.complete")).to_be_visible()
    expect(page.locator(".plot.length .xtick", has_text="n=50")).to_have_count(8)

    items = load_test_set("builtin")
    outputs = load("gru").translate([item.source for item in items], beam_size=1)
    bands = report.by_length([report.score(item, out.text) for item, out in zip(items, outputs, strict=True)])
    assert traces(page, "length")["gru, greedy"]["y"] == pytest.approx([b.chrf for b in bands], abs=0.5)

    page.get_by_label("tokens", exact=True).check()
    expect(page.locator(".plot.length .xtitle")).to_have_text("Source length in tokens")
    page.get_by_label("Beam", exact=True).check()
    page.get_by_label("range slider for Beam size k").press("ArrowLeft")
    expect(page.locator(".result .system")).to_have_text("gru, beam 4")


def test_one_click_draws_the_four_classroom_models_and_a_link_brings_them_back(visit):
    page = visit(method="greedy")
    expect(page.locator(".plot.length .legendtext").first).to_have_text("transformer, greedy")
    press(page, "Draw all four classroom models")
    expect(page.locator(".reading")).to_contain_text("for gru,")
    again = visit(link(page))
    expect(again.locator(".reading")).to_have_text(page.locator(".reading").inner_text())
    assert len({trace["line"]["color"] for trace in traces(again, "length").values() if "line" in trace}) == 4


def test_new_words_and_training_sentences_are_pointed_out(visit):
    page = visit(text="I am tired.", reference="Je suis fatigué.")
    expect(page.locator(".in-training")).to_be_visible()
    enter(page, "English", "Send the EIGENVECTOR to ana@example.org")
    expect(page.locator(".new-words mark")).to_have_text(["EIGENVECTOR"])
    expect(page.locator(".in-training")).to_have_count(0)
    press(page, "Try t5-tuned")
    expect(page.get_by_label("Model", exact=True)).to_have_value("t5-tuned")


def test_markup_stays_text_in_every_view_and_a_refusal_names_its_limit(visit):
    page = visit(text=f"Type {MARKUP} here.", reference=MARKUP)
    expect(page.locator(".french")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(page.locator(".caption.complete")).to_be_visible()
    page.locator(".plot.length .point").last.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("<b>bold</b>")
    press(page, "Why this French?")
    expect(page.locator(".stand-ins")).to_contain_text("X1 is <img src=x onerror=alert(1)>")
    open_tab(page, "Compare")
    enter(page, "English", MARKUP)
    expect(page.locator("#sweep-view .typed").first).to_contain_text("<img src=x onerror=alert(1)>")
    enter(page, "English", "a" * 20_001)
    expect(page.locator("#compare-view .problem")).to_contain_text("the limit is 20,000")
    expect(page.locator(".view img")).to_have_count(0)


def test_offline_it_opens_on_transformer_and_a_link_from_another_server_works(visit, tmp_path):
    first = visit(tab="inspect", text=ENGLISH, model="gru", beam_size=3, prefix="Ton", alternative=1)
    expect(first.locator(".pill.chosen")).to_contain_text("2. Ton")
    with serving(HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1") as offline:
        page = visit(link(first), at=offline)
        expect(page.locator(".pill.chosen")).to_have_text(first.locator(".pill.chosen").inner_text())
        open_tab(page, "Translate")
        expect(page.locator(".offline")).to_contain_text("cannot be reached")
        expect(page.locator(".result .system")).to_have_text("transformer, beam 5")
        expect(page.get_by_label("Model", exact=True).first).to_have_value("transformer")
        page.close()

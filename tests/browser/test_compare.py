from playwright.sync_api import expect

from seq2seq_core import Sampling
from seq2seq_core.ui.examples import COMPARE
from tests.browser.pages import box, choose, link, open_tab, press, traces


def test_it_opens_on_three_different_translations_and_their_sweep(visit, load):
    page = visit()
    open_tab(page, "Compare")
    expected = [load("transformer").translate(COMPARE.text, beam_size=k) for k in (1, 2, 5)]
    assert len({result.text for result in expected}) == 3
    expect(page.locator(".columns .french")).to_have_text([result.text for result in expected])
    expect(page.locator(".columns mark").first).to_be_visible()
    scores, chrfs = traces(page, "sweep").values()
    assert scores["x"] == chrfs["x"] == list(range(1, 17))
    assert [scores["y"][k - 1] for k in (1, 2, 5)] == [round(result.score, 3) for result in expected]


def test_a_column_can_sample_and_its_link_reproduces_it(visit, load):
    page = visit(tab="compare", sweep="false")
    expect(page.locator(".columns .card")).to_have_count(3)
    page.get_by_label("4", exact=True).check()
    choose(page, "Decoding", "MBR", column=3)
    box(page, "Samples").fill("4")
    box(page, "Seed").fill("7")
    expect(page.locator(".columns .system").last).to_have_text("transformer, MBR of 4, T 1, seed 7")
    expected = load("transformer").translate(COMPARE.text, method=Sampling(seed=7, samples=4))
    expect(page.locator(".columns .french").last).to_have_text(expected.text)
    again = visit(link(page))
    expect(again.locator(".columns .french")).to_have_text(page.locator(".columns .french").all_inner_texts())
    expect(box(again, "Seed")).to_have_value("7")


def test_find_an_example_fills_the_columns_with_one(visit):
    page = visit(tab="compare", sweep="false")
    expect(page.locator(".columns .card")).to_have_count(3)
    press(page, "Beam loses to greedy")
    expect(page.locator(".columns .system")).to_have_text(["transformer, greedy", "transformer, beam 5"])
    greedy, beam = map(float, page.locator(".stats > :first-child dd").all_inner_texts())
    assert greedy > beam
    first = box(page, "English").input_value()
    press(page, "Beam loses to greedy")
    expect(box(page, "English")).not_to_have_value(first)

from playwright.sync_api import expect

from seq2seq_core import Beam, explain_decoding
from tests.browser.pages import choose, enter

LONG = "When we got home last night, my brother told me that he had lost the keys to the red car."


def test_the_tree_is_the_search_and_the_slider_replays_it(visit, load):
    page = visit(tab="inspect", text=LONG, reference="Bonjour tout le monde.", beam_size=8)
    expected = explain_decoding(load("transformer"), LONG, Beam(8), "Bonjour tout le monde.")
    steps = page.locator(".tree g.step")
    expect(steps).to_have_count(len(expected.tree.steps))
    expect(page.locator(".step .node.winner")).to_have_count(len(expected.alternatives[0].tokens) + 1)
    expect(page.locator(".verdict h2")).to_have_text("Model error")
    expect(steps.nth(expected.tree.fell_out).locator(".node.pruned.reference")).to_have_count(1)
    spilling = page.locator(".step .node").evaluate_all(
        """nodes => nodes.filter((node) => {
            const [label, probability] = [...node.querySelectorAll("text")].map((text) => text.getBBox());
            return label.x + label.width > probability.x;
        }).length"""
    )
    assert spilling == 0

    page.get_by_label("Step of the search").fill("3")
    expect(steps.locator("visible=true")).to_have_count(3)
    expect(page.locator(".beam-at:visible")).to_contain_text("after step 3")


def test_forcing_alternatives_attention_and_chrf(visit):
    page = visit(tab="inspect", text="You are late.", reference="Tu es en retard.")
    expect(page.locator(".attention .cell").first).to_be_visible()
    enter(page, "Force the French", "Tu es en retard")
    expect(page.locator(".verdict h2")).to_have_text("Match")
    expect(page.locator(".chrf-explained h2")).to_have_text("Why chrF is 100.0")
    enter(page, "Force the French", "Vous")
    expect(page.locator("#inspect-view .french")).to_contain_text("Vous êtes")

    page.locator(".choices .pill").nth(1).click()
    expect(page.locator(".attention h2")).to_have_text("Attention for alternative 2")
    runner_up = page.locator("button.runner").first
    word = runner_up.inner_text().split()[0]
    runner_up.click()
    expect(page.get_by_label("Force the French")).to_have_value(word)

    choose(page, "Model", "gru")
    expect(page.locator(".no-attention")).to_contain_text("fixed size")

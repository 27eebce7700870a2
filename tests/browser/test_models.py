import pytest
from playwright.sync_api import expect

from seq2seq_core import catalog
from seq2seq_core.training.folder import read_history
from tests.browser.pages import open_tab, traces


def test_every_model_has_a_diagram_equations_and_its_training_curve(visit):
    page = visit(tab="models")
    expect(page.locator(".gallery .diagram")).to_have_count(len(catalog.NAMES))
    expect(page.locator(".gallery .card").nth(1).locator(".equations")).to_contain_text("S' = a S + k vᵀ")
    history = read_history(catalog.SHIPPED / "gru")
    assert traces(page, "validation")["gru"]["y"] == [record.validation_chrf for record in history]


@pytest.mark.parametrize(("size", "dark"), [((390, 844), True), ((1024, 768), False)])
def test_no_tab_is_wider_than_a_phone_or_a_projector(visit, size, dark):
    page = visit(size=size, dark=dark)
    drawn = {
        "Translate": ".plot.length .point",
        "Compare": ".plot.sweep .point",
        "Inspect": ".tree",
        "Evaluate": "#evaluate-view .empty",
        "Models": ".plot.loss .point",
    }
    for tab, selector in drawn.items():
        open_tab(page, tab)
        expect(page.locator(selector).first).to_be_visible()
        parts = page.locator(".view :is(section, .plot, .scroll):visible, .form:visible")
        assert (
            max(parts.evaluate_all("parts => parts.map((p) => p.getBoundingClientRect().right)")) <= size[0]
        )
    tick, heading = page.locator(".plot.loss .ytick text").first, page.locator("h1")
    ink = heading.evaluate("heading => getComputedStyle(heading).color")
    expect(tick).to_have_css("fill", ink)
    assert (int(ink.removeprefix("rgb(").split(",")[0]) > 128) == dark

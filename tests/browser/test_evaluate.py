import csv

from playwright.sync_api import expect

from seq2seq_core.evaluation.chrf import corpus_chrf
from tests.browser.pages import MARKUP, box, press, traces

PAIRS = [
    ("I like red wine.", "J'aime le vin rouge."),
    ("We will leave tomorrow if the weather is fine.", "Nous partirons demain s'il fait beau."),
    ("=1+1", "=1+1"),
    (f"Type {MARKUP} here.", f"Tape {MARKUP} ici."),
]


def upload(page, path, text):
    path.write_text(text, "utf-8")
    page.get_by_label("My own file").check()
    page.locator("input[type=file]").first.set_input_files(path)
    expect(page.locator(".file-preview")).to_contain_text(path.stem)


def test_an_upload_gives_scores_a_test_curves_and_a_csv_file(visit, load, tmp_path):
    page = visit(tab="evaluate")
    upload(page, tmp_path / "pairs.tsv", "".join(f"{english}\t{french}\n" for english, french in PAIRS))
    press(page, "Evaluate")
    english, french = map(list, zip(*PAIRS, strict=True))
    outputs = [result.text for result in load("transformer").translate(english)]
    row = page.locator(".scores tr", has_text="transformer")
    expect(row.locator("b").first).to_have_text(f"{corpus_chrf(outputs, french):.1f}")
    expect(page.locator(".tests td").first).to_have_text("transformer, beam 5 minus gru, beam 5")
    assert list(traces(page, "overlay")) == ["gru, beam 5", "transformer, beam 5"]
    expect(page.locator(".view img")).to_have_count(0)

    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["transformer, beam 5: output"] for row in rows] == [*outputs[:2], "'=1+1", outputs[3]]


def test_stop_ends_a_long_evaluation_and_a_bad_file_is_explained(visit, tmp_path):
    page = visit(tab="evaluate")
    upload(
        page, tmp_path / "long.tsv", "".join(f"I have {n} cats.\tJ'ai {n} chats.\n" for n in range(20_000))
    )
    press(page, "Evaluate")
    expect(page.locator(".plot.overlay .point").first).to_be_visible()
    press(page, "Stop")
    expect(page.locator(".stopped")).to_be_visible()
    assert page.locator("#evaluate-view progress").first.evaluate("bar => bar.position") < 1

    page = visit(tab="evaluate")
    upload(page, tmp_path / "bad.tsv", "Go.\tVa !\nStay.\t\n")
    press(page, "Evaluate")
    expect(page.locator(".problem")).to_contain_text("bad.tsv, line 2")
    expect(box(page, "My own file")).to_be_checked()

"""How long a visitor waits, measured in Chromium against a server that this script starts on loopback.

    python -m benchmarks.browser [--repeats N]

"Cold" is a first start, with nothing compiled and no curve cached; "warm" is the next. T5's weights are
expected to be downloaded already. Click to paint runs from the key press to the frame that shows the answer,
in an app that opens on `transformer`.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.classroom import EVERYDAY, ITEMS, settle
from tests.browser.harness import TIMEOUT_SECONDS, Server, chromium, serving
from tests.browser.pages import box, open_tab, press

# Resolves with the milliseconds from the next key press or click until new `selector` content is painted.
_STOPWATCH = """(selector) => {
  const visible = () => [...document.querySelectorAll(selector)].find((part) => part.offsetParent);
  const before = visible();
  let started;
  for (const kind of ["keydown", "click"]) {
    addEventListener(kind, (event) => (started ??= event.timeStamp), { once: true, capture: true });
  }
  window.painted = new Promise((resolve) => requestAnimationFrame(function look() {
    if (started && visible() && visible() !== before) setTimeout(() => resolve(performance.now() - started));
    else requestAnimationFrame(look);
  }));
}"""


def show(what: str, seconds: float, target: float | None = None) -> None:
    verdict = "" if target is None else f"target {target:g} s, {'met' if seconds <= target else 'MISSED'}"
    print(f"{what:62} {seconds:7.2f} s   {verdict}", flush=True)


def new_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(1000 * TIMEOUT_SECONDS)
    return page


def until_painted(page: Page, selector: str, act: Callable[[], None]) -> float:
    page.evaluate(_STOPWATCH, selector)
    act()
    return page.evaluate("window.painted") / 1000


def seconds_until(page: Page, selector: str, started: float) -> float:
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
    return time.perf_counter() - started


def start_up(page: Page, server: Server, started: float, kind: str, target: float) -> None:
    page.goto(server.url)
    show(
        f"Start-up, {kind}: the page takes typing", seconds_until(page, ".english textarea", started), target
    )
    translated = seconds_until(page, ".french", started)
    show(f"Start-up, {kind}: the first French, t5-tuned", translated)
    # The visitor's own dot is a point too, so wait for a curve's.
    first = seconds_until(page, ".plot.length .js-line", started) - translated
    show("  then the chart's first points", first, 5)
    show("  and its last", seconds_until(page, ".caption.complete", started) - translated)


def curve(page: Page, server: Server) -> None:
    page.goto(f"{server.url}/?model=transformer")
    page.wait_for_function("document.querySelector('.french')")
    started = time.perf_counter()
    show(
        "Chart, transformer, not cached: first points", seconds_until(page, ".plot.length .js-line", started)
    )
    show("Chart, transformer, not cached: last point", seconds_until(page, ".caption.complete", started), 3)


def first_opening(page: Page, tab: str) -> float:
    return until_painted(page, f"#{tab.lower()}-view .french", lambda: open_tab(page, tab))


def clicks(page: Page, server: Server, repeats: int) -> None:
    page.goto(server.url)
    page.wait_for_selector(".caption.complete")
    for tab in ("Translate", "Compare", "Inspect"):
        answer = f"#{tab.lower()}-view .french"
        if tab != "Translate":
            show(f"{tab}: first opening", first_opening(page, tab), 0.3)
        times = []
        for item in EVERYDAY[3 :: len(EVERYDAY) // repeats][:repeats]:
            settle(server, 1)
            box(page, "Reference").fill(item.references[0])
            box(page, "English").fill(item.source)
            times.append(until_painted(page, answer, lambda: box(page, "English").press("Enter")))
        show(f"{tab}: click to paint, median of {repeats}", statistics.median(times), 0.3)
    show("Models: click to paint", until_painted(page, ".gallery", lambda: open_tab(page, "Models")), 0.3)
    open_tab(page, "Evaluate")
    page.wait_for_selector("#evaluate-view .empty")
    first = until_painted(page, "#evaluate-view .drawn > *", lambda: press(page, "Evaluate"))
    show("Evaluate: click to paint", first, 0.3)
    page.wait_for_selector(".scores")


def upload(page: Page, folder: Path) -> None:
    path = folder / "pairs.tsv"
    path.write_text("".join(f"{item.source}\t{item.references[0]}\n" for item in ITEMS), "utf-8")
    page.get_by_label("My own file").check()
    started = time.perf_counter()
    page.locator("input[type=file]").first.set_input_files(path)
    page.wait_for_selector(".file-preview")
    press(page, "Evaluate")
    page.wait_for_selector("h2:has-text('pairs.tsv')")
    show(
        f"Upload of {len(ITEMS)} pairs, gru and transformer: scores", seconds_until(page, ".scores", started)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=9, help="sentences to time in each tab")
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as cache, chromium() as browser:
        for kind, target in (("cold", 20), ("warm", 8)):
            page, started = new_page(browser), time.perf_counter()
            with serving(SEQ2SEQ_CACHE=cache) as server:
                start_up(page, server, started, kind, target)
                settle(server)
                if kind == "cold":
                    curve(page, server)
                else:
                    show("Inspect: first opening, t5-tuned", first_opening(page, "Inspect"))
                page.close()
        with serving("--model", "transformer", SEQ2SEQ_CACHE=cache) as server:
            settle(server)
            page = new_page(browser)
            clicks(page, server, repeats)
            upload(page, Path(cache))


if __name__ == "__main__":
    main()

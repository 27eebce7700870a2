"""A whole class at once, against a server that this script starts on loopback.

    python -m benchmarks.classroom [--quick]

Visitors send the page's own events over plain HTTP. They run on the same cores as the server, so the
figures are a little worse than a real class would see. The exit status is 1 if a target is missed.
"""

import argparse
import html
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import psutil

from seq2seq_core.data.corpora import load_test_set
from seq2seq_core.data.pairs import UPLOAD_LIMITS
from tests.browser.harness import Server, Visitor, asks_again, serving

T = TypeVar("T")

CLASS, T5_CLASS, EVERY_SECONDS = 100, 30, 10
ITEMS = load_test_set("builtin")
EVERYDAY = [item for item in ITEMS if 4 <= len(item.source.split()) <= 16]


@dataclass(frozen=True)
class Row:
    load: str
    figure: str
    target: str
    met: bool


def together(count: int, act: Callable[[int], T]) -> list[T]:
    barrier = threading.Barrier(count)

    def start(number: int) -> T:
        barrier.wait()
        return act(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(start, range(count)))


def translate(visitor: Visitor, model: str, number: int) -> float:
    """Seconds until the answer. It must be to this visitor's sentence, which the view's dot names."""
    item, started = EVERYDAY[number % len(EVERYDAY)], time.perf_counter()
    settings = {"text": item.source, "reference": item.references[0], "model": model, "beam_size": 5}
    while again := asks_again(view := visitor.view("translate", **settings)):
        time.sleep(again)
    if 'class="french' not in view or item.source not in html.unescape(view).replace("\\u0027", "'"):
        raise RuntimeError(f"The answer to {item.source!r} was {view[:300]}")
    return time.perf_counter() - started


def look_at_chart(visitor: Visitor, curve: str) -> float | None:
    return asks_again(visitor.view("chart", curves=curve, current=curve, set="builtin", unit="words"))


def settle(server: Server, seconds: int = 3) -> None:
    """Wait for the warm-up, as a teacher does who starts the app before the lesson."""
    process, quiet = psutil.Process(server.process.pid), 0
    while quiet < seconds:
        quiet = quiet + 1 if process.cpu_percent(1) < 25 else 0


def opening(server: Server) -> Row:
    files = re.findall(r'"\.?(/assets/[^"]+)"', server.send("GET", "/")[1].decode()) + ["/ui/plotly.min.js"]

    def visit(number: int) -> float:
        visitor, started = Visitor(server), time.perf_counter()
        for path in ("/", *files):
            server.send("GET", path, headers={"accept-encoding": "gzip, br"})
        translate(visitor, "transformer", 0)
        while again := look_at_chart(visitor, "transformer:5"):
            time.sleep(again)
        return time.perf_counter() - started

    last = max(together(CLASS, visit))
    times = server.log.count("with transformer, beam 5")
    figure = f"computed {times} time(s); everyone had it after {last:.1f} s"
    return Row(f"{CLASS} open the page together", figure, "each curve computed once", times == 1)


def burst(server: Server, model: str, count: int, target: float) -> Row:
    last = max(together(count, lambda number: translate(Visitor(server), model, number)))
    return Row(f"{count} press Translate, {model}", f"last {last:.2f} s", f"{target} s", last <= target)


def lesson(server: Server, seconds: float, beam_size: int) -> tuple[float, str]:
    """The 95th percentile of waits, while each visitor's chart fills in with a curve that is not cached."""

    def attend(number: int) -> list[float]:
        visitor, waits, start = Visitor(server), [], time.monotonic()
        due = start + EVERY_SECONDS * number / CLASS
        look: float | None = due
        while due < start + seconds:
            time.sleep(max(0.0, min(due, look or due) - time.monotonic()))
            if look is not None and look < due:
                again = look_at_chart(visitor, f"transformer:{beam_size}")
                look = None if again is None else time.monotonic() + again
            else:
                waits.append(translate(visitor, "transformer", number + CLASS * len(waits)))
                due += EVERY_SECONDS
        return waits

    waits = np.concatenate(together(CLASS, attend))
    median, slow = np.percentile(waits, [50, 95]) * 1000
    return float(slow), f"{len(waits)} answers, no error; median {median:.0f} ms, 95% {slow:.0f} ms"


def steady(server: Server, seconds: float) -> Iterator[Row]:
    def gigabytes() -> float:
        return psutil.Process(server.process.pid).memory_info().rss / 1e9

    with ThreadPoolExecutor(1) as thread:
        running, memory = thread.submit(lesson, server, seconds, 4), []
        while not running.done():
            memory.append(gigabytes())
            time.sleep(1)
    slow, figure = running.result()
    yield Row(f"{CLASS} every {EVERY_SECONDS} s for {seconds:.0f} s", figure, "95% 500 ms", slow <= 500)
    middle, end = memory[len(memory) // 2], memory[-1]
    figure = f"{middle:.2f} GB halfway, {end:.2f} GB at the end, {max(memory):.2f} GB at most"
    yield Row("  the server's memory", figure, "level, under 3 GB", max(memory) < 3 and end < 1.05 * middle)


def with_upload(server: Server, seconds: float) -> Row:
    numbers = range(UPLOAD_LIMITS.rows)
    pairs = ((n // len(ITEMS) + 1, ITEMS[n % len(ITEMS)]) for n in numbers)
    rows = (f"Day {day}: {item.source}\tJour {day} : {item.references[0]}\n" for day, item in pairs)
    visitor = Visitor(server)
    files = visitor.upload("large.tsv", "".join(rows).encode())
    settings = {"set": "upload", "count": 2, "model1": "transformer", "model2": "gru"}
    with ThreadPoolExecutor(1) as thread:
        evaluating = thread.submit(visitor.view, "evaluate", files, **settings)
        try:
            slow, figure = lesson(server, seconds, 3)
        finally:
            visitor.stop()
        if 'class="notice warning' in (view := evaluating.result()):
            raise RuntimeError(f"The upload was not evaluated: {view[:300]}")
    return Row(f"  while one evaluates {len(numbers):,} rows", figure, "95% 1,000 ms", slow <= 1000)


def measure(server: Server, quick: bool) -> Iterator[Row]:
    settle(server)
    yield opening(server)
    yield burst(server, "transformer", CLASS, 5)
    yield burst(server, "t5-tuned", T5_CLASS, 6)
    yield from steady(server, 20 if quick else 300)
    yield with_upload(server, 20 if quick else 60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="20 s of steady load in place of 5 minutes")
    quick, met = parser.parse_args().quick, True
    with tempfile.TemporaryDirectory() as cache, serving(SEQ2SEQ_CACHE=cache) as server:
        for row in measure(server, quick):
            print(
                f"{row.load:38} {row.figure:62} {row.target:25} {'met' if row.met else 'MISSED'}", flush=True
            )
            met &= row.met
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

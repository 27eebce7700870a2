"""Time the command line, Python and HTTP, each on a usual input and on one ten times its size.

python -m benchmarks.interfaces

The sentences are Tatoeba's. A command is timed from start to exit, after a run that fills the cache of
compiled programs.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path

from seq2seq_core import Translator, limits
from seq2seq_core.data.corpora import load_corpus
from seq2seq_core.data.pairs import read_pairs
from seq2seq_core.data.split import Item, group
from tests.browser.harness import serving

MODEL = "transformer"


def show(what: str, seconds: float, more: str = "") -> None:
    print(f"{what:58} {seconds:8.3f} s   {more}", flush=True)


def command(*arguments: str | Path, lines: Sequence[str] = ()) -> tuple[float, str]:
    """Its time, and its peak memory."""
    with tempfile.TemporaryFile() as stdin:
        stdin.write("".join(f"{line}\n" for line in lines).encode())
        stdin.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "seq2seq_core", *arguments], stdin=stdin, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed.")
    return time.perf_counter() - started, f"{usage.ru_maxrss / 1e3:,.0f} MB"


def median(work: Callable[[], object], repeats: int = 3) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=repeats + 1)[1:])


def spread(items: Sequence[Item], count: int) -> Sequence[Item]:
    return items[:: len(items) // count][:count]  # the corpus is sorted by length


def paragraphs(items: Sequence[Item], characters: int) -> str:
    text = " ".join(item.source for item in spread(items, characters // 25)[::-1])
    return text[:characters].rpartition(". ")[0] + "."


def write_pairs(path: Path, items: Sequence[Item]) -> Path:
    path.write_text("".join(f"{item.source}\t{item.references[0]}\n" for item in items), "utf-8")
    return path


def time_commands(items: Sequence[Item], folder: Path) -> None:
    for model in (MODEL, "t5-tuned"):
        runs = [command("translate", "I'm home.", "--model", model) for _ in range(4)]
        show(f"seq2seq translate, one sentence, {model}", *sorted(runs[1:])[1])

    def pipe(count: int) -> tuple[float, str]:
        return command("translate", "--model", MODEL, lines=[item.source for item in spread(items, count)])

    pipe(1_000)
    for count in (1_000, 10_000):
        show(f"seq2seq translate, a pipe of {count:,} lines", *pipe(count))
    for count in (400, 4_000):
        path = write_pairs(folder / "pairs.tsv", spread(items, count))
        show(f"seq2seq evaluate, {count:,} pairs", *command("evaluate", "--model", MODEL, "--pairs", path))


def time_python(items: Sequence[Item], folder: Path) -> None:
    translate = Translator.load(MODEL).translate
    clause = "my brother came home yesterday and he told us that he wanted to learn to play the piano"
    for times in (1, 10):
        sentence = " and ".join([clause] * times) + "."
        show(f"Python, a sentence of {len(sentence.split())} words", median(lambda s=sentence: translate(s)))
    for size in (3, limits.BEAM_SIZE):
        show(f"Python, the shorter one at beam {size}", median(lambda k=size: translate(clause, k)))
    for characters in (limits.TEXT_CHARACTERS // 10, limits.TEXT_CHARACTERS):
        text = paragraphs(items, characters)
        show(f"Python, a text of {characters:,} characters", median(lambda t=text: translate(t), 1))
    for count in (2_000, 20_000):
        path = write_pairs(folder / "pairs.tsv", spread(items, count))
        show(f"Python, reading a file of {count:,} pairs", median(lambda p=path: read_pairs(p)))


def time_http(items: Sequence[Item]) -> None:
    with serving("--model", MODEL) as server:

        def call(text: str) -> None:
            _, reply = server.send(
                "POST", "/gradio_api/call/translate", json.dumps({"data": [text, MODEL, 5, ""]})
            )
            _, events = server.send("GET", f"/gradio_api/call/translate/{json.loads(reply)['event_id']}")
            if b"event: complete" not in events:
                raise RuntimeError(events[:300])

        show("HTTP, one sentence", median(lambda: call("I'm home."), 21))
        for characters in (limits.TEXT_CHARACTERS // 10, limits.TEXT_CHARACTERS):
            text = paragraphs(items, characters)
            show(f"HTTP, a text of {characters:,} characters", median(lambda t=text: call(t), 1))


def main() -> None:
    items = group(load_corpus("tatoeba").pairs)
    with tempfile.TemporaryDirectory() as folder:
        time_commands(items, Path(folder))
        time_python(items, Path(folder))
    time_http(items)


if __name__ == "__main__":
    main()

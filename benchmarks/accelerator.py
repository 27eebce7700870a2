"""On a machine with a GPU: does it translate the built-in set as the CPU does, and how fast?

python -m benchmarks.accelerator [MODEL]...
"""

import multiprocessing
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass


@dataclass(frozen=True)
class Measured:
    device: str
    texts: list[str]
    scores: list[float]
    one_ms: float
    per_second: float


def measure(model: str, platforms: str) -> Measured:
    os.environ["JAX_PLATFORMS"] = platforms  # read when JAX is first imported, hence a process each
    from seq2seq_core import Translator
    from seq2seq_core.data.corpora import load_test_set
    from seq2seq_core.runtime import device_name

    translator, sources = Translator.load(model), [item.source for item in load_test_set("builtin")]
    for _ in ("compile", "time"):
        start = time.perf_counter()
        results = translator.translate(sources)
        whole, singles = time.perf_counter() - start, []
        for source in sources[50:150:4]:  # 5 to 12 words
            start = time.perf_counter()
            translator.translate(source)
            singles.append(time.perf_counter() - start)
    texts, scores = [result.text for result in results], [result.score for result in results]
    return Measured(device_name(), texts, scores, statistics.median(singles) * 1e3, len(sources) / whole)


def main() -> None:
    for model in sys.argv[1:] or ["transformer", "t5-tuned"]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            cpu, other = pool.map(measure, [model] * 2, ["cpu", ""])
        gaps = [
            abs(a - b)
            for a, b, x, y in zip(cpu.scores, other.scores, cpu.texts, other.texts, strict=True)
            if x == y
        ]
        print(f"{model}: {len(gaps)} of {len(cpu.texts)} outputs the same, scores within {max(gaps):.1e}")
        for run in (cpu, other):
            print(f"  {run.device}: {run.one_ms:.1f} ms for one sentence, {run.per_second:.0f} a second")


if __name__ == "__main__":
    main()

"""The product against its peers, in turn, with the same weights, sentences and search settings.

Prints a table and writes build/bench.json. Every contender runs in a process of its own, a peer once for each
of its thread settings, and its best counts.
"""

import json
import multiprocessing
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import decoders, machine, to_ctranslate2, trainers
from seq2seq_core import Beam, Translator
from seq2seq_core.data.batches import Batch
from seq2seq_core.data.corpora import load_test_set
from seq2seq_core.data.split import Item
from seq2seq_core.decoding.engine import CORES
from seq2seq_core.evaluation.chrf import corpus_chrf
from seq2seq_core.training.dataset import Dataset, Lines
from seq2seq_core.training.recipe import load_recipe

BUILD = Path("build")
THREADS = sorted({1, CORES})
TARGETS = {
    "single_vs_ctranslate2": 1.2,
    "batch_vs_ctranslate2": 1.0,
    "t5_vs_transformers": 2,
    "vs_book": 50,
    "train_vs_pytorch": 1.2,
}


@dataclass(frozen=True)
class Timing:
    seconds: float  # for one sentence or one step
    quality: float  # corpus chrF, or the training loss
    peak_mb: float


@dataclass(frozen=True)
class Row:
    key: str
    work: str
    peer_name: str
    ours: Timing
    peer: Timing
    share: str  # of what the machine can do

    @property
    def ratio(self) -> float:
        return self.peer.seconds / self.ours.seconds


def timed(function: Callable[[Any], Any], inputs: Sequence[Any]) -> tuple[list[float], list[Any]]:
    seconds, results = [], []
    for value in inputs:
        start = time.perf_counter()
        results.append(function(value))
        seconds.append(time.perf_counter() - start)
    return seconds, results


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def one_at_a_time(make: Callable[[], decoders.Translate], items: Sequence[Item]) -> Timing:
    translate, inputs = make(), [[item.source] for item in items]
    timed(translate, inputs[::4])  # warm up
    seconds, outputs = timed(translate, inputs)
    chrf = corpus_chrf([output for [output] in outputs], [item.references for item in items])
    return Timing(statistics.median(seconds), chrf or 0, peak_mb())


def in_batches(make: Callable[[], decoders.Translate], items: Sequence[Item]) -> Timing:
    """The faster of two passes, so the first one's compiling or warming up does not count."""
    seconds, outputs = timed(make(), [[item.source for item in items]] * 2)
    return Timing(
        min(seconds) / len(items),
        corpus_chrf(outputs[0], [item.references for item in items]) or 0,
        peak_mb(),
    )


def training(make: Callable[[], trainers.Step], batches: Sequence[Batch]) -> Timing:
    step = make()
    _, losses = timed(step, batches)
    return Timing(statistics.fmean(timed(step, batches)[0]), statistics.fmean(losses), peak_mb())


def apart(function: Callable[..., Any], *args: Any) -> Any:
    # A fresh server forks the process, or it would inherit this one's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *args).result()


def best(
    measure: Callable[..., Timing], makers: Sequence[Callable[[], Any]], inputs: Sequence[Any]
) -> Timing:
    return min((apart(measure, make, inputs) for make in makers), key=lambda timing: timing.seconds)


def ctranslate2_settings(model: str, beam: int, precision: str, *, batched: bool) -> list[Callable[[], Any]]:
    make = partial(decoders.ctranslate2, model, beam, BUILD / "ctranslate2" / model, precision)
    if batched:
        return [partial(make, CORES, 1, 16), partial(make, CORES, 1, 64), partial(make, 1, CORES, 64)]
    return [partial(make, 1, threads, 0) for threads in THREADS]


def measure_rows(limits: machine.Limits) -> Iterator[Row]:
    test = load_test_set("tatoeba")

    def sample(count: int) -> list[Item]:
        return test[:: len(test) // count][:count]  # the corpus is sorted by length

    def decoding(
        model: str,
        beam: int,
        items: Sequence[Item],
        peers: dict[str, tuple[str, list[Any]]],
        *,
        batched: bool = False,
    ) -> Iterator[Row]:
        measure = in_batches if batched else one_at_a_time
        ours = apart(measure, partial(decoders.ours, model, beam), items)
        work = (
            f"{model}, {Beam(beam)}, {len(items):,} sentences {'in batches' if batched else 'one at a time'}"
        )
        share = machine.decoding_share(model, beam, items, ours.seconds, limits, batched=batched)
        for key, (name, makers) in peers.items():
            yield Row(key, work, name, ours, best(measure, makers, items), share)

    for model in ("transformer", "t5-tuned"):
        to_ctranslate2.export(Translator.load(model), BUILD / "ctranslate2" / model)
    for prefix, model, beam, singles, many in (
        ("", "transformer", 5, sample(400), test),
        ("greedy_", "transformer", 1, sample(400), test),
        ("t5_tuned_", "t5-tuned", 5, sample(40), sample(200)),
    ):
        for mode, items, batched in (("single", singles, False), ("batch", many, True)):
            peers = {
                f"{prefix}{mode}_vs_ctranslate2{suffix}": (
                    f"CTranslate2 {precision}",
                    ctranslate2_settings(model, beam, precision, batched=batched),
                )
                for suffix, precision in (("", "float32"), ("_int8", "int8"))
            }
            yield from decoding(model, beam, items, peers, batched=batched)

    generate = [partial(decoders.transformers, "t5-small", 5, threads) for threads in THREADS]
    yield from decoding("t5-small", 5, sample(40), {"t5_vs_transformers": ("Transformers", generate)})
    yield from decoding(
        "gru", 5, sample(20), {"vs_book": ("The textbook's way", [partial(decoders.textbook, "gru", 5)])}
    )

    recipe = load_recipe("transformer")
    batches = Dataset(recipe, Lines.of(recipe), Translator.load("transformer").tokenizer).for_pass(0)[:6]
    for key, precision in (("train_vs_pytorch", "float32"), ("train_bfloat16_vs_pytorch", "bfloat16")):
        ours = apart(training, partial(trainers.ours, precision), batches)
        peer = best(training, [partial(trainers.pytorch, precision, threads) for threads in THREADS], batches)
        work = f"transformer, a {precision} step of {recipe.batch_tokens:,} tokens"
        yield Row(key, work, "PyTorch", ours, peer, machine.training_share(batches, ours.seconds, limits))


def main() -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"  # as for the peers
    limits = apart(machine.measure)
    print(f"{CORES} cores: {limits.flops / 1e9:.0f} GFLOP/s, {limits.bytes_a_second / 1e9:.0f} GB/s")
    print("Each pair of figures is ours / the peer's. Quality is chrF, or the loss in training.\n")
    print(
        "| Work | Peer | Milliseconds each | Ratio | Target | Quality | Peak MB | Our share of the machine |"
    )
    print("|---" * 8 + "|")
    rows = []
    for row in measure_rows(limits):
        rows.append(row)
        ours, peer = row.ours, row.peer
        print(
            f"| {row.work} | {row.peer_name} | {ours.seconds * 1e3:,.2f} / {peer.seconds * 1e3:,.2f} "
            f"| {row.ratio:.2f} | {TARGETS.get(row.key, '')} | {ours.quality:.2f} / {peer.quality:.2f} "
            f"| {ours.peak_mb:,.0f} / {peer.peak_mb:,.0f} | {row.share} |",
            flush=True,
        )
    report = {
        "ratios": {row.key: row.ratio for row in rows},
        "machine": asdict(limits),
        "rows": list(map(asdict, rows)),
    }
    (BUILD / "bench.json").write_text(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()

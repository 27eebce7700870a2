"""The product against its peers, in turn, with the same weights, sentences and search settings.

Prints a table and writes build/bench.json. A peer runs in each of its thread settings, and its best counts.
"""

import json
import os
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks import decoders, machine, to_ctranslate2, trainers
from benchmarks.race import Lap, Maker, process, race
from seq2seq_core import Beam, Translator
from seq2seq_core.data.corpora import load_test_set
from seq2seq_core.data.split import Item
from seq2seq_core.decoding.cores import CORES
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


def ctranslate2_settings(model: str, beam: int, precision: str, *, batched: bool) -> list[Maker]:
    make = partial(decoders.ctranslate2, model, beam, BUILD / "ctranslate2" / model, precision)
    if batched:
        return [partial(make, CORES, 1, 16), partial(make, CORES, 1, 64), partial(make, 1, CORES, 64)]
    return [partial(make, 1, threads, 0) for threads in THREADS]


def decoding(
    model: str,
    beam: int,
    items: Sequence[Item],
    peers: dict[str, tuple[str, list[Maker]]],
    limits: machine.Limits,
    *,
    batched: bool = False,
    rounds: int = 2,
) -> Iterator[Row]:
    """`peers` gives each ratio's key, with its peer's name and settings."""
    sources = [item.source for item in items]
    inputs = [sources] if batched else [[source] for source in sources]
    warm_up = [sources[::4] if len(sources) > 1_000 else sources[::2]] if batched else inputs[::-8]
    teams = [[partial(decoders.ours, model, beam)], *(makers for _, makers in peers.values())]

    def timing(lap: Lap) -> Timing:
        chrf = corpus_chrf(list(chain(*lap.outputs)), [item.references for item in items])
        return Timing(lap.seconds / len(inputs[0]), chrf or 0, lap.peak_mb)

    ours, *theirs = map(timing, race(teams, warm_up, inputs, rounds=rounds))
    work = f"{model}, {Beam(beam)}, {len(items):,} sentences {'in batches' if batched else 'one at a time'}"
    share = machine.decoding_share(model, beam, items, ours.seconds, limits, batched=batched)
    for (key, (name, _)), peer in zip(peers.items(), theirs, strict=True):
        yield Row(key, work, name, ours, peer, share)


def training(limits: machine.Limits) -> Iterator[Row]:
    recipe = load_recipe("transformer")
    batches = Dataset(recipe, Lines.of(recipe), Translator.load("transformer").tokenizer).for_pass(0)[:4]
    for key, precision in (("train_vs_pytorch", "float32"), ("train_bfloat16_vs_pytorch", "bfloat16")):
        teams = (
            [partial(trainers.ours, precision)],
            [partial(trainers.pytorch, precision, n) for n in THREADS],
        )
        laps = race(teams, batches, batches, middle=statistics.fmean)
        ours, peer = (Timing(lap.seconds, statistics.fmean(lap.outputs), lap.peak_mb) for lap in laps)
        work = f"transformer, a {precision} step of {recipe.batch_tokens:,} tokens"
        yield Row(key, work, "PyTorch", ours, peer, machine.training_share(batches, ours.seconds, limits))


def measure_rows(limits: machine.Limits) -> Iterator[Row]:
    test = load_test_set("tatoeba")

    def sample(count: int) -> list[Item]:
        return test[:: len(test) // count][:count]  # the corpus is sorted by length

    for model in ("transformer", "t5-tuned"):
        to_ctranslate2.export(Translator.load(model), BUILD / "ctranslate2" / model)
    for prefix, model, beam, singles, many, rounds in (
        ("", "transformer", 5, sample(400), test, 3),
        ("greedy_", "transformer", 1, sample(400), test, 2),
        ("t5_tuned_", "t5-tuned", 5, sample(24), sample(120), 2),
    ):
        for mode, items, batched in (("single", singles, False), ("batch", many, True)):
            peers = {
                f"{prefix}{mode}_vs_ctranslate2{suffix}": (
                    f"CTranslate2 {precision}",
                    ctranslate2_settings(model, beam, precision, batched=batched),
                )
                for suffix, precision in (("", "float32"), ("_int8", "int8"))
            }
            yield from decoding(model, beam, items, peers, limits, batched=batched, rounds=rounds)

    generate: list[Maker] = [partial(decoders.transformers, "t5-small", 5, threads) for threads in THREADS]
    yield from decoding("t5-small", 5, sample(24), {"t5_vs_transformers": ("Transformers", generate)}, limits)
    book: list[Maker] = [partial(decoders.textbook, "gru", 5)]
    yield from decoding("gru", 5, sample(12), {"vs_book": ("The textbook's way", book)}, limits)
    yield from training(limits)


def main() -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"  # as for the peers
    with process() as apart:
        limits = apart.submit(machine.measure).result()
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

"""The `seq2seq` command. Each command imports what it needs, so that none waits for another's libraries."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seq2seq_core.decoding.methods import Beam, Method, Sampling
from seq2seq_core.errors import UserError

if TYPE_CHECKING:
    from seq2seq_core.results import Translation

app = typer.Typer(help="English-to-French neural translation that shows its working.", add_completion=False)

MODEL_HELP = (
    "t5-tuned (the default), transformer, gru-attention, ssm, gru, t5-small, t5-base, "
    "a checkpoint folder, or USER/REPO."
)
Model = Annotated[str | None, typer.Option(help=MODEL_HELP)]
BeamSize = Annotated[int, typer.Option("--beam", help="Beam size; 1 is greedy.")]
Alpha = Annotated[float, typer.Option(help="Hypotheses rank by log P / length^alpha.")]
Sample = Annotated[bool, typer.Option("--sample", help="Draw each token at random.")]
Mbr = Annotated[int | None, typer.Option(help="Draw this many samples, and keep the most typical by chrF.")]
Temperature = Annotated[float, typer.Option(help="For sampling: lower is safer.")]
TopK = Annotated[int, typer.Option(help="For sampling: only this many of the likeliest tokens; 0 for all.")]
TopP = Annotated[float, typer.Option(help="For sampling: only the likeliest tokens, up to this probability.")]
Seed = Annotated[int, typer.Option(help="For sampling.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _method(beam: Beam, sample: bool, mbr: int | None, sampling: Sampling) -> Method:
    """Options that would have no effect are a mistake, and are not ignored."""
    if not sample and mbr is None:
        if sampling != Sampling(alpha=beam.alpha):
            raise UserError("--temperature, --top-k, --top-p and --seed need --sample or --mbr.")
        return beam
    if beam.size != Beam.size:
        raise UserError("--beam does not go with --sample or --mbr.")
    return sampling if mbr is None else replace(sampling, samples=mbr)


@app.command()
def serve(
    model: Annotated[str | None, typer.Option(help=f"The model to open on: {MODEL_HELP}")] = None,
    host: Annotated[str | None, typer.Option(help="127.0.0.1 by default; 0.0.0.0 lets a class in.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The first free one from 7860 by default.")
    ] = None,
) -> None:
    """Start the app."""
    from seq2seq_core.ui import serve as serve_app

    serve_app(model, host, port)


@app.command()
def translate(
    text: Annotated[str | None, typer.Argument(help="Without it, each line of standard input.")] = None,
    model: Model = None,
    beam: BeamSize = Beam.size,
    alpha: Alpha = Beam.alpha,
    sample: Sample = False,
    mbr: Mbr = None,
    temperature: Temperature = Sampling.temperature,
    top_k: TopK = Sampling.top_k,
    top_p: TopP = Sampling.top_p,
    seed: Seed = Sampling.seed,
    prefix: Annotated[str, typer.Option(help="Force the French to start with this.")] = "",
    as_json: Json = False,
) -> None:
    """Translate English into French."""
    method = _method(Beam(beam, alpha), sample, mbr, Sampling(temperature, top_k, top_p, seed, alpha=alpha))
    from seq2seq_core.pipe import translate_lines
    from seq2seq_core.translator import Translator

    translator = Translator.load(model)

    def show(result: "Translation", where: str = "") -> None:
        print(json.dumps(result.to_json(), ensure_ascii=False) if as_json else result.text, flush=True)
        for warning in result.warnings:
            print(f"Warning: {where}{warning}", file=sys.stderr)

    if text is not None:
        return show(translator.translate(text, method=method, prefix=prefix))
    refused = False
    # A reader of our own, since Python aborts at exit if a thread is still waiting on sys.stdin's.
    stdin = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)
    for number, result in enumerate(translate_lines(translator, stdin, method, prefix), 1):
        if isinstance(result, UserError):
            # The other lines are still translated, and the output stays in step with the input.
            print(json.dumps({"error": str(result)}, ensure_ascii=False) if as_json else "", flush=True)
            print(f"Error: line {number}: {result}", file=sys.stderr)
            refused = True
        else:
            show(result, f"line {number}: ")
    raise typer.Exit(2 if refused else 0)


@app.command()
def evaluate(
    french: Annotated[
        Path | None, typer.Argument(help="After --pairs FILE: the French, line by line.", metavar="[FILE]")
    ] = None,
    model: Model = None,
    beam: BeamSize = Beam.size,
    alpha: Alpha = Beam.alpha,
    sample: Sample = False,
    mbr: Mbr = None,
    temperature: Temperature = Sampling.temperature,
    top_k: TopK = Sampling.top_k,
    top_p: TopP = Sampling.top_p,
    seed: Seed = Sampling.seed,
    test_set: Annotated[str | None, typer.Option("--set", help="builtin (the default) or tatoeba.")] = None,
    pairs: Annotated[
        Path | None, typer.Option(help="Your own file of pairs, or two line-aligned files.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Write the length chart to this file.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write every sentence's result to this file.")] = None,
    as_json: Json = False,
) -> None:
    """Score a model on a test set: chrF, BLEU, and chrF by length."""
    method = _method(Beam(beam, alpha), sample, mbr, Sampling(temperature, top_k, top_p, seed, alpha=alpha))
    if (pairs and test_set) or (french and not pairs):
        raise UserError("Give either --set NAME or --pairs FILE [FILE].")
    for output in filter(None, (html, csv)):
        if (
            output.is_dir()
            or not output.parent.is_dir()
            or output.resolve() in {p.resolve() for p in (pairs, french) if p}
        ):
            raise UserError(f"Cannot write {output}: choose a new file in a folder that exists.")
    from rich.console import Console
    from rich.progress import track

    from seq2seq_core.data.corpora import load_test_set
    from seq2seq_core.data.pairs import read_pairs
    from seq2seq_core.data.split import group
    from seq2seq_core.evaluation import export, report
    from seq2seq_core.translator import Translator

    items = group(read_pairs(pairs, french)) if pairs else load_test_set(test_set or "builtin")
    translator, console = Translator.load(model), Console(stderr=True)
    stream = translator.stream([item.source for item in items], method)
    progress = track(
        stream, "Translating", len(items), console=console, transient=True, disable=not console.is_terminal
    )
    found = {index: report.score(items[index], result.text) for index, result in progress}
    scored, name = [found[index] for index in range(len(items))], f"{translator.name}, {method}"
    summary = report.summarize(scored)
    print(
        json.dumps({"model": translator.name, "decoding": str(method)} | summary.to_json())
        if as_json
        else export.as_text(name, summary)
    )
    if csv:
        export.write_csv(csv, {name: scored})
    if html:
        from seq2seq_core.ui.charts import write_length_chart

        write_length_chart(html, translator.name, method, summary.by_length)


@app.command()
def train(
    recipe: Annotated[
        str, typer.Argument(help="book, gru, ssm, gru-attention, transformer, t5-tuned or a TOML file.")
    ],
    out: Annotated[Path, typer.Option(help="The run's folder. A run that is there already is resumed.")],
    corpus: Annotated[
        list[str] | None,
        typer.Option(help="A file of pairs or a corpus's name, in place of the recipe's. Repeatable."),
    ] = None,
    coordinator: Annotated[str | None, typer.Option(help="For several hosts: HOST:PORT of host 0.")] = None,
    hosts: Annotated[int, typer.Option(min=1, help="For several hosts: how many.")] = 1,
    host_index: Annotated[int, typer.Option(min=0, help="For several hosts: this one's number.")] = 0,
) -> None:
    """Train a model."""
    if (hosts > 1) != bool(coordinator) or host_index >= hosts:
        raise UserError("Several hosts need --coordinator, --hosts above 1, and a --host-index below that.")
    import jax

    if coordinator:
        jax.distributed.initialize(coordinator, hosts, host_index, coordinator_bind_address=coordinator)
    from seq2seq_core.training.run import train as run

    run(recipe, out, corpus or ())
    print(out)


@app.command()
def push(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A checkpoint folder.")],
    repo: Annotated[str, typer.Argument(metavar="USER/REPO")],
    private: Annotated[
        bool, typer.Option("--private", help="Create the repository as a private one.")
    ] = False,
) -> None:
    """Publish a checkpoint and its model card on the Hugging Face Hub."""
    from seq2seq_core import hub

    print(hub.push(folder, repo, private=private))


@app.command()
def deploy(
    space: Annotated[str, typer.Argument(metavar="USER/SPACE")],
    hardware: Annotated[
        str | None, typer.Option(help="Such as t4-small. By default a new Space gets cpu-basic.")
    ] = None,
    dry_run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only stage the Space's files here.")
    ] = None,
    sleep_minutes: Annotated[
        int, typer.Option(min=1, help="Paid hardware sleeps after this long unused.")
    ] = 15,
    yes: Annotated[bool, typer.Option("--yes", help="Start billed hardware without asking.")] = False,
) -> None:
    """Put the app on a Hugging Face Space."""
    from seq2seq_core import hub

    print(hub.deploy(space, hardware, dry_run=dry_run, sleep_minutes=sleep_minutes, yes=yes))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="seq2seq", standalone_mode=False)
    except (UserError, typer.TyperException) as error:
        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print(f"Error: {' '.join(message.split())}", file=sys.stderr)
        status = 2
    except typer.Abort:
        status = 130
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    sys.exit(status)

"""The training loop: passes over the data, validation after each, and state saved as it goes."""

import os
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import nnx
from rich import progress
from rich.console import Console

from seq2seq_core import catalog, checkpoint
from seq2seq_core.data.corpora import load_corpus
from seq2seq_core.data.seen import Seen
from seq2seq_core.data.split import Item, group
from seq2seq_core.errors import UserError
from seq2seq_core.evaluation.chrf import corpus_chrf
from seq2seq_core.models.adapters import AdapterConfig
from seq2seq_core.runtime import cache_compilations, device_name
from seq2seq_core.storage import write_atomically
from seq2seq_core.text.tokenizer import T5_MISSING, Tokenizer
from seq2seq_core.training import folder as run_folder
from seq2seq_core.training.card import write_card
from seq2seq_core.training.dataset import Dataset, Lines, train_tokenizer
from seq2seq_core.training.folder import Position, Record
from seq2seq_core.training.recipe import Recipe, editions
from seq2seq_core.training.step import Learner, Loss, learning_rate
from seq2seq_core.translator import Translator

OWN_CORPUS_PASSES = 4
SAVE_EVERY_SECONDS = 60
CHECK_EVERY_STEPS = 10  # reading a loss waits for the device, so not after every step


def train(recipe: Recipe | str, out: str | os.PathLike[str], corpora: Sequence[str] = ()) -> list[Record]:
    """Train into the folder `out`, or resume the run that it holds. `corpora` replace the recipe's own."""
    choices = [_on_corpora(r, corpora) for r in (editions(recipe) if isinstance(recipe, str) else [recipe])]
    recipe = next((choice for choice in choices if run_folder.follows(Path(out), choice)), choices[0])
    cache_compilations()
    settings = asdict(checkpoint.Config(recipe.architecture, recipe.model).settings())
    lines = Lines.of(recipe)
    config = describe(recipe, settings, lines)
    with run_folder.claim(Path(out)) if jax.process_index() == 0 else nullcontext():
        run_folder.check_same_run(Path(out), config)
        return Run(recipe, lines, config, Path(out)).finish()


def _on_corpora(recipe: Recipe, corpora: Sequence[str]) -> Recipe:
    if not corpora:
        return recipe
    recipe = replace(recipe, corpora=dict.fromkeys(map(str, corpora), 1), also_validate_on=None)
    if recipe.pass_share < 1:  # a sample suits the recipe's large corpus, and would waste a user's own
        recipe = replace(recipe, pass_share=1.0, passes=max(recipe.passes, OWN_CORPUS_PASSES))
    return recipe


def describe(recipe: Recipe, settings: dict[str, Any], lines: Lines) -> checkpoint.Config:
    """The config of the checkpoint that this run will make."""
    # A letter that the corpus lacks could not be learnt.
    written = set().union(*(pair.french for pair in lines.training))
    adapters = AdapterConfig(recipe.adapter_rank, "".join(c for c in T5_MISSING if c in written))
    # Checkpoints get published, so they name corpora and not the user's folders.
    public = replace(recipe, also_validate_on=recipe.also_validate_on and Path(recipe.also_validate_on).name)
    names = {record.name: n for record, n in zip(lines.records, recipe.corpora.values(), strict=True)}
    return checkpoint.Config(
        architecture=recipe.architecture,
        model=settings,
        text=recipe.text,
        adapters=adapters if recipe.adapter_rank else None,
        longest_source=None if recipe.adapter_rank else recipe.buckets[-1],
        recipe=asdict(public) | {"corpora": names},
        corpora=lines.records,
    )


class Run:
    def __init__(self, recipe: Recipe, lines: Lines, config: checkpoint.Config, out: Path) -> None:
        self.recipe, self.config, self.out = recipe, config, out
        self.writes = jax.process_index() == 0  # every host computes the same, and one writes it down
        self.console = Console(
            stderr=True, quiet=not self.writes, markup=False, highlight=False, soft_wrap=True
        )
        resuming = (out / run_folder.RESUME).exists()

        tokenizer = (
            checkpoint.read_tokenizer(config, out)
            if resuming or config.base
            else train_tokenizer(recipe, lines)
        )
        self.data = Dataset(recipe, lines, tokenizer)
        model = checkpoint.build(config, tokenizer.size, recipe.seed)
        self.learner = Learner(model, recipe, tokenizer.start, config.trained)
        self.translator = Translator(
            catalog.Entry(out.name, config, out), checkpoint.Checkpoint(config, tokenizer, model)
        )
        second = load_corpus(recipe.also_validate_on).pairs if recipe.also_validate_on else []
        self.validation = group(lines.validation), group(second)

        self.position = Position()
        if resuming:
            state, self.position = run_folder.load_state(out, self.learner.state)
            self.learner.restore(state)
        elif self.writes:
            self._begin(tokenizer)
        size = sum(weight.size for weight in self.learner.state["weights"].values())
        self.console.print(
            f"{'Resuming' if resuming else 'Training'} {size:,} parameters "
            f"on {jax.device_count()} × {device_name()}: "
            f"{len(self.data.examples.target):,} training lines, {len(lines.validation):,} for validation, "
            f"{self.data.too_long:,} left out as longer than {recipe.buckets[-1]} tokens."
        )

    def _begin(self, tokenizer: Tokenizer) -> None:
        checkpoint.write_config(self.out, self.config)  # first, since it marks the folder as this run's
        if not self.config.base:
            write_atomically(self.out / checkpoint.TOKENIZER, tokenizer.backend.to_str())
        Seen.of((pair.english for pair in self.data.pairs), words=not self.config.base).write(
            self.out / checkpoint.SEEN
        )
        self._save()

    def finish(self) -> list[Record]:
        columns = *progress.Progress.get_default_columns(), progress.TimeElapsedColumn()
        with progress.Progress(*columns, console=self.console, speed_estimate_period=300) as bar:
            task = bar.add_task("Training", total=1.0)
            while len(self.position.history) < self.recipe.passes:
                self._one_pass(bar, task)
                self._validate()
        return self.position.history

    def _one_pass(self, bar: progress.Progress, task: progress.TaskID) -> None:
        at, done = self.position, len(self.position.history)
        batches = self.data.for_pass(done)
        self.learner.compile_for(batches)
        saved, losses = time.monotonic(), []
        while at.batch < len(batches):
            share = (done + (at.batch + 0.5) / len(batches)) / self.recipe.passes
            losses.append(self.learner.step(batches[at.batch], at.steps, learning_rate(self.recipe, share)))
            at.batch, at.steps = at.batch + 1, at.steps + 1
            if at.batch % CHECK_EVERY_STEPS == 0 or at.batch == len(batches):
                total, tokens = _add_up(losses)
                at.loss, at.tokens, losses = at.loss + total, at.tokens + tokens, []
                self._stop_unless(np.isfinite(total))
                bar.update(
                    task, completed=share, description=f"Pass {done + 1}, loss {at.loss / at.tokens:.3f}"
                )
                if time.monotonic() - saved > SAVE_EVERY_SECONDS:
                    self._save()
                    saved = time.monotonic()
        bar.update(task, completed=(done + 1) / self.recipe.passes)

    def _validate(self) -> None:
        at, model = self.position, self.learner.model()
        self._check_weights()
        self.translator.engine.use_weights_of(model)
        total, tokens = _add_up([self.learner.measure(batch) for batch in self.data.validation])
        self._stop_unless(np.isfinite(total))
        earlier = at.history[-1].target_tokens if at.history else 0
        record = Record(
            passes=len(at.history) + 1,
            steps=at.steps,
            target_tokens=earlier + at.tokens,
            training_loss=at.loss / at.tokens,
            validation_loss=total / tokens if tokens else None,
            validation_chrf=self._chrf(self.validation[0]),
            second_validation_chrf=self._chrf(self.validation[1]),
            kept=False,
        )
        kept = self.recipe.keep == "last" or all(record.merit >= other.merit for other in at.history)
        self.position = Position(at.steps, history=[*at.history, replace(record, kept=kept)])
        if self.writes:
            # The state goes last: a run that dies before then redoes these steps, and writes the same again.
            if kept:
                checkpoint.write_weights(self.out, nnx.state(model, self.config.trained))
            checkpoint.write_json(
                self.out / checkpoint.HISTORY, [asdict(line) for line in self.position.history]
            )
            write_card(self.out)
            self._save()
        figures = {"loss": record.training_loss, "validation loss": record.validation_loss}
        figures |= {"chrF": record.validation_chrf, "second chrF": record.second_validation_chrf}
        shown = ", ".join(f"{name} {value:.2f}" for name, value in figures.items() if value is not None)
        self.console.print(f"Pass {record.passes} of {self.recipe.passes}: {shown}{' (kept)' * kept}")

    def _chrf(self, items: Sequence[Item]) -> float | None:
        outputs = self.translator.translate([item.source for item in items], beam_size=1)
        return corpus_chrf([output.text for output in outputs], [item.references for item in items])

    def _save(self) -> None:
        if self.writes:
            self._check_weights()
            run_folder.save_state(self.out, self.learner.state, self.position)

    def _check_weights(self) -> None:
        largest = np.finfo(np.float16).max  # NaN fails the comparison too
        self._stop_unless(
            all(
                np.abs(np.asarray(w)).max(initial=0) < largest for w in self.learner.state["weights"].values()
            )
        )

    def _stop_unless(self, finite: bool) -> None:
        if not finite:
            raise UserError(
                f"Training diverged by step {self.position.steps}: the loss or a weight is NaN or huge. "
                f"The last good state stays in {self.out}. Try a lower learning_rate, in a new folder."
            )


def _add_up(losses: Sequence[Loss]) -> tuple[float, int]:
    values = jax.device_get(losses)
    return sum(float(loss.total) for loss in values), sum(int(loss.tokens) for loss in values)

"""The model card: a checkpoint's README, written from what the checkpoint records."""

import json
from pathlib import Path

import jinja2
from safetensors import safe_open

from seq2seq_core import checkpoint
from seq2seq_core.storage import write_atomically
from seq2seq_core.training.folder import read_history


def write_card(folder: Path) -> None:
    config, history = checkpoint.read_config(folder), read_history(folder)
    with safe_open(folder / checkpoint.WEIGHTS, "numpy") as file:
        parameters = sum(file.get_tensor(name).size for name in file.keys())  # noqa: SIM118 (not a dict)
    scores = folder / checkpoint.SCORES
    template = jinja2.Template(
        Path(__file__).with_name("card.md.jinja").read_text("utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    card = template.render(
        name=folder.resolve().name,
        config=config,
        recipe=config.recipe,
        parameters=parameters,
        last=history[-1],
        kept=[record for record in history if record.kept][-1],
        scores=json.loads(scores.read_bytes()) if scores.exists() else {},
    )
    write_atomically(folder / checkpoint.CARD, card)

"""Find a model by what a user calls it: a shipped name, a checkpoint folder, or a Hub repo id."""

import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from seq2seq_core import checkpoint, pretrained
from seq2seq_core.errors import UserError
from seq2seq_core.models import t5

CLASSROOM = ("gru", "ssm", "gru-attention", "transformer")
PRETRAINED = {"t5-small": t5.T5Config(), "t5-base": t5.T5_BASE}
DEFAULT, OFFLINE_DEFAULT = "t5-tuned", "transformer"
NAMES = (DEFAULT, *reversed(CLASSROOM), *PRETRAINED)

# A wheel carries the checkpoints inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parent
SHIPPED = _PACKAGE / "checkpoints" if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent / "checkpoints"


@dataclass(frozen=True)
class Entry:
    name: str
    config: checkpoint.Config
    folder: Path | None  # None for a pretrained model as its makers published it

    @property
    def needs_download(self) -> bool:
        base = self.config.base
        return bool(
            base
            and not all(pretrained.cached(base.repo, base.revision, name) for name in pretrained.T5_FILES)
        )


def find(model: str | os.PathLike[str]) -> Entry:
    """Locate a model and read its config, without loading its weights."""
    name = os.fspath(model)
    if isinstance(model, str) and name in PRETRAINED:
        return Entry(name, checkpoint.Config("t5", asdict(PRETRAINED[name])), None)
    if isinstance(model, str) and name in NAMES:
        folder = SHIPPED / name
    elif name and os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112 (these accept any string)
        folder = Path(name).expanduser()
    elif isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        folder = pretrained.fetch_checkpoint(name, checkpoint.FILES)
    else:
        raise UserError(
            f"There is no model {name!r}. Give a checkpoint folder, USER/REPO or one of {', '.join(NAMES)}."
        )
    return Entry(name, checkpoint.read_config(folder), folder)

"""The files of a Hugging Face Space, chosen by an allow-list so that nothing private can go with them."""

import re
from importlib import metadata
from pathlib import Path

from seq2seq_core import catalog, checkpoint, pretrained
from seq2seq_core.errors import UserError

PYTHON_VERSION = "3.12"
PACKAGE = Path(__file__).parent
SOURCE_SUFFIXES = (".py", ".toml", ".tsv", ".txt", ".jinja", ".html", ".css", ".js", ".svg")
MANIFEST = ".seq2seq-files"  # lists what was staged, and marks a folder or a Space as one that may be updated

_README = """\
---
title: seq2seq
short_description: See how neural translation works, English to French
colorFrom: blue
colorTo: red
license: mit
sdk: gradio
sdk_version: "{gradio}"
python_version: "{python}"
app_file: app.py
preload_from_hub:
{preload}
---

English-to-French neural translation that shows its working.

`seq2seq deploy` wrote these files, and replaces them all when it runs again.
Each folder under `checkpoints/` has a model card that credits its training data.
"""


def files(*, gpu: bool) -> dict[str, bytes]:
    """Each file's path in the Space, and its content. The layout is a checkout's."""
    requirements = _project_file("requirements.txt")
    if gpu:  # CUDA 12 needs an older driver than CUDA 13 does, and its libraries come as wheels
        requirements = re.sub(r"(?m)^jax==", "jax[cuda12]==", requirements)
    texts = {
        "README.md": _readme(requirements),
        "requirements.txt": requirements,
        "app.py": _project_file("app.py"),
        "LICENSE": _project_file("LICENSE"),
    }
    found = {name: text.encode() for name, text in texts.items()}
    found |= {name: path.read_bytes() for name, path in (_sources() | _checkpoints()).items()}
    return found | {MANIFEST: "".join(f"{name}\n" for name in sorted(found)).encode()}


def stage(folder: Path, staged: dict[str, bytes]) -> None:
    """Write the files into a folder that is new, empty or staged before. Other files in it are left alone."""
    manifest = folder / MANIFEST
    if any(folder.resolve().is_relative_to(source.resolve()) for source in (PACKAGE, catalog.SHIPPED)):
        raise UserError(f"{folder} is among the files to be staged. Choose a folder elsewhere.")
    try:
        if manifest.is_file():
            for name in manifest.read_text("utf-8", "replace").splitlines():
                stale = folder / name
                if stale.is_file() and stale.resolve().is_relative_to(folder.resolve()):
                    stale.unlink()
        elif folder.exists() and any(folder.iterdir()):
            raise UserError(f"{folder} has files that this command did not put there. Choose a new folder.")
        # The manifest goes first, so that a folder that was left half written can be staged again.
        for name in sorted(staged, key=lambda name: name != MANIFEST):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(staged[name])
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from error


def _project_file(name: str) -> str:
    """A file that lies beside the package in a checkout, and among its metadata once it is installed."""
    if not (PACKAGE / "checkpoints").is_dir() and (PACKAGE.parent / name).is_file():
        return (PACKAGE.parent / name).read_text("utf-8")
    for installed in metadata.distributions(name="seq2seq-core"):
        if text := installed.read_text(f"extra_metadata/{name}"):
            return text
    raise UserError(f"This copy of the package has no {name}. Install it again.")


def _sources() -> dict[str, Path]:
    found = {}
    for path in PACKAGE.rglob("*"):
        name = path.relative_to(PACKAGE.parent).as_posix()
        if path.suffix in SOURCE_SUFFIXES and "/." not in name and path.is_file():
            found[name] = path
    return found


def _shipped() -> list[Path]:
    return [catalog.SHIPPED / name for name in catalog.NAMES if name not in catalog.PRETRAINED]


def _checkpoints() -> dict[str, Path]:
    return {
        f"checkpoints/{folder.name}/{name}": folder / name
        for folder in _shipped()
        for name in checkpoint.FILES
        if (folder / name).is_file()
    }


def _readme(requirements: str) -> str:
    """A Space forgets its downloads whenever it sleeps, so every T5 on offer is built into it."""
    bases = [checkpoint.read_config(folder).base for folder in _shipped()] + [*catalog.PRETRAINED.values()]
    preload = {f"  - {base.repo} {','.join(pretrained.T5_FILES)} {base.revision}" for base in bases if base}
    [gradio] = re.findall(r"(?m)^gradio==(\S+)", requirements)
    return _README.format(gradio=gradio, python=PYTHON_VERSION, preload="\n".join(sorted(preload)))

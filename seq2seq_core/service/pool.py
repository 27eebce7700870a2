"""The models that the app offers. Each is loaded when it is first wanted, and then shared."""

import asyncio
import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from huggingface_hub import constants as hub

from seq2seq_core import catalog, checkpoint
from seq2seq_core.errors import UserError
from seq2seq_core.pretrained import Unreachable
from seq2seq_core.runtime import cache_compilations
from seq2seq_core.service.once import Once
from seq2seq_core.translator import Translator

PATIENCE_SECONDS = 0.5  # without a network, a download usually fails sooner than this


class Downloading(Exception):
    """The model is on its way from the Hub."""

    def __init__(self, model: str, received: int) -> None:
        super().__init__(f"{model} is downloading.")
        self.model, self.received = model, received


class Pool:
    def __init__(self, model: str | None = None) -> None:
        """`model` is the one to open on. If it is a folder or a Hub repo, it joins the shipped ones."""
        cache_compilations()
        self.entries = {name: catalog.find(name) for name in catalog.NAMES}
        self.chosen = model  # by whoever started the server
        if model is not None and model not in self.entries:
            entry = catalog.find(model)
            # Visitors see this name, so it leaves out the folders above the checkpoint.
            name = Path(model).expanduser().resolve().name if Path(model).expanduser().is_dir() else model
            name = re.sub(r"[^\w./-]+", "-", name)  # and it has to fit in a link
            self.chosen = f"{name}-own" if name in self.entries else name
            self.entries = {self.chosen: replace(entry, name=self.chosen), **self.entries}
        self.default = self.chosen or catalog.DEFAULT
        self.translators: Once[Translator] = Once(self._load)
        self.unreachable: set[str] = set()  # the models whose last download failed
        self.identity = cache(self._identity)

    def check(self, name: object) -> str:
        """A visitor may pick a listed model, and never a path or a repo id."""
        if name is None or name == "":
            return catalog.OFFLINE_DEFAULT if self.default in self.unreachable else self.default
        if not isinstance(name, str) or name not in self.entries:
            raise UserError(f"There is no model {name!r:.60} here. Choose from {', '.join(self.entries)}.")
        return name

    async def ready(self, name: str) -> Translator:
        """Wait for a model to load, but not for it to download: a page shows progress instead."""
        future = self.translators.start(name)
        if not future.done() and self.entries[name].needs_download:
            await asyncio.sleep(PATIENCE_SECONDS)
            if not future.done():
                raise Downloading(name, self._received(name))
        return await self.translators.get(name)

    def _load(self, name: str) -> Translator:
        entry = self.entries[name]
        try:
            loaded = checkpoint.load(entry.config, entry.folder)
        except Unreachable:
            self.unreachable.add(name)
            raise
        self.unreachable.discard(name)
        return Translator(entry, loaded)

    def _identity(self, name: str) -> str:
        return checkpoint.identity(self.entries[name].config, self.entries[name].folder)

    def _received(self, name: str) -> int:
        """The size of the file that the Hub's client is writing, which is the only progress that it shows."""
        base = self.entries[name].config.base
        assert base is not None
        blobs = Path(hub.HF_HUB_CACHE) / f"models--{base.repo.replace('/', '--')}" / "blobs"
        files: list[os.stat_result] = []
        for path in blobs.glob("*"):
            with suppress(FileNotFoundError):  # it has just been renamed
                files.append(path.stat())
        return max(files, key=lambda file: file.st_mtime).st_size if files else 0

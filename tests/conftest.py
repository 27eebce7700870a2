import os
from functools import cache
from pathlib import Path

import pytest

# Set before the package is imported, and inherited by the processes that tests start.
os.environ.setdefault("SEQ2SEQ_CACHE", str(Path(__file__).parent.parent / "build" / "test-cache"))


@pytest.fixture(scope="session")
def load():
    """`Translator.load`, once for each model."""
    from seq2seq_core import Translator

    return cache(Translator.load)

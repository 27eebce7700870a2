import itertools
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.test_training import OBJECTS, SUBJECTS, VERBS

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("1-textbook", "test sentences that are longer"),
        ("2-fair-experiment", "minus gru"),
        ("3-swap-the-encoder", "of 100 captions"),
    ],
)
def test_a_notebook_runs_at_small_size(name, printed, tmp_path, monkeypatch):
    lines = [
        f"{s} {v} {o}.\t{SUBJECTS[s]} {VERBS[v]} {OBJECTS[o]}.\n"
        for s, v, o in itertools.product(SUBJECTS, VERBS, OBJECTS)
    ]
    with zipfile.ZipFile(tmp_path / "fra-eng.zip", "w") as corpus:  # stands in for Tatoeba
        corpus.writestr("fra.txt", "".join(lines * 14))
    monkeypatch.setenv("SEQ2SEQ_DATA", str(tmp_path))
    monkeypatch.setenv("SEQ2SEQ_SMALL", "1")
    notebook = NotebookClient(nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4), timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(printed in output.get("text", "") for output in outputs)
    assert any("application/vnd.plotly.v1+json" in output.get("data", {}) for output in outputs)

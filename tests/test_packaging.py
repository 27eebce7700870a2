"""What a user installs: the wheel, its requirements, and the Makefile's set-up."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from seq2seq_core import catalog, space

ROOT = Path(__file__).parent.parent
PACKAGE_FILES = {
    path.relative_to(ROOT).as_posix()
    for path in (ROOT / "seq2seq_core").rglob("*")
    if path.is_file() and path.suffix != ".pyc" and not path.name.startswith(".")
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, unpacked as pip would unpack it."""
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(folder)]
    subprocess.run(command, cwd=ROOT, check=True)
    [wheel] = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def seq2seq(site, *arguments):
    """Run the command from `site`, which then comes before the checkout on Python's path."""
    command = [sys.executable, "-m", "seq2seq_core", *map(str, arguments)]
    result = subprocess.run(command, cwd=site, capture_output=True, encoding="utf-8", timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_wheel_holds_the_whole_package_and_the_checkpoints_inside_it(installed):
    shipped = [name for name in catalog.NAMES if name not in catalog.PRETRAINED]
    weights = {f"seq2seq_core/checkpoints/{name}/model.safetensors" for name in shipped}
    assert set(contents(installed)) >= PACKAGE_FILES | weights
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["seq2seq_core"]
    assert not list(installed.rglob("resume.safetensors"))


def test_the_wheel_translates_as_the_checkout_does(installed, load):
    printed = seq2seq(installed, "translate", "I am very tired.", "--model", "transformer")
    assert printed == load("transformer").translate("I am very tired.").text + "\n"


def test_the_wheel_stages_the_same_space_as_the_checkout(installed, tmp_path):
    seq2seq(installed, "deploy", "ada/class", "--hardware", "t4-small", "--dry-run", tmp_path)
    assert contents(tmp_path) == space.files(gpu=True)


def test_the_allow_list_leaves_out_no_file_of_the_package():
    assert PACKAGE_FILES - space.files(gpu=False).keys() == set()


def test_everything_that_the_package_imports_is_a_requirement():
    # Requirement also rejects `.`, `-e` and `-r`, which cannot work on a Space.
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    required = {canonicalize_name(Requirement(line).name) for line in lines if re.match(r"[^#\s]", line)}
    imported = set()
    for path in (ROOT / "seq2seq_core").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    providers = metadata.packages_distributions()
    assert not [
        module
        for module in imported - sys.stdlib_module_names - {"seq2seq_core"}
        if required.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    ]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_says_which_python_it_needs(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    command = ["make", "install", f"PYTHON={shutil.which('false')}"]
    result = subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True)
    assert result.returncode != 0 and b"needs Python 3.11, 3.12 or 3.13" in result.stderr
    assert not (tmp_path / ".venv").exists()

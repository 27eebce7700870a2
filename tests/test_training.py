import json
import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import optax
import pytest
import safetensors.numpy

from seq2seq_core import Translator, UserError, storage
from seq2seq_core.training import folder as run_folder
from seq2seq_core.training import recipe as recipes
from seq2seq_core.training import run
from seq2seq_core.training.recipe import load_recipe, recipe_names
from seq2seq_core.training.step import Learner, masked_loss

SUBJECTS = {
    "The cat": "Le chat",
    "The dog": "Le chien",
    "My father": "Mon père",
    "Tom": "Tom",
    "A child": "Un enfant",
}
VERBS = {
    "sees": "voit",
    "likes": "aime",
    "wants": "veut",
    "finds": "trouve",
    "draws": "dessine",
    "hides": "cache",
}
OBJECTS = {"a ball": "un ballon", "a house": "une maison", "the sun": "le soleil", "two books": "deux livres"}
OBJECTS |= {"the moon": "la lune", "a tree": "un arbre", "my bike": "mon vélo", "a key": "une clé"}
RECIPE = """
base = "transformer"
corpora = {{ '{corpus}' = 1 }}
vocabulary = 400
buckets = [16]
batch_tokens = 256
passes = 8
augment = 0.2
learning_rate = 0.02
[model]
dropout = 0.1
width = 32
heads = 2
hidden = 48
encoder_layers = 1
decoder_layers = 1
"""


@pytest.fixture(scope="module")
def recipe_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    lines = [
        f"{s} {v} {o}.\t{SUBJECTS[s]} {VERBS[v]} {OBJECTS[o]}.\n"
        for s in SUBJECTS
        for v in VERBS
        for o in OBJECTS
    ]
    (folder / "pairs.tsv").write_text("".join(lines), encoding="utf-8")
    (folder / "tiny.toml").write_text(RECIPE.format(corpus=folder / "pairs.tsv"))
    return folder / "tiny.toml"


@pytest.fixture(scope="module")
def recipe(recipe_file):
    return load_recipe(str(recipe_file))


@pytest.fixture(scope="module")
def finished(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished") / "run"
    run.train(recipe, out)
    return out


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def test_the_loss_ignores_padding_and_smooths_as_optax_does():
    logits, target = np.random.default_rng(0).normal(size=(2, 3, 7)), np.array([[4, 5, 1], [6, 1, 0]])
    smooth = optax.softmax_cross_entropy(logits, optax.smooth_labels(np.eye(7)[target], 0.1))
    plain = optax.softmax_cross_entropy_with_integer_labels(logits, target)
    mean, loss = masked_loss(logits, target, 0.1)
    assert float(mean) == pytest.approx(float(smooth[target > 0].mean()), rel=1e-5)
    assert (float(loss.total), loss.tokens) == (pytest.approx(float(plain[target > 0].sum()), rel=1e-5), 5)


def test_a_run_learns_and_records_how(finished, recipe_file):
    assert Translator.load(finished).translate("the dog wants a key").text == "Le chien veut une clé"
    config, history = json.loads((finished / "config.json").read_text()), run_folder.read_history(finished)
    assert (config["format_version"], config["recipe"]["seed"], len(config["corpora"][0]["sha256"])) == (
        1,
        0,
        64,
    )
    assert history[-1].validation_loss < history[0].validation_loss / 3
    assert [r for r in history if r.kept][-1].validation_chrf == max(r.validation_chrf for r in history)
    assert not any(str(recipe_file.parent).encode() in content for content in contents(finished).values())


def test_a_run_stopped_in_any_write_ends_as_an_unbroken_one(recipe, finished, tmp_path, monkeypatch):
    """The disk fills up at a different write each time, and what is there has to load all along."""
    out, fsync, writes = tmp_path / "run", os.fsync, iter(())

    def filling_up(descriptor):
        if next(writes, None) is None:
            raise OSError(28, "No space left on device")
        fsync(descriptor)

    monkeypatch.setattr(run, "SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr(storage.os, "fsync", filling_up)
    for allowed in (1, 5, 2, 8):
        writes = iter(range(allowed))
        with pytest.raises(UserError, match="No space left"):
            run.train(recipe, out)
        assert not list(out.glob("*.unfinished"))
    assert Translator.load(out).translate("Tom sees the sun.").text
    writes = iter(range(999))
    run.train(recipe, out)
    assert contents(out) == contents(finished)


def test_a_killed_process_resumes(recipe_file, finished, tmp_path):
    command = [sys.executable, "-m", "seq2seq_core", "train", recipe_file, "--out", tmp_path / "run"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Pass 1 of"))
        process.kill()
    run.train(str(recipe_file), tmp_path / "run")
    assert contents(tmp_path / "run") == contents(finished)


def test_nan_stops_the_run_and_keeps_the_last_good_state(recipe, finished, tmp_path, monkeypatch):
    step = Learner.step
    monkeypatch.setattr(
        Learner, "step", lambda self, batch, n, rate: step(self, batch, n, np.nan if n == 25 else rate)
    )
    with pytest.raises(UserError, match="diverged"):
        run.train(recipe, tmp_path)
    for name in ("model.safetensors", "resume.safetensors"):
        assert all(
            np.isfinite(array).all() for array in safetensors.numpy.load_file(tmp_path / name).values()
        )
    assert run_folder.read_history(tmp_path) == run_folder.read_history(finished)[:1]


def test_training_never_overwrites_something_else(recipe, finished, tmp_path):
    before = contents(finished)
    with pytest.raises(UserError, match="different run .*seed"):
        run.train(replace(recipe, seed=1), finished)
    with run_folder.claim(finished), pytest.raises(UserError, match="Another process"):
        run.train(recipe, finished)
    assert contents(finished) == before

    shutil.copytree(finished, tmp_path / "published", ignore=shutil.ignore_patterns("resume*"))
    with pytest.raises(UserError, match="no resume.safetensors"):
        run.train(recipe, tmp_path / "published")
    with pytest.raises(UserError, match="other files"):
        run.train(recipe, tmp_path)


def test_a_run_of_an_earlier_release_resumes_by_its_own_recipe(recipe_file, finished, tmp_path, monkeypatch):
    """The shipped recipe that the run's file builds on has changed since the run began."""
    shipped = shutil.copytree(recipes.RECIPES, tmp_path / "recipes")
    shutil.copytree(recipes.RECIPES, shipped / "release-9", ignore=shutil.ignore_patterns("release-*"))
    (shipped / "transformer.toml").write_text('architecture = "transformer"\nclip_norm = 7')
    monkeypatch.setattr(recipes, "RECIPES", shipped)
    assert recipes.editions(str(recipe_file))[0].clip_norm == 7
    out = shutil.copytree(finished, tmp_path / "run")
    assert run.train(str(recipe_file), out) == run_folder.read_history(finished)


def test_two_hosts_reach_the_same_loss_as_one(recipe_file, finished, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [
        sys.executable,
        "-m",
        "seq2seq_core",
        "train",
        recipe_file,
        "--out",
        tmp_path,
        "--coordinator",
        address,
    ]
    hosts = [subprocess.Popen([*command, "--hosts", "2", "--host-index", index]) for index in "01"]
    try:
        assert [host.wait(timeout=240) for host in hosts] == [0, 0]
    finally:
        for host in hosts:
            host.kill()
    two, one = (
        [record.training_loss for record in run_folder.read_history(out)] for out in (tmp_path, finished)
    )
    assert two[:2] == pytest.approx(one[:2], rel=1e-3)
    assert two == pytest.approx(one, abs=0.02)  # sums in another order round differently, and that grows


def test_fine_tuning_stores_only_what_it_adds(tmp_path):
    (tmp_path / "own.csv").write_text(
        "English;French\nMy sister.;Ma sœur chérie.\nMy heart.;Mon cœur chéri.\n", "utf-8"
    )
    recipe = replace(load_recipe("t5-tuned"), passes=12, augment=0, adapter_rank=2, learning_rate=0.01)
    run.train(recipe, tmp_path / "run", [str(tmp_path / "own.csv")])
    stored = safetensors.numpy.load_file(tmp_path / "run" / "model.safetensors")
    assert {name.rsplit(".", 1)[1] for name in stored} == {"a", "b", "change"}
    assert Translator.load(tmp_path / "run").translate("My sister.").text == "Ma sœur chérie."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('base = "gru"\npases = 3', "pases: there is no such setting"),
        ('base = "gru"\npasses = 0', "passes: Input should be greater than 0"),
        ('base = "gru"\nbuckets = [9, 3]', "buckets must rise"),
        ('base = "gru"\n[model]\nheads = 2', "heads: there is no such setting"),
        ('base = "ssm"\n[model]\nheads = 7', "multiple of heads"),
        ('architecture = "lstm"', "no architecture 'lstm'"),
        ("passes = ", "cannot be read as TOML"),
    ],
)
def test_a_bad_recipe_names_its_fault(text, message, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UserError, match=re.escape(message)):
        run.train(str(tmp_path / "bad.toml"), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", sorted(set(recipe_names()) - {"book"}))
def test_each_shipped_model_came_from_its_recipe(name):
    config = json.loads(
        (Path(__file__).parent.parent / "checkpoints" / name / "config.json").read_text("utf-8")
    )
    assert storage.parse(type(load_recipe(name)), config["recipe"], name) == load_recipe(name)

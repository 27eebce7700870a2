"""Push, load and deploy, through the real huggingface_hub client and a stand-in for the Hub."""

import io
import shutil
import subprocess
import sys
from importlib import metadata

import pytest
from flax import nnx
from huggingface_hub import SpaceCard, hf_hub_download

from seq2seq_core import Translator, UserError, catalog, checkpoint, hub, space
from seq2seq_core.data.seen import Seen
from seq2seq_core.text.tokenizer import Tokenizer
from tests import fake_hub
from tests.tiny import TINY, tiny_model

REPO, SPACE = "ada/mine", "ada/class"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    tokenizer = Tokenizer.train(["I am home.", "Je suis chez moi."], 270)
    checkpoint.write_config(folder, checkpoint.Config("gru", TINY["gru"]))
    checkpoint.write_weights(folder, nnx.state(tiny_model("gru", tokenizer.size), nnx.Param))
    Seen.of(["I am home."], words=True).write(folder / checkpoint.SEEN)
    (folder / checkpoint.TOKENIZER).write_text(tokenizer.backend.to_str(), "utf-8")
    (folder / checkpoint.CARD).write_text("seq2seq translate --model FOLDER_OR_REPO")
    for private in ("resume.safetensors", "marks.txt"):
        (folder / private).write_text("not for the public")
    return folder


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path, trained):
    """The user is logged in, and small checkpoints stand in for the shipped ones."""
    monkeypatch.setattr(catalog, "SHIPPED", tmp_path / "shipped")
    for name in (*catalog.CLASSROOM, catalog.DEFAULT, "experiment"):
        shutil.copytree(trained, catalog.SHIPPED / name)
    checkpoint.write_config(catalog.SHIPPED / catalog.DEFAULT, checkpoint.Config("t5", {}))
    monkeypatch.setattr(hub, "POLL_SECONDS", 0.001)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    with fake_hub.running(monkeypatch, tmp_path / "hf") as server:
        monkeypatch.setenv("HF_TOKEN", fake_hub.TOKEN)
        yield server


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def has_cuda(files):
    return b"jax[cuda12]==" in files["requirements.txt"]


def test_a_pushed_checkpoint_loads_back_and_translates_alike(server, run, monkeypatch):
    assert hub.push(run, REPO) == f"{server.url}/{REPO}"
    files = server.models[REPO].files
    assert files.keys() - {".gitattributes"} == set(contents(run)) - {"resume.safetensors", "marks.txt"}
    assert files["README.md"] == b"seq2seq translate --model ada/mine"

    monkeypatch.delenv("HF_TOKEN")
    theirs, ours = (Translator.load(model).translate("I am home.") for model in (REPO, run))
    assert (theirs.text, theirs.score) == (ours.text, ours.score)


def test_a_second_push_removes_stale_checkpoint_files_and_no_others(server, run):
    hub.push(run, REPO)
    files = server.models[REPO].files
    files |= {"scores.json": b"of the old weights", "report.pdf": b"added by hand"}
    hub.push(run, REPO)
    assert "scores.json" not in files and "report.pdf" in files


def test_a_private_push_is_never_public(server, run, monkeypatch):
    server.models["ada/open"] = fake_hub.Repo()
    with pytest.raises(UserError, match="exists and is public"):
        hub.push(run, "ada/open", private=True)
    assert list(server.models["ada/open"].files) == [".gitattributes"]

    hub.push(run, REPO, private=True)
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(UserError, match="hf auth login"):
        Translator.load(REPO)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json", "seen.safetensors"])
def test_a_damaged_checkpoint_is_not_pushed(server, run, name):
    (run / name).write_bytes((run / name).read_bytes()[:20])
    with pytest.raises(UserError, match=f"{name} is truncated or damaged"):
        hub.push(run, REPO)
    assert server.requests == []


def test_a_push_needs_a_model_card_that_the_hub_accepts(server, run):
    server.card_errors = ['"license" must be one of these']
    with pytest.raises(UserError, match='refused the files: .*"license" must be'):
        hub.push(run, REPO)
    (run / "README.md").unlink()
    with pytest.raises(UserError, match="README.md is missing"):
        hub.push(run, REPO)


@pytest.fixture(params=["push", "deploy"])
def publish(request, trained):
    return hub.deploy if request.param == "deploy" else lambda name: hub.push(trained, name)


@pytest.mark.parametrize(
    "name, token, message",
    [
        ("ada/x", "", "not logged in.*hf auth login"),
        ("ada/x", "hf_expired", "does not accept your token.*hf auth login"),
        ("eve/x", fake_hub.TOKEN, "may not write to eve/x"),
        ("x", fake_hub.TOKEN, "not of the form USER/"),
        ("ada/my model", fake_hub.TOKEN, "not of the form USER/"),
    ],
)
def test_a_wrong_name_or_token_says_what_to_do(server, monkeypatch, publish, name, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(UserError, match=message):
        publish(name)
    assert server.models == server.spaces == {}


def test_publishing_without_a_network_says_so(monkeypatch, tmp_path, publish):
    with fake_hub.out_of_reach("refused", monkeypatch, tmp_path):
        monkeypatch.setenv("HF_TOKEN", fake_hub.TOKEN)
        with pytest.raises(UserError, match="Cannot reach"):
            publish(REPO)


def test_a_new_space_is_free_and_asks_nothing(server, tmp_path, capsys):
    assert hub.deploy(SPACE) == f"{server.url}/spaces/{SPACE}"
    made = server.spaces[SPACE]
    assert (made.hardware, made.sleep, made.stages) == ("cpu-basic", None, ["RUNNING"])
    assert "bills" not in capsys.readouterr().err and not has_cuda(made.files)
    hub.deploy(SPACE, dry_run=tmp_path / "staged")
    assert made.files == contents(tmp_path / "staged") | {".gitattributes": b""}


@pytest.mark.parametrize("answer, yes", [("y\n", False), ("", True)])
def test_a_gpu_space_is_priced_and_gets_cuda_and_a_sleep_time(server, monkeypatch, capsys, answer, yes):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    hub.deploy(SPACE, "t4-small", sleep_minutes=20, yes=yes)
    made = server.spaces[SPACE]
    assert (made.hardware, made.sleep) == ("t4-small", 1200) and has_cuda(made.files)
    out, err = capsys.readouterr()
    assert out == "" and "bills at $0.40 an hour" in err


@pytest.mark.parametrize("answer", ["", "\n", "no\n"])
@pytest.mark.parametrize("hardware", ["t4-small", "cpu-upgrade", None])
def test_nothing_billed_starts_without_a_yes(server, monkeypatch, hardware, answer):
    if hardware is None:  # an update wakes the hardware that the Space has
        server.spaces[SPACE] = fake_hub.Repo(hardware="t4-small", stages=["PAUSED"])
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    with pytest.raises(UserError, match="Nothing was deployed.*--yes"):
        hub.deploy(SPACE, hardware)
    assert server.writes == []


def test_an_update_removes_stale_files_and_keeps_the_gpu(server):
    hub.deploy(SPACE, "t4-small", yes=True)
    made = server.spaces[SPACE]
    first = dict(made.files)
    made.files["seq2seq_core/old.py"], made.stages = b"", ["SLEEPING"]
    hub.deploy(SPACE, sleep_minutes=60, yes=True)
    assert made.files == first and has_cuda(first)
    assert (made.hardware, made.sleep, made.stages) == ("t4-small", 3600, ["RUNNING"])
    assert f"/api/spaces/{SPACE}/hardware" not in server.writes


def test_an_update_changes_hardware_when_asked(server):
    hub.deploy(SPACE)
    made = server.spaces[SPACE]
    for hardware, sleep, cuda in [
        ("l4x1", 900, True),
        ("cpu-upgrade", 900, False),
        ("cpu-basic", None, False),
    ]:
        hub.deploy(SPACE, hardware, yes=bool(sleep))
        assert (made.hardware, made.sleep, has_cuda(made.files)) == (hardware, sleep, cuda)


@pytest.mark.parametrize("stage", ["RUNNING", "PAUSED", "SLEEPING", "RUNTIME_ERROR"])
def test_an_unchanged_space_is_restarted_unless_it_runs(server, stage):
    hub.deploy(SPACE)
    server.spaces[SPACE].stages = [stage]
    assert hub.deploy(SPACE).endswith(SPACE)
    assert (f"/api/spaces/{SPACE}/restart" in server.writes) == (stage != "RUNNING")


def test_another_app_is_not_overwritten(server):
    server.spaces[SPACE] = fake_hub.Repo({"README.md": b"", "app.py": b"a year's work"})
    with pytest.raises(UserError, match="holds another app"):
        hub.deploy(SPACE)
    assert server.writes == []


def test_an_account_that_cannot_pay_is_told_so_and_its_space_is_left_alone(server):
    hub.deploy(SPACE)
    server.pays = False
    for name, hardware in [("ada/new", None), (SPACE, "t4-small")]:
        with pytest.raises(UserError, match="needs a paid plan.*settings/billing"):
            hub.deploy(name, hardware, yes=True)
    assert list(server.spaces) == [SPACE] and not has_cuda(server.spaces[SPACE].files)


@pytest.mark.parametrize(
    "hardware, message",
    [
        ("zero-a10g", "ZeroGPU.*t4-small"),
        ("ZeroGPU", "ZeroGPU.*t4-small"),
        (None, "ZeroGPU.*t4-small"),
        ("t4", "no hardware 't4'.*t4-small"),
    ],
)
def test_hardware_that_cannot_work_is_refused(server, hardware, message):
    server.spaces[SPACE] = fake_hub.Repo(hardware="zero-a10g")
    with pytest.raises(UserError, match=message):
        hub.deploy(SPACE, hardware, yes=True)
    assert server.writes == []


@pytest.mark.parametrize("outcome, log", [("BUILD_ERROR", "build"), ("RUNTIME_ERROR", "run")])
def test_a_failed_update_shows_the_end_of_its_log(server, capsys, outcome, log):
    hub.deploy(SPACE)  # so the Hub says RUNNING at first
    server.spaces[SPACE].files["app.py"] = b"older"
    server.outcome, server.logs[log] = outcome, [f"line {number}\n" for number in range(100)]
    with pytest.raises(UserError, match=f"did not start.*{outcome}"):
        hub.deploy(SPACE)
    err = capsys.readouterr().err
    assert err.endswith("line 98\nline 99\n") and "line 0\n" not in err


def test_a_build_that_never_ends_is_not_waited_for(server, monkeypatch):
    monkeypatch.setattr(hub, "BUILD_SECONDS", 0.05)
    server.outcome = "BUILDING"
    with pytest.raises(UserError, match="still not running"):
        hub.deploy(SPACE)


def test_a_dry_run_needs_no_account_and_stages_only_what_is_allowed(server, monkeypatch, tmp_path):
    monkeypatch.delenv("HF_TOKEN")
    package = shutil.copytree(space.PACKAGE, tmp_path / "checkout" / "seq2seq_core")
    for name in ("app.py", "requirements.txt", "LICENSE"):
        shutil.copy(space.PACKAGE.parent / name, package.parent)
    for name in (".env", "notes.txt", "seq2seq_core/.token.txt", "seq2seq_core/key.pem"):
        (package.parent / name).write_text("not for the public")
    monkeypatch.setattr(space, "PACKAGE", package)

    assert hub.deploy(SPACE, "t4-small", dry_run=tmp_path / "a" / "b") == str(tmp_path / "a" / "b")
    files = contents(tmp_path / "a" / "b")
    assert server.requests == [] and has_cuda(files)
    assert {"app.py", "seq2seq_core/data/sets/builtin.tsv", "checkpoints/gru/model.safetensors"} < set(files)
    assert b"not for the public" not in files.values()
    assert not [name for name in files if "experiment" in name or "__pycache__" in name]


def test_the_front_matter_preloads_what_the_app_looks_for(server):
    card = SpaceCard(space.files(gpu=False)["README.md"].decode()).data
    assert (card.sdk, card.sdk_version, card.app_file) == ("gradio", metadata.version("gradio"), "app.py")
    assert card.python_version == "3.12" and len(card.short_description) <= 60

    entries = [catalog.find(name) for name in ("t5-tuned", "t5-small", "t5-base")]
    assert all(entry.needs_download for entry in entries)
    for repo, names, revision in map(str.split, card.preload_from_hub):
        server.models[repo] = fake_hub.Repo(dict.fromkeys(names.split(","), b"T5"), revision=revision)
        for name in names.split(","):
            hf_hub_download(repo, name, revision=revision)
    assert not any(entry.needs_download for entry in entries)


def test_a_dry_run_replaces_only_what_it_staged(tmp_path):
    folder = tmp_path / "staged"
    hub.deploy(SPACE, "t4-small", dry_run=folder)
    (folder / "mine.txt").write_text("kept")
    (catalog.SHIPPED / "gru" / "README.md").unlink()
    hub.deploy(SPACE, dry_run=folder)
    assert contents(folder) == space.files(gpu=False) | {"mine.txt": b"kept"}


def test_a_dry_run_never_writes_over_anything_else(run):
    before = contents(run)
    for folder, message in [
        (run, "did not put there"),
        (run / "config.json", "Cannot write"),
        (catalog.SHIPPED / "new", "among the files to be staged"),
    ]:
        with pytest.raises(UserError, match=message):
            hub.deploy(SPACE, dry_run=folder)
    assert contents(run) == before


def test_a_space_without_a_shipped_model_is_not_made(server):
    shutil.rmtree(catalog.SHIPPED / "ssm")
    with pytest.raises(UserError, match="ssm.config.json is missing"):
        hub.deploy(SPACE)
    assert server.writes == []


def test_the_command_prints_only_the_address(server, run):
    command = [sys.executable, "-m", "seq2seq_core", "push", str(run), REPO, "--private"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (0, f"{server.url}/{REPO}\n")
    assert server.models[REPO].private

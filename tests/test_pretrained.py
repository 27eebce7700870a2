import socket
import subprocess
import sys
import time

import pytest

from seq2seq_core import pretrained
from seq2seq_core.errors import UserError
from tests import fake_hub

REPO, REVISION = "maker/t5", "5" * 40
FILES = {"tokenizer.json": b'{"a": 1}', "model.safetensors": bytes(range(256)) * 40}
PUBLISHED = {"config.json": b'{"format_version": 1}', "model.safetensors": b"weights"}
OUT_OF_REACH = ["refused", "hanging", "offline"]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr(pretrained, "TIMEOUT_SECONDS", 1)
    with fake_hub.running(monkeypatch, tmp_path) as hub:
        hub.models[REPO] = fake_hub.Repo(dict(FILES), revision=REVISION)
        hub.models["ada/mine"] = fake_hub.Repo(dict(PUBLISHED))
        yield hub


def fetch_published(repo="ada/mine"):
    return pretrained.fetch_checkpoint(repo, tuple(PUBLISHED))


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_downloaded_once_and_then_needs_no_network(hub, capsys, name):
    assert pretrained.cached(REPO, REVISION, name) is None
    path = pretrained.fetch(REPO, REVISION, name)
    assert path.read_bytes() == FILES[name]
    out, err = capsys.readouterr()
    assert out == "" and f"Downloading {name} of {REPO}" in err

    hub.requests.clear()
    assert pretrained.fetch(REPO, REVISION, name) == pretrained.cached(REPO, REVISION, name) == path
    assert hub.requests == [] and capsys.readouterr().err == ""


def test_another_revision_is_never_taken_for_the_pinned_one(hub):
    pretrained.fetch(REPO, REVISION, "tokenizer.json")
    with pytest.raises(pretrained.Unreachable, match="does not exist"):
        pretrained.fetch(REPO, "6" * 40, "tokenizer.json")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("spoil", [lambda data: data[:-3], lambda data: data[::-1]], ids=["short", "garbled"])
def test_a_broken_download_is_not_kept(hub, name, spoil):
    hub.spoil = lambda _, content: spoil(content)
    with pytest.raises(pretrained.Unreachable, match="try again"):
        pretrained.fetch(REPO, REVISION, name)
    assert pretrained.cached(REPO, REVISION, name) is None

    hub.spoil = lambda _, content: content
    assert pretrained.fetch(REPO, REVISION, name).read_bytes() == FILES[name]


@pytest.mark.parametrize("how", OUT_OF_REACH)
def test_without_a_network_the_command_soon_names_the_model_that_works(monkeypatch, tmp_path, how):
    with fake_hub.out_of_reach(how, monkeypatch, tmp_path):
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "600")
        command = [sys.executable, "-m", "seq2seq_core", "translate", "Hello.", "--model", "t5-small"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert line.startswith("Error: Could not download google-t5/t5-small") and "transformer" in line


def test_a_name_server_that_hangs_is_not_waited_for(hub, monkeypatch):
    def hang(*args, **kwargs):
        time.sleep(8)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", hang)
    start = time.monotonic()
    with pytest.raises(pretrained.Unreachable, match="no answer"):
        pretrained.fetch(REPO, REVISION, "tokenizer.json")
    assert time.monotonic() - start < 5


def test_a_published_checkpoint_is_fetched_at_its_newest(hub):
    hub.models["ada/mine"].files["notes.txt"] = b"not asked for"
    assert {path.name: path.read_bytes() for path in fetch_published().iterdir()} == PUBLISHED
    hub.models["ada/mine"].files["model.safetensors"] = b"better weights"
    assert (fetch_published() / "model.safetensors").read_bytes() == b"better weights"


@pytest.mark.parametrize("how", OUT_OF_REACH)
def test_without_a_network_only_a_cached_checkpoint_is_found(hub, monkeypatch, tmp_path, how):
    folder = fetch_published()
    with fake_hub.out_of_reach(how, monkeypatch, tmp_path):
        assert fetch_published() == folder
        with pytest.raises(UserError, match="ada/other is not a folder here.*(no answer|HF_HUB_OFFLINE)"):
            fetch_published("ada/other")


def test_half_a_checkpoint_is_not_trusted_later(hub, monkeypatch, tmp_path):
    hub.spoil = lambda name, content: content[:2] if name == "model.safetensors" else content
    with pytest.raises(UserError, match="try again"):
        fetch_published()
    with fake_hub.out_of_reach("offline", monkeypatch, tmp_path), pytest.raises(UserError, match="OFFLINE"):
        fetch_published()


@pytest.mark.parametrize("config", [{}, {"config.json": b'{"model_type": "t5"}'}])
def test_another_kind_of_model_is_refused_before_its_weights_are_downloaded(hub, config):
    hub.models[REPO].files |= config
    with pytest.raises(UserError, match="not a checkpoint of this package"):
        fetch_published(REPO)
    assert not [path for _, path in hub.requests if path.endswith(".safetensors")]


@pytest.mark.parametrize("repo, reason", [("runs/typo", "does not exist"), ("runs/..", "not a valid name")])
def test_a_mistyped_folder_is_reported_as_neither_folder_nor_repository(hub, repo, reason):
    with pytest.raises(UserError, match=f"is not a folder here.*{reason}"):
        fetch_published(repo)

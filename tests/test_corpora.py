"""Downloads are tried against a server on loopback, never against the real hosts."""

import dataclasses
import hashlib
import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from seq2seq_core.data import corpora
from seq2seq_core.data.corpora import load_corpus, load_test_set
from seq2seq_core.data.split import Pair
from seq2seq_core.errors import UserError

TEXT = b"The kettle sings.\tLa bouilloire chante.\nSnails nap.\tLes escargots font la sieste.\n"
PAIRS = [Pair(*line.split("\t")) for line in TEXT.decode().splitlines()]


def zipped(name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, TEXT)
    return data.getvalue()


ARCHIVE = zipped("fra-eng/fra.txt")


def point_at(monkeypatch, port):
    download = dataclasses.replace(
        corpora.DOWNLOADS["tatoeba"],
        url=f"http://127.0.0.1:{port}/fra-eng.zip",
        checksum=f"sha1:{hashlib.sha1(ARCHIVE).hexdigest()}",
    )
    monkeypatch.setitem(corpora.DOWNLOADS, "tatoeba", download)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQ2SEQ_DATA", str(tmp_path / "corpora"))
    return tmp_path / "corpora"


@pytest.fixture
def host(monkeypatch):
    state = SimpleNamespace(status=200, body=ARCHIVE, requests=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(ARCHIVE)))
            self.end_headers()
            self.wfile.write(state.body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_at(monkeypatch, server.server_port)
        yield state
        server.shutdown()


def test_a_corpus_is_downloaded_once_with_progress_on_stderr(folder, host, capsys):
    corpus = load_corpus("tatoeba")
    assert (corpus.name, corpus.pairs, corpus.sha256) == ("tatoeba", PAIRS, hashlib.sha256(TEXT).hexdigest())
    assert "CC BY 2.0 FR" in corpus.credit
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "100%" in printed.err
    assert load_corpus("tatoeba") == corpus
    assert host.requests == 1
    assert [path.name for path in folder.iterdir()] == ["fra-eng.zip"]


def test_another_packing_in_a_read_only_folder_is_used_as_it_is(folder, host):
    folder.mkdir()
    (folder / "fra-eng.zip").write_bytes(zipped("fra.txt"))
    folder.chmod(0o555)
    try:
        assert load_corpus("tatoeba").sha256 == hashlib.sha256(TEXT).hexdigest()
    finally:
        folder.chmod(0o755)
    assert host.requests == 0


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(200, ARCHIVE[:40], "Could not download"), (200, ARCHIVE[::-1], "checksum"), (404, ARCHIVE, "HTTP")],
    ids=["cut short", "corrupted", "gone"],
)
def test_a_broken_download_leaves_nothing_behind(folder, host, status, body, cause):
    host.status, host.body = status, body
    with pytest.raises(UserError, match=cause):
        load_corpus("tatoeba")
    assert list(folder.iterdir()) == []
    host.status, host.body = 200, ARCHIVE
    assert load_corpus("tatoeba").pairs == PAIRS


def test_without_a_network_the_error_says_where_to_put_the_file(folder, monkeypatch):
    with socket.socket() as deaf:  # bound but not listening, so that connections are refused
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, deaf.getsockname()[1])
        with pytest.raises(UserError) as caught:
            load_corpus("tatoeba")
    assert str(folder / "fra-eng.zip") in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_folder_that_cannot_be_made_is_named(folder, host):
    folder.write_text("a file in the way")
    with pytest.raises(UserError, match="SEQ2SEQ_DATA"):
        load_corpus("tatoeba")


def test_anything_else_is_a_path(tmp_path):
    (tmp_path / "mine.tsv").write_bytes(TEXT)
    corpus = load_corpus(str(tmp_path / "mine.tsv"))
    assert (corpus.name, corpus.pairs, corpus.sha256) == ("mine.tsv", PAIRS, hashlib.sha256(TEXT).hexdigest())


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UserError, match="tatoeba, gatitos"):
        load_corpus("tatoba")
    with pytest.raises(UserError, match="builtin or tatoeba"):
        load_test_set("flores")


def test_gatitos_gives_one_clean_translation_a_pair():
    if not (corpora.data_folder() / "gatitos-en_fr.tsv").exists():
        pytest.skip("GATITOS has not been downloaded")
    corpus = load_corpus("gatitos")
    assert len(corpus.pairs) == 3999
    assert f"sha256:{corpus.sha256}" == corpora.DOWNLOADS["gatitos"].checksum
    assert not any(set(pair.french) & set(";/|([\t") for pair in corpus.pairs)

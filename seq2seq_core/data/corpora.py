"""The corpora and test sets that the package knows by name, and where they are kept."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from seq2seq_core.data.files import read_file
from seq2seq_core.data.pairs import pairs_in, read_pairs
from seq2seq_core.data.split import Item, Pair, group, select
from seq2seq_core.errors import UserError

SETS = Path(__file__).parent / "sets"
TIMEOUT_SECONDS = (5, 30)  # to connect, and between one piece of the file and the next


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    pairs: list[Pair]
    sha256: str  # of the file once unzipped, so that two packings of one text agree
    credit: str


@dataclass(frozen=True, slots=True)
class Download:
    file_name: str
    url: str
    checksum: str
    credit: str


DOWNLOADS = {
    "tatoeba": Download(
        "fra-eng.zip",
        "https://d2l-data.s3-accelerate.amazonaws.com/fra-eng.zip",
        "sha1:94646ad1522d915e7b0f9296181140edcf86a4f5",  # as given in Dive into Deep Learning
        "Tatoeba's contributors and manythings.org/anki, CC BY 2.0 FR",
    ),
    "gatitos": Download(
        "gatitos-en_fr.tsv",
        "https://raw.githubusercontent.com/google-research/url-nlp/"
        "ec1cfc8ca7c1e26a59f122f4a2a5bb94910bfa15/gatitos/en_fr.tsv",
        "sha256:c845c0ad03f1ef62e18bacf2c37b8d66413e61d42bcc1375af5d0ff886a260c9",
        "GATITOS, Google Research, CC BY 4.0",
    ),
}
PACKAGED = ("everyday", "general", "prose", "general-validation")


def data_folder() -> Path:
    return Path(os.environ.get("SEQ2SEQ_DATA") or platformdirs.user_cache_dir("seq2seq")).expanduser()


def load_corpus(name_or_path: str | os.PathLike[str]) -> Corpus:
    """A corpus by its name, downloaded if need be, or else a user's own file of pairs."""
    name = os.fspath(name_or_path)
    if name in DOWNLOADS:
        path, credit = _fetch(DOWNLOADS[name]), DOWNLOADS[name].credit
    elif name in PACKAGED:
        path, credit = SETS / f"{name}.tsv", "Model-written for this package"
    else:
        path = Path(name).expanduser()
        if not path.exists():
            known = ", ".join([*DOWNLOADS, *PACKAGED])
            raise UserError(f"{name} is neither a file nor the name of a corpus ({known}).")
        # Checkpoints record the name and get published, so it leaves out the user's folders.
        name, credit = path.name, "The user's own file"
    file = read_file(path)
    return Corpus(name, pairs_in(file), hashlib.sha256(file.data).hexdigest(), credit)


@cache
def load_test_set(name: str) -> list[Item]:
    """The model-written built-in set, or Tatoeba's test part. Callers share the list: do not change it."""
    if name == "builtin":
        return group(read_pairs(SETS / "builtin.tsv"))
    if name == "tatoeba":
        return group(select(load_corpus("tatoeba").pairs, "test"))
    raise UserError(f"There is no test set named {name!r}. Choose builtin or tatoeba.")


def _fetch(download: Download) -> Path:
    path = data_folder() / download.file_name
    # A file that is here was either verified or put here by the user, who may have another edition.
    if path.exists():
        return path

    # Imported here because most runs download nothing, and these are slow to import.
    import pooch
    import requests

    cure = f"Get {download.url} another way and save it as {path}."
    try:
        # Pooch writes under a temporary name, and renames the file only once its checksum is right.
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS, chunk_size=65_536)
        pooch.get_logger().setLevel("WARNING")  # the bar shows progress, and a failure stays one line
        pooch.retrieve(download.url, download.checksum, path.name, path.parent, downloader=downloader)
    except requests.RequestException as error:
        raise UserError(f"Could not download {path.name} ({type(error).__name__}). {cure}") from error
    except ValueError as error:
        raise UserError(f"The download of {path.name} had the wrong checksum. {cure}") from error
    except OSError as error:
        raise UserError(
            f"Cannot save {path.name} in {path.parent}: {error.strerror or 'it is not writable'}. "
            "Set SEQ2SEQ_DATA to another folder."
        ) from error
    return path

"""Fetch files from the Hugging Face Hub, or from its cache on this computer.

Each function imports the Hub's client itself: it is slow to import, and the classroom models need none of it.
"""

import hashlib
import sys
import threading
from contextlib import suppress
from pathlib import Path

from seq2seq_core.errors import UserError
from seq2seq_core.storage import reading

T5_FILES = ("tokenizer.json", "model.safetensors")
TIMEOUT_SECONDS = 4


class Unreachable(UserError):
    """A pretrained model is needed, and cannot be downloaded."""

    @classmethod
    def because(cls, repo: str, reason: str) -> "Unreachable":
        return cls(
            f"Could not download {repo} from the Hugging Face Hub: {reason}. "
            "The model named transformer works offline."
        )


def connection_problem() -> str | None:
    """Why the Hub is out of reach, or None if it answers. The client itself can wait for ever to find out."""
    import httpx2
    from huggingface_hub import constants, get_session

    if constants.is_offline_mode():
        return "HF_HUB_OFFLINE is set"
    answered = threading.Event()

    def knock() -> None:
        with suppress(httpx2.HTTPError, httpx2.InvalidURL, OSError):
            get_session().head(constants.ENDPOINT, timeout=TIMEOUT_SECONDS, follow_redirects=False)
            answered.set()

    # A socket's timeout does not cover looking up a name, and starts again for each address that is found.
    thread = threading.Thread(target=knock, daemon=True)
    thread.start()
    thread.join(TIMEOUT_SECONDS)
    return None if answered.is_set() else f"there is no answer from {constants.ENDPOINT}"


def cached(repo: str, revision: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repo, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def fetch(repo: str, revision: str, name: str) -> Path:
    """One file at a pinned revision. A pinned file never changes, so a cached one needs no network."""
    if path := cached(repo, revision, name):
        return path
    import httpx2
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    if problem := connection_problem():
        raise Unreachable.because(repo, problem)
    try:
        remote = get_hf_file_metadata(hf_hub_url(repo, name, revision=revision))
        print(f"Downloading {name} of {repo} ({(remote.size or 0) / 1e6:.0f} MB), once.", file=sys.stderr)
        path = Path(hf_hub_download(repo, name, revision=revision))
    except (httpx2.HTTPError, OSError, RuntimeError) as error:
        raise Unreachable.because(repo, _reason(error)) from error
    # Files in Xet storage are addressed by hashes of their own, and left to its client.
    if remote.xet_file_data is None and not _has_hash(path, remote.etag or ""):
        path.resolve().unlink()  # the cache's entries are links to its files
        path.unlink(missing_ok=True)
        raise Unreachable.because(repo, f"{name} arrived damaged, so try again")
    return path


def fetch_checkpoint(repo: str, files: tuple[str, ...]) -> Path:
    """The newest version of a published checkpoint, or the cached one when the Hub does not answer."""
    import httpx2
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    problem = connection_problem()

    def download(*names: str) -> Path:
        return Path(snapshot_download(repo, allow_patterns=list(names), local_files_only=bool(problem)))

    try:
        # The config comes first, so that some other kind of model is refused before its gigabytes arrive.
        with disable_progress_bars():
            config = download("config.json") / "config.json"
        if not config.is_file() or not _is_ours(config):
            raise UserError(f"{repo} is on the Hugging Face Hub, but is not a checkpoint of this package.")
        return download(*files)
    except UserError:
        raise
    except (httpx2.HTTPError, OSError, RuntimeError, ValueError) as error:
        raise UserError(
            f"{repo} is not a folder here, and could not be fetched from the Hugging Face Hub: "
            f"{problem or _reason(error)}."
        ) from error


def _is_ours(config: Path) -> bool:
    with reading(config):
        return b'"format_version"' in config.read_bytes()


def _reason(error: Exception) -> str:
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    if isinstance(error, HFValidationError):
        return "that is not a valid name there"
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        missing = status in (401, 403, 404)
        return "it does not exist, or needs `hf auth login`" if missing else f"it answered HTTP {status}"
    if isinstance(error, OSError) and error.strerror:  # a full disk, or a cache that cannot be written
        return error.strerror
    return f"the transfer broke off ({type(error).__name__}), so try again"


def _has_hash(path: Path, etag: str) -> bool:
    """The client checks only a download's size, but the Hub's ETag is a hash of its content."""
    if len(etag) == 64:  # a large file
        digest = hashlib.sha256()
    elif len(etag) == 40:  # a small one, hashed as Git does
        digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    else:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == etag

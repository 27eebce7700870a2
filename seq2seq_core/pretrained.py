"""Fetch files from the Hugging Face Hub, or from its cache on this computer."""

import sys
from pathlib import Path

from seq2seq_core.errors import UserError

T5_FILES = ("tokenizer.json", "model.safetensors")
TIMEOUT_SECONDS = 4


class Unreachable(UserError):
    """The Hub is needed and does not answer."""


def cached(repo: str, revision: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache  # slow to import, and the classroom models need none

    path = try_to_load_from_cache(repo, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def fetch(repo: str, revision: str, name: str) -> Path:
    """One file at a pinned revision. A pinned file never changes, so a cached one needs no network."""
    if path := cached(repo, revision, name):
        return path
    import httpx2
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # A download retries for a long time, so one quick request first finds out whether it can work at all.
        size = get_hf_file_metadata(hf_hub_url(repo, name, revision=revision), timeout=TIMEOUT_SECONDS).size
        print(f"Downloading {name} of {repo} ({(size or 0) / 1e6:.0f} MB), once.", file=sys.stderr)
        return Path(hf_hub_download(repo, name, revision=revision))
    except (httpx2.HTTPError, OSError) as error:
        raise Unreachable(
            f"Could not download {repo} from the Hugging Face Hub ({type(error).__name__}). "
            "The model named transformer works offline."
        ) from error


def fetch_checkpoint(repo: str, files: tuple[str, ...]) -> Path:
    """The newest version of a published checkpoint, or the cached one when the Hub does not answer."""
    import httpx2
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repo, allow_patterns=list(files), etag_timeout=TIMEOUT_SECONDS))
    except (httpx2.HTTPError, OSError, ValueError) as error:
        raise UserError(
            f"{repo} is not a folder here, and could not be fetched from the Hugging Face Hub ({type(error).__name__})."
        ) from error

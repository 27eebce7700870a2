"""Publish on the Hugging Face Hub: a checkpoint as a model repository, or the whole app as a Space."""

import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from seq2seq_core import checkpoint, pretrained
from seq2seq_core import space as staging
from seq2seq_core.data.seen import Seen
from seq2seq_core.errors import UserError
from seq2seq_core.storage import reading

FREE = "cpu-basic"
POLL_SECONDS = 2.0
NOTICE_SECONDS = 30.0  # how long the Hub may take to start a build
BUILD_SECONDS = 45 * 60.0
LOG_LINES = 30

_LOG_IN = "Run `hf auth login`, or set HF_TOKEN, with a token that has write access."
_BUSY = ("BUILDING", "RUNNING_BUILDING", "APP_STARTING", "RUNNING_APP_STARTING")


def push(folder: Path, repo: str, *, private: bool = False) -> str:
    """Publish a checkpoint and its model card. Returns the repository's address."""
    _check_name(repo, "USER/REPO")
    files = _checkpoint_files(folder)
    files[checkpoint.CARD] = files[checkpoint.CARD].replace(b"FOLDER_OR_REPO", repo.encode())
    with _connected(repo) as api:
        url = api.create_repo(repo, private=private or None, exist_ok=True)
        if private and not api.model_info(repo).private:
            raise UserError(
                f"{repo} exists and is public. Make it private in its settings, or use a new name."
            )
        _commit(api, repo, "model", files, old=set(api.list_repo_files(repo)) & set(checkpoint.FILES))
    return str(url)


def deploy(
    space: str,
    hardware: str | None = None,
    *,
    dry_run: Path | None = None,
    sleep_minutes: int = 15,
    yes: bool = False,
) -> str:
    """Create or update a Space, and wait until it runs. Returns its address, or the folder of a dry run."""
    _check_name(space, "USER/SPACE")
    asked = None if hardware is None else _check_hardware(hardware)
    if dry_run is not None:
        staging.stage(dry_run, staging.files(gpu=_has_gpu(hardware or FREE)))
        return str(dry_run)
    with _connected(space) as api:
        old = _existing(api, space)
        target = hardware or (old.hardware if old else FREE)
        _refuse_zero_gpu(target)
        files = staging.files(gpu=_has_gpu(target))
        sleep = None if target == FREE else sleep_minutes * 60  # free hardware's is fixed
        if target != FREE:
            _agree_to_pay(api, space, target, sleep_minutes, yes=yes)

        # Hardware comes before files, so that an account that cannot pay leaves its Space as it was.
        moved = old is None or target != old.hardware
        if old is None:
            api.create_repo(
                space, repo_type="space", space_sdk="gradio", space_hardware=asked, space_sleep_time=sleep
            )
        elif asked and moved:
            api.request_space_hardware(space, asked, sleep_time=sleep)
        elif sleep:
            api.set_space_sleep_time(space, sleep)

        commit = _commit(api, space, "space", files, old=old.files if old else ())
        rebuilds = old is None or moved or commit != old.commit
        if old and (old.stage == "PAUSED" or not (rebuilds or old.stage in ("RUNNING", *_BUSY))):
            api.restart_space(space)
            rebuilds = True
        return _wait(api, space, rebuilds=rebuilds)


def _check_name(name: str, form: str) -> None:
    with suppress(HFValidationError):
        validate_repo_id(name)
        if "/" in name:
            return
    raise UserError(f"{name!r} is not of the form {form}, in letters, digits, '-', '_' and '.'.")


def _checkpoint_files(folder: Path) -> dict[str, bytes]:
    """Only a checkpoint that loads is published, and without the state that resumes its training."""
    checkpoint.load(checkpoint.read_config(folder), folder)
    Seen.read(folder / checkpoint.SEEN)
    files = {}
    for name in checkpoint.FILES:
        if name == checkpoint.CARD or (folder / name).exists():
            with reading(folder / name) as path:
                files[name] = path.read_bytes()
    return files


@contextmanager
def _connected(repo: str) -> Iterator[HfApi]:
    """A client that is logged in. Whatever the Hub then refuses becomes one line that says what to do."""
    if get_token() is None:
        raise UserError(f"You are not logged in to Hugging Face. {_LOG_IN}")
    if problem := pretrained.connection_problem():
        raise UserError(f"Cannot reach the Hugging Face Hub: {problem}.")
    api = HfApi()
    try:
        api.whoami()  # with a bad token, a private repository would only seem to be missing
        yield api
    except UserError:
        raise
    except HfHubHTTPError as error:
        status = error.response.status_code
        said = f"HTTP {status}: {error.server_message}" if error.server_message else f"HTTP {status}"
        if status == 401:
            raise UserError(f"Hugging Face does not accept your token. {_LOG_IN}") from error
        if status == 402:
            raise UserError(
                f"Hugging Face wants payment for {repo} ({said}). A Gradio Space needs a paid plan, and "
                f"billed hardware needs credit: see {api.endpoint}/settings/billing. "
                "`seq2seq serve --host 0.0.0.0` serves a class from this computer for nothing."
            ) from error
        if status == 403:
            raise UserError(
                f"Your token may not write to {repo} ({said}). Check the name before the slash. {_LOG_IN}"
            ) from error
        raise UserError(f"Hugging Face refused a request for {repo} ({said}).") from error
    except (httpx2.HTTPError, OSError, RuntimeError) as error:
        raise UserError(f"The connection broke off ({type(error).__name__}). Run this again.") from error


def _commit(api: HfApi, repo: str, kind: str, files: dict[str, bytes], old: Iterable[str]) -> str:
    """Replace the files `old` by `files` in one commit, so that nobody sees half of each. Returns its id."""
    print(f"Uploading {len(files)} files ({sum(map(len, files.values())) / 1e6:.0f} MB).", file=sys.stderr)
    added = [CommitOperationAdd(name, content) for name, content in files.items()]
    deleted = [CommitOperationDelete(name) for name in sorted(old) if name not in files]
    try:
        return api.create_commit(repo, [*deleted, *added], repo_type=kind, commit_message="Publish").oid
    except ValueError as error:  # such as a model card whose front matter the Hub rejects
        raise UserError(f"Hugging Face refused the files: {' '.join(str(error).split())}") from error


def _check_hardware(name: str) -> SpaceHardware:
    _refuse_zero_gpu(name)
    try:
        return SpaceHardware(name)
    except ValueError:
        names = ", ".join(option.value for option in SpaceHardware if not option.startswith("zero"))
        raise UserError(f"There is no hardware {name!r}. Choose from {names}.") from None


def _refuse_zero_gpu(hardware: str) -> None:
    if hardware.lower().startswith("zero"):
        raise UserError(
            "ZeroGPU runs PyTorch, and this app runs on JAX. Use --hardware t4-small or --hardware cpu-basic."
        )


def _has_gpu(hardware: str) -> bool:
    return not hardware.startswith("cpu")


@dataclass(frozen=True)
class _Space:
    commit: str | None
    files: set[str]
    hardware: str
    stage: str


def _existing(api: HfApi, space: str) -> _Space | None:
    """The Space that is to be updated, if there is one."""
    try:
        info = api.space_info(space)
    except RepositoryNotFoundError:
        return None
    files = set(api.list_repo_files(space, repo_type="space")) - {".gitattributes"}
    if staging.MANIFEST not in files and files - {"README.md"}:
        raise UserError(f"{space} holds another app, which this would delete. Empty it, or use a new name.")
    runtime = api.get_space_runtime(space)
    # A Space that is asleep has no current hardware, and wakes on the requested one.
    return _Space(info.sha, files, runtime.requested_hardware or runtime.hardware or FREE, runtime.stage)


def _agree_to_pay(api: HfApi, space: str, hardware: str, sleep_minutes: int, *, yes: bool) -> None:
    print(
        f"{space} will run on {hardware}, which Hugging Face bills{_price(api, hardware)} while it is awake. "
        f"It sleeps after {sleep_minutes} minutes unused, and any visitor wakes it.",
        file=sys.stderr,
    )
    if not yes:
        print("Start it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise UserError("Nothing was deployed. To start billed hardware, answer y or add --yes.")


def _price(api: HfApi, hardware: str) -> str:
    with suppress(httpx2.HTTPError, KeyError):  # the warning matters more than its figure
        for offer in api.list_spaces_hardware():
            if offer.name == hardware and offer.unit_label == "minute":
                return f" at ${offer.unit_cost_usd * 60:.2f} an hour"
    return ""


def _wait(api: HfApi, space: str, *, rebuilds: bool) -> str:
    url = f"{api.endpoint}/spaces/{space}"
    print(f"Waiting for {url} to build and start. It carries on if you stop waiting.", file=sys.stderr)
    # For a moment after a commit the Hub still reports how the last build ended.
    deadline = time.monotonic() + (NOTICE_SECONDS if rebuilds else 0)
    while time.monotonic() < deadline and api.get_space_runtime(space).stage not in _BUSY:
        time.sleep(POLL_SECONDS)
    try:
        runtime = api.wait_for_space(space, timeout=BUILD_SECONDS, poll_interval=POLL_SECONDS)
    except TimeoutError:
        raise UserError(f"{space} is still not running. Watch it, or pause it, at {url}.") from None
    if runtime.stage == "RUNNING":
        return url
    if message := runtime.raw.get("errorMessage"):
        print(message, file=sys.stderr)
    with suppress(httpx2.HTTPError):  # a build that never began has no log
        for line in deque(api.fetch_space_logs(space, build=runtime.stage != "RUNTIME_ERROR"), LOG_LINES):
            print(line.rstrip("\n"), file=sys.stderr)
    raise UserError(f"{space} did not start: it ended as {runtime.stage}. Its whole log is at {url}.")

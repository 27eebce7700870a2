"""From a path to bytes and from bytes to text, within limits. A zip stands for the one file that it holds."""

import io
import math
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import charset_normalizer

from seq2seq_core.errors import UserError

MB = 1_000_000

# What Excel, Notepad and Unix tools write for English and French, in order of preference. The old Mac and
# DOS code pages are left out, since a short file in one of them cannot be told from cp1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True, slots=True)
class FileLimits:
    """The most that is read from one file. The defaults suit someone working on their own computer."""

    bytes: int = 1000 * MB
    unzipped_bytes: int = 2000 * MB  # an xlsx file is a zip too
    rows: int = 10_000_000

    def check_rows(self, name: str, rows: int) -> None:
        if rows > self.rows:
            raise UserError(f"{name} has {rows:,} rows, and the limit is {self.rows:,}.")


DEFAULT_LIMITS = FileLimits()
UPLOAD_LIMITS = FileLimits(bytes=20 * MB, unzipped_bytes=50 * MB, rows=20_000)


@dataclass(frozen=True, slots=True)
class File:
    name: str  # for messages; without its folder, which for an upload is the server's business
    data: bytes
    is_workbook: bool = False

    def text(self) -> str:
        """The file's text, with every kind of line end made a line feed."""
        # Left to judge which reading looks tidiest, the library takes a short UTF-8 file's "5€" for "5â‚¬".
        matches = charset_normalizer.from_bytes(self.data, cp_isolation=ENCODINGS, threshold=math.inf)
        match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
        if match is None or "\0" in str(match):
            raise UserError(f"{self.name} is not text in a known encoding. Save it as CSV UTF-8 or as xlsx.")
        # Joining Windows files leaves byte-order marks in the middle and a Ctrl-Z at the end.
        text = str(match).replace("\ufeff", "").removesuffix("\x1a")
        return text.replace("\r\n", "\n").replace("\r", "\n")


def read_file(path: str | os.PathLike[str], limits: FileLimits = DEFAULT_LIMITS) -> File:
    """Read a file, or the one inside it if it is a zip. Its content tells its kind, since names mislead."""
    path = Path(path).expanduser()
    try:
        size = path.stat().st_size
        with path.open("rb") as stream:
            # A pipe reports no size, so the read itself is bounded too.
            data = b"" if size > limits.bytes else stream.read(limits.bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    if max(size, len(data)) > limits.bytes:
        raise UserError(f"{path.name} is larger than the limit of {limits.bytes / MB:g} MB.")
    return _unpack(path.name, data, limits, zipped=False)


def _unpack(name: str, data: bytes, limits: FileLimits, zipped: bool) -> File:
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # the container of .xls, and of workbooks with a password
        return File(name, data, is_workbook=True)
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return File(name, data)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.unzipped_bytes:
                raise UserError(f"{name} unzips to more than the limit of {limits.unzipped_bytes / MB:g} MB.")
            if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):  # xlsx, ods
                if archive.testzip() is not None:
                    raise zipfile.BadZipFile
                return File(name, data, is_workbook=True)
            if "[Content_Types].xml" in archive.namelist():
                raise UserError(f"{name} is an Office file of another kind. Save the pairs as xlsx or CSV.")
            if zipped:
                raise UserError(f"{name} is a zip inside a zip. Unzip it first.")
            member = _only_member(name, archive)
            inner = archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise UserError(f"{name} is damaged or incomplete. Download or save it again.") from error
    except RuntimeError as error:  # how zipfile reports a password, or a compression that it lacks
        raise UserError(f"{name} has a password or an unusual compression. Unzip it first.") from error
    return _unpack(f"{PurePosixPath(member).name} in {name}", inner, limits, zipped=True)


def _only_member(name: str, archive: zipfile.ZipFile) -> str:
    members = [member for member in archive.namelist() if not _is_packaging(member)]
    if not members:
        raise UserError(f"{name} holds no file of pairs.")
    if len(members) > 1:
        some = ", ".join(map(repr, members[:3])) + (", …" if len(members) > 3 else "")
        raise UserError(f"{name} holds {len(members)} files ({some}). Unzip it and give the one to read.")
    return members[0]


def _is_packaging(member: str) -> bool:
    """Folders, notes to the reader, and what macOS and Windows slip into a zip."""
    last = member.replace("\\", "/").rpartition("/")[2].lower()
    extras = (".", "~$", "_about", "readme", "license", "licence", "thumbs.db", "desktop.ini")
    return not last or "__MACOSX" in member or last.startswith(extras)

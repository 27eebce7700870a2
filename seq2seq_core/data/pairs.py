"""The one reader of English-French pairs, for evaluating, training and uploads.

A row is read or refused, never skipped: only empty rows, a header and the titles above it are not pairs.
"""

import os
import re
from collections.abc import Iterator

from seq2seq_core.data.files import DEFAULT_LIMITS, UPLOAD_LIMITS, File, FileLimits, read_file
from seq2seq_core.data.header import MOST_COLUMNS, Header, find_header, role_of
from seq2seq_core.data.split import Pair
from seq2seq_core.data.tables import Table, parse_table
from seq2seq_core.data.workbooks import NotText, parse_workbook
from seq2seq_core.errors import UserError

__all__ = ["DEFAULT_LIMITS", "UPLOAD_LIMITS", "FileLimits", "pairs_in", "read_pairs"]

# A row number or sentence id, the attribution that manythings.org adds, or Tatoeba's language code.
_BOOKKEEPING = re.compile(r"\d+\.?|CC[- ]?(BY|0)\b.*|eng|fra")
_ENGLISH_WORDS = re.compile(r"\b(?:the|is|are|you|i|to|of|and|he|she|it|we|my|that|this|what)\b")
_FRENCH_WORDS = re.compile(r"\b(?:le|la|les|est|je|tu|vous|nous|il|elle|de|et|un|une|que|pas|suis)\b")


def read_pairs(
    path: str | os.PathLike[str],
    french_path: str | os.PathLike[str] | None = None,
    *,
    limits: FileLimits = DEFAULT_LIMITS,
) -> list[Pair]:
    """Read a table of pairs, or two line-aligned files. A row with several references gives several pairs."""
    file = read_file(path, limits)
    if french_path is None:
        return pairs_in(file, limits)
    french = read_file(french_path, limits)
    return _checked(f"{file.name} with {french.name}", list(_aligned_pairs(file, french, limits)))


def pairs_in(file: File, limits: FileLimits = DEFAULT_LIMITS) -> list[Pair]:
    if file.is_workbook:
        tables = _sheets_of_pairs(parse_workbook(file, limits))
    else:
        tables = [parse_table(file.name, _text(file, limits))]
    return _checked(file.name, [pair for table in tables for pair in _table_pairs(table)])


def _text(file: File, limits: FileLimits) -> str:
    text = file.text().rstrip("\n")
    limits.check_rows(file.name, text.count("\n") + 1)
    return text


def _aligned_pairs(english: File, french: File, limits: FileLimits) -> Iterator[Pair]:
    sides = []
    for file in (english, french):
        if file.is_workbook:
            raise UserError(f"{file.name} is a workbook, but two line-aligned files must be plain text.")
        text = _text(file, limits).rstrip()
        sides.append([line.strip() for line in text.split("\n")] if text else [])
    if len(sides[0]) != len(sides[1]):
        raise UserError(
            f"{english.name} has {len(sides[0]):,} lines but {french.name} has {len(sides[1]):,}. "
            "Line-aligned files must have the same number."
        )
    for number, (source, target) in enumerate(zip(*sides, strict=True), 1):
        if bool(source) != bool(target):
            empty, full = (french, english) if source else (english, french)
            raise UserError(f"{empty.name}, line {number}: it is empty, but that line of {full.name} is not.")
        if source and not (number == 1 and find_header({1: [source, target]})):
            yield Pair(source, target)


def _sheets_of_pairs(sheets: list[Table]) -> list[Table]:
    kept = [sheet for sheet in sheets if not _is_notes(sheet)]
    bare = [sheet for sheet in kept if find_header(sheet.rows) is None]
    if 0 < len(bare) < len(kept):
        raise bare[0].error(
            min(bare[0].rows),
            "unlike another sheet, this one has no header such as English, French. "
            "Add one if it holds pairs, or else hide or delete the sheet.",
        )
    return kept or sheets


def _is_notes(sheet: Table) -> bool:
    """A single column, unless its heading shows it to be pairs that lack a side."""
    rows = [list(filter(None, cells)) for cells in sheet.rows.values()]
    return all(len(cells) == 1 for cells in rows) and role_of(rows[0][0]) not in ("english", "french")


def _table_pairs(table: Table) -> Iterator[Pair]:
    for number, cells in table.rows.items():
        if len(cells) > MOST_COLUMNS:
            raise table.error(number, f"there are {len(cells):,} columns, and the limit is {MOST_COLUMNS}.")
    header = find_header(table.rows)
    if header is None:
        body = _without_comments(table.rows)
        english, french = _unnamed_columns(table, body)
    else:
        body = _below_header(table, header)
        english, french = header.english[0], header.french
    for number, cells in body.items():
        source = cells[english] if english < len(cells) else ""
        references = [cells[index] for index in french if index < len(cells) and cells[index]]
        if not source or not references:
            missing = "French" if source else "English"
            cure = "Fill it in or delete it."
            if header is None and number == min(body):
                cure = "Give two columns, and put a header such as English, French below any title."
            raise table.error(number, f"{_quote(next(filter(None, cells)))} has no {missing}. {cure}")
        if table.unit == "row":
            _check_typed(table, number, [source, *references])
        for reference in references:
            yield Pair(source, reference)


def _without_comments(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Anki's exports, among others, open with lines such as `#separator:tab`."""
    rows = dict(rows)
    for number, cells in list(rows.items()):
        if len(cells) > 1 or not cells[0].startswith("#"):
            break
        del rows[number]
    return rows


def _below_header(table: Table, header: Header) -> dict[int, list[str]]:
    names = table.rows[header.number]
    if len(header.english) > 1:
        first, second = (_quote(names[index]) for index in header.english[:2])
        raise table.error(header.number, f"both {first} and {second} could be the English. Rename one.")
    for number, cells in table.rows.items():
        if number == header.number:
            break
        filled = [index for index, cell in enumerate(cells) if cell]
        if header.english[0] in filled and header.french[0] in filled and not _is_label(cells[filled[0]]):
            cause = f"this could be a pair or a title, above the header on {table.unit} {header.number}."
            raise table.error(number, f"{cause} Move it below the header or delete it.")
    # Files that were joined repeat their header.
    body = {n: cells for n, cells in table.rows.items() if n > header.number and cells != names}
    for index in range(max(map(len, body.values()), default=0)):
        if (index >= len(names) or not names[index]) and not _is_bookkeeping(body, index):
            _check_empty(table, body, index)
    return body


def _is_label(cell: str) -> bool:
    """The start of a note about the file, such as `Teacher:` or `# Week 3`."""
    return cell.endswith(":") or cell.startswith("#")


def _unnamed_columns(table: Table, body: dict[int, list[str]]) -> tuple[int, tuple[int, ...]]:
    """Without a header, exactly two columns may hold sentences, and English comes first."""
    used = sorted({index for cells in body.values() for index, cell in enumerate(cells) if cell})
    if len(used) < 2:  # every row lacks a side, and the first will be reported
        first = used[0] if used else 0
        return first, (first + 1,)
    columns = [index for index in used if not _is_bookkeeping(body, index)]
    if len(columns) == 1 and len(body) > 2:
        number, index = min(body), next(index for index in used if index not in columns)
        cause = f"{_quote(body[number][index])} starts a column of numbers or credits, not of sentences."
        raise table.error(number, f"{cause} If it is meant, add a header such as English, French.")
    if len(columns) < 2:
        columns = used
    if len(columns) > 2:
        _check_empty(table, body, columns[2])
    return columns[0], (columns[1],)


def _is_bookkeeping(body: dict[int, list[str]], index: int) -> bool:
    """Ids and credits come on every row. A number on just some is the tail of an unquoted `1,5`."""
    return all(index < len(cells) and _BOOKKEEPING.fullmatch(cells[index]) for cells in body.values())


def _check_empty(table: Table, body: dict[int, list[str]], index: int) -> None:
    for number, cells in body.items():
        if index < len(cells) and cells[index]:
            raise table.error(
                number,
                f"{_quote(cells[index])} is in a column with no name. Name the columns in a header "
                "(English, French, French 2, Notes), or quote any sentence that holds the separator.",
            )


def _check_typed(table: Table, number: int, cells: list[str]) -> None:
    for cell in cells:
        if isinstance(cell, NotText):
            cause = f"the spreadsheet turned a cell into {cell}."
            raise table.error(number, f"{cause} Format the column as Text and type it again.")


def _checked(name: str, pairs: list[Pair]) -> list[Pair]:
    if not pairs:
        raise UserError(f"{name} holds no pairs.")
    # Swapped sides would train and score without complaint, and only ever give nonsense.
    first = " ".join(pair.english[:500] for pair in pairs[:200]).lower()
    second = " ".join(pair.french[:500] for pair in pairs[:200]).lower()
    if _outnumber(_FRENCH_WORDS, _ENGLISH_WORDS, first) and _outnumber(_ENGLISH_WORDS, _FRENCH_WORDS, second):
        raise UserError(
            f"{name} seems to give French where English should be, starting with {_quote(pairs[0].english)}. "
            "Put English first, or name the columns in a header: French, English."
        )
    return pairs


def _outnumber(many: re.Pattern[str], few: re.Pattern[str], text: str) -> bool:
    return len(many.findall(text)) >= 2 + 3 * len(few.findall(text))


def _quote(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else cell[:40] + "…")

"""From delimited text to rows of cells: which character parts the columns, and whether quotes are syntax."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from seq2seq_core.data.header import find_header
from seq2seq_core.errors import UserError

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
SAMPLE_CHARACTERS = 20_000

_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?[\t;, ]*\n', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")((?:[^"\t]|"")*+)"(?![^\t\n])')


@dataclass(frozen=True, slots=True)
class Table:
    """The rows that hold anything, by line number. Cells are trimmed; no row ends in an empty one."""

    name: str
    rows: dict[int, list[str]]
    unit: str = "line"

    def error(self, number: int, cause: str) -> UserError:
        return UserError(f"{self.name}, {self.unit} {number}: {cause}")


def trim(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def unwrap(cell: str) -> str:
    """A line break inside a cell is layout: the sentence goes on."""
    return " ".join(filter(None, map(str.strip, cell.split("\n")))) if "\n" in cell else cell


def parse_table(name: str, text: str) -> Table:
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = hint[1], "\n" + text[hint.end() :]  # the empty line keeps the numbering
    else:
        delimiter = _choose_delimiter(name, text)
    return Table(name, dict(_rows(name, text, delimiter)))


def _rows(name: str, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "\t" and not _quotes_are_syntax(text):
        for number, line in enumerate(text.split("\n"), 1):
            if cells := trim(line.split("\t")):
                yield number, cells
        return
    # Without `strict`, one stray quote would swallow the rows after it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            if cells := trim([unwrap(cell) for cell in row]):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{name}, line {number}: a cell that opens with a quote does not end with one, or is too long. "
            'Put the whole cell in quotes and double those inside it (""), or part the columns with tabs.'
        ) from error


def _quotes_are_syntax(text: str) -> bool:
    """Tell a spreadsheet's tab-delimited text from a plain TSV, where `"` is just a character."""
    if '"' not in text:
        return False
    rest = _QUOTED_CELL.sub("", text)
    if '"' in rest:  # a spreadsheet leaves no quote outside a quoted cell
        return False
    quoted = _QUOTED_CELL.findall(text)
    if any("\n" in cell for cell in quoted):
        # Either a cell of two lines, which leaves a line without a tab, or a quotation that spans two pairs.
        return any(line.strip() and "\t" not in line for line in text.split("\n"))
    if any('""' in cell for cell in quoted):
        return True
    if len(quoted) > 2 and not any(map(str.isalpha, rest)):  # some tools quote every cell of text
        return True
    # Excel quotes exactly those cells that hold its list separator.
    return any(mark not in rest and all(mark in cell for cell in quoted) for mark in ",;")


def _choose_delimiter(name: str, text: str) -> str:
    """The delimiter that makes the best table of the file's start. `csv.Sniffer` is misled by prose."""
    sample = text.lstrip()[:SAMPLE_CHARACTERS]
    fits = {delimiter: _fit(sample, delimiter) for delimiter in DELIMITERS}
    best, second = sorted(fits, key=fits.__getitem__, reverse=True)[:2]
    if not any(fits[best]):
        # Nothing makes two columns. Carry on with the likeliest, so that the error names the faulty line.
        return max(DELIMITERS, key=lambda delimiter: sample.count(delimiter) if '"' in sample else 0)
    if fits[best] == fits[second]:
        number = text.count("\n", 0, text.index(best)) + 1
        raise UserError(
            f"{name}, line {number}: the columns could be parted by {DELIMITERS[best]} or by "
            f"{DELIMITERS[second]}. Add a header such as English{best}French."
        )
    return best


def _fit(sample: str, delimiter: str) -> tuple[float, ...]:
    """Evidence for a delimiter, strongest first."""
    rows: dict[int, list[str]] = {}
    with suppress(UserError):  # the sample may end inside a quoted cell; the rows before it still count
        rows.update(_rows("", sample, delimiter))
    widths = Counter(len(cells) for cells in rows.values() if len(cells) > 1)
    if not widths:
        return (0,)
    has_header = find_header(rows) is not None
    mostly_tabs = delimiter == "\t" and 2 * widths.total() >= len(rows)  # sentences hold no tabs
    rows_of_one_width = max(widths.values())
    share_before_a_space = sample.count(delimiter + " ") / sample.count(delimiter)  # as punctuation is
    return has_header, mostly_tabs, rows_of_one_width, -share_before_a_space

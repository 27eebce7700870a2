"""From an Excel or LibreOffice workbook to rows of cells."""

import io
import re
import zipfile
from collections.abc import Sequence

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from seq2seq_core.data.files import File, FileLimits
from seq2seq_core.data.tables import Table, trim, unwrap
from seq2seq_core.errors import UserError

MOST_CELLS = 20_000_000

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)><(?!/)')


class NotText(str):
    """A date or a formula's error: the spreadsheet has replaced whatever was typed."""


def parse_workbook(file: File, limits: FileLimits) -> list[Table]:
    """One table for each visible sheet that holds anything."""
    _check_extent(file, limits)
    tables, height = [], 0
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        for about in workbook.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            height += sheet.end[0] + 1 if sheet.end else 0
            limits.check_rows(file.name, height)
            values: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = {number: _cells(row) for number, row in enumerate(values, 1)}
            if filled := {number: cells for number, cells in rows.items() if cells}:
                tables.append(Table(f"{file.name}, sheet {about.name!r}", filled, unit="row"))
    except PasswordError as error:
        raise UserError(f"{file.name} has a password. Save a copy without one.") from error
    except CalamineError as error:
        raise UserError(f"{file.name} is damaged, or not a workbook. Save it as xlsx or CSV.") from error
    return tables


def _cells(values: Sequence[object]) -> list[str]:
    texts = [_text(value) for value in values]
    return texts[: len(trim(texts))]


def _text(value: object) -> str:
    """A cell as the spreadsheet shows it by default."""
    if isinstance(value, str):
        return unwrap(value.strip())
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return f"{value:.15g}"  # Excel keeps 15 digits, and stores 42 as 42.0
    return NotText(value.value if isinstance(value, CellError) else value)


def _check_extent(file: File, limits: FileLimits) -> None:
    """Calamine allocates a sheet's whole rectangle, so one stray cell far away could exhaust the memory."""
    if not file.data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/"):
                continue
            height = width = 0
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                column = sum(
                    (letter - ord("A") + 1) * 26**place for place, letter in enumerate(cell[1][::-1])
                )
                height, width = max(height, int(cell[2])), max(width, column)
                if height > limits.rows:
                    raise UserError(f"{file.name} reaches row {height:,}, and the limit is {limits.rows:,}.")
                if height * width > min(MOST_CELLS, 100 * limits.rows):
                    raise UserError(
                        f"{file.name} spans {height:,} rows by {width:,} columns, past the limit of "
                        f"{min(MOST_CELLS, 100 * limits.rows):,} cells. Clear the cells far from the pairs."
                    )

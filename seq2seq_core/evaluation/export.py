"""Results for other eyes: a summary for the terminal, and a CSV file for a spreadsheet."""

import csv
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from seq2seq_core.errors import UserError
from seq2seq_core.evaluation.report import Report, Scored, align


def as_text(name: str, report: Report) -> str:
    lines = [f"{name}: {report.sentences:,} sentences, with 95% intervals"]
    for metric, score, signature in (
        ("chrF", report.chrf, report.signature),
        ("BLEU", report.bleu, report.bleu_signature),
    ):
        lines.append(
            f"Corpus {metric} {score.value:5.1f}  ({score.low:.1f} to {score.high:.1f})  {signature}"
        )
    lines += ["", "  Words  Sentences  Mean sentence chrF"]
    for band in report.by_length:
        words = f"{band.min}-{band.max}"
        lines.append(f"{words:>7}  {band.count:9,}  {band.chrf:5.1f}  ({band.low:.1f} to {band.high:.1f})")
    return "\n".join(lines)


def write_csv(path: str | os.PathLike[str], systems: Mapping[str, Sequence[Scored]]) -> None:
    """One row a sentence, and two columns a system. A system that was stopped early leaves empty cells."""
    rows = align(systems.values())
    firsts = [next(iter(row.values())) for row in rows]
    most = max((len(first.item.references) for first in firsts), default=1)
    header = ["English", "Length in words"]
    header += [f"{name}: {column}" for name in systems for column in ("output", "sentence chrF")]
    header += [f"Reference {number}" for number in range(1, most + 1)]
    try:
        # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
        with Path(path).open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(_as_text, header))
            for first, row in zip(firsts, rows, strict=True):
                cells = [first.item.source, str(first.words)]
                for system in range(len(systems)):
                    cells += [row[system].output, f"{row[system].chrf:.2f}"] if system in row else ["", ""]
                cells += first.item.references
                writer.writerow(map(_as_text, cells + [""] * (len(header) - len(cells))))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def _as_text(cell: str) -> str:
    """A spreadsheet would run `=1+1`, or French dialogue such as `- Oui.`, as a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

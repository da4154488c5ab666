"""Text tables, with whichever separator a person or a spreadsheet chose."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trocar.core.errors import LabelError

SEPARATORS = "\t;,|"


class Row(NamedTuple):
    where: str
    cells: list[str]


def read_lines(path: Path) -> list[str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise LabelError(f"{path} is not UTF-8 text. Save it as UTF-8, in Excel as “CSV UTF-8”.") from error
    if max(map(len, lines), default=0) > csv.field_size_limit():
        raise LabelError(f"{path} has a line too long for a table. Export it again, or remove it.")
    return lines


def separator_of(line: str) -> str:
    """The separator that a line uses most, or a space if it has none."""
    return max((separator for separator in SEPARATORS if separator in line), key=line.count, default=" ")


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.strip()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def rows(path: Path, lines: Sequence[str], separator: str, start: int = 0) -> list[Row]:
    """The rows from one line on, without the empty ones."""
    table = (Row(f"{path}, line {n}", split(line, separator)) for n, line in enumerate(lines[start:], start + 1))
    return [row for row in table if any(row.cells)]

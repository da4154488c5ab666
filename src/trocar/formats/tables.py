"""Tables as people keep them: text with any separator, or the sheets of a workbook, perhaps under a title."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from trocar.core.errors import LabelError
from trocar.formats.files import disk_errors, read_bytes
from trocar.formats.values import with_point
from trocar.formats.workbooks import is_workbook, read_sheets
from trocar.media.owned import output

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = "\t;,|"
TITLE_ROWS = 50
_NUMBERS = re.compile(r'(?=.*\d[\s",;|]+[-\d])[-+\d\s.,;|"eE]+')
_NUMBER = re.compile(r'"?-?[\d.]+"?')
_NUMBERS_IN_A_TITLE = 3
_FORMULA = r"\s*[-=+@]"

type Fit = Callable[[Sequence[str]], int]
"""How many of a row's cells are headings that a format knows, or 0 if the row cannot be its header."""


class Row(NamedTuple):
    where: str
    cells: list[str]


class Table(NamedTuple):
    where: str
    name: str
    """The file's stem, or the sheet's title in a workbook of several tables."""
    headings: list[str]
    rows: list[Row]


def read_lines(path: Path) -> list[str]:
    try:
        lines = re.split(r"\r\n|\r|\n", read_bytes(path).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise LabelError(f"{path} is not UTF-8 text. Save it as UTF-8, in Excel as “CSV UTF-8”.") from error
    if max(map(len, lines)) > csv.field_size_limit():
        raise LabelError(f"{path} has a line too long for a table. Export it again, or remove it.")
    return lines


def read_names(path: Path | None) -> list[str]:
    """The lines of a list of classes, if there is one."""
    return [name for line in read_lines(path) if (name := line.strip())] if path else []


def separator_of(line: str) -> str:
    """The separator that a line uses most, or a space if it has none."""
    return max((separator for separator in SEPARATORS if separator in line), key=line.count, default=" ")


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, which may be a title with a stray quotation mark."""
    return [_from_text(cell) for cell in next(_reader([line], separator))]


def rows(path: Path, lines: Sequence[str], separator: str, start: int = 0) -> list[Row]:
    """The rows from one line on, without the empty ones."""
    reader = _reader(lines[start:], separator)
    table, line = [], start + 1
    try:
        for cells in reader:
            table.append(Row(f"{path}, line {line}", [_from_text(cell) for cell in cells]))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise LabelError(f"{path}, line {line}: a quotation mark is never closed. Close or remove it.") from error
    return [row for row in table if any(row.cells)]


def _reader(lines: Sequence[str], separator: str) -> Reader:
    text = (f"{line.strip() if separator == ' ' else line}\n" for line in lines)
    return csv.reader(text, delimiter=separator, skipinitialspace=True)


def headerless_rows(path: Path) -> list[Row]:
    """Rows of numbers. A title or a header above them is passed over, and a comma inside a cell marks decimals."""
    lines = read_lines(path)
    start = next((n for n, line in enumerate(lines[:TITLE_ROWS]) if _NUMBERS.fullmatch(line)), 0)
    if any(
        sum(map(bool, map(_NUMBER.fullmatch, re.split(r"[\s,;|]+", line)))) > _NUMBERS_IN_A_TITLE
        for line in lines[:start]
    ):
        start = 0  # rather a damaged row
    longest = max(lines[start:], key=len)
    separator = next(
        (each for each in "\t;|" if each in longest), "," if re.search(r"^[^ ]*,", longest.strip()) else " "
    )
    if table := rows(path, lines, separator, start):
        return [Row(where, [*map(with_point, cells)]) for where, cells in table]
    raise LabelError(f"{path} has no rows. Export it again, or remove it.")


def filled_width(cells: Sequence[str]) -> int:
    """Without the empty cells at the end."""
    return max(column for column, cell in enumerate(cells, 1) if cell)


def find_tables(path: Path, fit: Fit, head: str | None = None) -> list[Table]:
    """The tables that have a fitting header. With `head`, only as much is read as it takes to tell the format."""
    if is_workbook(path):
        found = []
        for title, sheet in read_sheets(path, None if head is None else 2 * TITLE_ROWS).items():
            where = f"{path}, sheet {title}"
            numbered = enumerate(sheet, 1)
            table = [Row(f"{where}, row {n}", [*map(_from_text, cells)]) for n, cells in numbered if any(cells)]
            if (header := _header([row.cells for row in table[:TITLE_ROWS]], fit)) is not None:
                found.append(_table(where, title, table[header:]))
        return found if len(found) > 1 else [table._replace(name=path.stem) for table in found]
    lines = read_lines(path) if head is None else head.splitlines()
    if (header := _header([split(line, separator_of(line)) for line in lines[:TITLE_ROWS]], fit)) is None:
        return []
    return [_table(str(path), path.stem, rows(path, lines, separator_of(lines[header]), header))]


def read_tables(path: Path, fit: Fit, header: str) -> list[Table]:
    """Whole tables, with every row as wide as its header. `header` says in words what that should hold."""
    if not (found := find_tables(path, fit)):
        raise LabelError(f"{path} has no header. Begin the table with a row of {header}.")
    if not any(table.rows for table in found):
        raise LabelError(f"{path} has no rows below its header. Add them, or remove the file.")
    for table in found:
        width = len(table.headings)
        for where, cells in table.rows:
            if any("\n" in cell and cell.count(separator_of(cell)) >= width - 1 > 1 for cell in cells):
                raise LabelError(f"{where}: a quotation mark takes in the rows below it. Close or remove it.")
            if len(cells) < width or any(cells[width:]):
                raise LabelError(
                    f"{where}: the row is {len(cells)} wide and the header {width}. "
                    "Make them agree, and put cells that hold the separator in quotation marks."
                )
    return [table for table in found if table.rows]


def _header(top: Sequence[list[str]], fit: Fit) -> int | None:
    """A title may have a heading's word in it too, so the best fit holds, then the widest, then the last."""
    best = max(reversed(top), key=lambda cells: (fit(cells), sum(map(bool, cells))), default=[])
    return top.index(best) if fit(best) else None


def _table(where: str, name: str, table: Sequence[Row]) -> Table:
    (_, header), *body = table
    width = filled_width(header)
    if body and all(any(cells[width : len(header)]) for _, cells in body):  # a last column without a heading
        width = len(header)
    return Table(where, name, header[:width], [row for row in body if row.cells != header])  # files joined end to end


def write_table(path: Path, table: Iterable[Iterable[object]]) -> None:
    """Write rows as they come. Without a byte-order mark, Excel would not take the file for UTF-8."""
    with (
        disk_errors(path, "write"),
        output(path) as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows(table)


def as_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{text}" if re.match(f"'*{_FORMULA}", text) else text


def _from_text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and re.match(f"'+{_FORMULA}", cell) else cell

"""Excel workbooks as rows of text, so that they read like the CSV files that Excel would save."""

import warnings
from contextlib import closing
from datetime import time, timedelta
from pathlib import Path
from zipfile import ZipFile

from trocar.core.errors import LabelError
from trocar.formats.files import MEGABYTE, refuse_large

LARGEST_UNPACKED = 500 * MEGABYTE
_ROWS, _COLUMNS = 2**20, 256


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_sheets(path: Path, most_rows: int | None) -> dict[str, list[list[str]]]:
    """The visible sheets by title. Formulas give their saved values, and defusedxml refuses entities."""
    import openpyxl  # it is slow to import, and most labels do without it

    try:
        with ZipFile(path) as archive:
            refuse_large(path, sum(member.file_size for member in archive.infolist()), LARGEST_UNPACKED)
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions that it would not save
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets = {}
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs state too few rows
                    cells = zip(range(most_rows or _ROWS), sheet.iter_rows(), strict=False)
                    rows = [[_shown(cell.value, cell.number_format) for cell in row[:_COLUMNS]] for _, row in cells]
                    width = max(map(len, rows), default=0)
                    sheets[sheet.title] = [row and row + [""] * (width - len(row)) for row in rows]
            return sheets
    except LabelError, OSError:
        raise
    except Exception as error:  # a damaged workbook fails in zip, zlib, XML or any of openpyxl's own checks
        raise LabelError(f"{path} is not a readable workbook. Save it again as .xlsx, without a password.") from error


def _shown(value: object, number_format: str | None) -> str:
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # Excel takes a typed 1:23 for hours and minutes, but shows it as typed.
        return f"{clock}:{seconds:06.3f}" if seconds or "s" in (number_format or "").lower() else clock
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()

"""Messages, progress and tables. Names that users chose are always shown as plain text."""

import io
import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trocar.project.videos import Video


_LOG_SECONDS = 30


def complain(problem: object) -> None:
    print(f"Error: {problem}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The first columns hold text and the others numbers, which line up on the right."""
    table = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (f"{cell:{'<' if n < text_columns else '>'}{widths[n]}}" for n, cell in enumerate(row))
        print("  ".join(cells).rstrip())


def print_videos(videos: Iterable[Video]) -> None:
    rows = [(video.name, video.operation, video.split, f"{video.frames:,}", str(video.size)) for video in videos]
    print_table(("Video", "Operation", "Split", "Frames", "Size"), rows, text_columns=3)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print("Warning: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr)


@contextmanager
def show_messages() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe's encoding may lack a letter of a name
            stream.reconfigure(errors="backslashreplace")
    logger, handler = logging.getLogger("trocar"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def progress[T](items: Iterable[T], description: str, total: int) -> Iterable[T]:
    """A bar with the time left on a terminal, and a line now and then in a log file."""
    if not total:
        return items
    return (_bar if sys.stderr.isatty() else _lines)(items, description, total)


def _bar[T](items: Iterable[T], description: str, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    name, left = TextColumn("{task.description:<28}", markup=False), TimeRemainingColumn(elapsed_when_finished=True)
    columns = (name, BarColumn(), MofNCompleteColumn(), left)
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=description)


def _lines[T](items: Iterable[T], description: str, total: int) -> Iterator[T]:
    print(f"{description} ({total:,})", file=sys.stderr)
    start = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - shown >= _LOG_SECONDS:
            minutes, seconds = divmod(round((now - start) / done * (total - done)), 60)
            print(f"{description}: {done:,} of {total:,}, {minutes}:{seconds:02d} left", file=sys.stderr)
            shown = now

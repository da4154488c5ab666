"""The usage timeline's two files, beside the detections."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from trocar.formats.tables import as_text, write_table
from trocar.metrics.usage import Usage

_COLUMNS = ("video", "class", "start", "end", "seconds_in_view", "path_pixels")


def usage_files(out: Path) -> list[Path]:
    """The table and the page."""
    return [Path(f"{out}.usage.csv"), Path(f"{out}.usage.html")]


def write_usage(files: Sequence[Path], videos: Mapping[str, Usage]) -> None:
    from trocar.reports.page import write_page
    from trocar.reports.usage import render

    table, page = files
    write_table(table, _rows(videos))
    write_page(page, render(videos))


def _rows(videos: Mapping[str, Usage]) -> Iterator[Sequence[str]]:
    yield _COLUMNS
    for video, usage in videos.items():
        for name, instrument in usage.instruments.items():
            for each in instrument.stretches:
                times = (f"{seconds:.3f}" for seconds in (each.start, each.end, each.seconds))
                yield as_text(video), as_text(name), *times, f"{each.path:.1f}"

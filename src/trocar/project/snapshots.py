"""Copies of the store. Labels are the one thing in a project that cannot be computed again."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from trocar.media.atomic import PARTIAL_FILES, replacing

FOLDER = "snapshots"
HOURLY = "hourly"
KEPT = 10
"""Of the hourly ones, and as many of the others, so that neither kind crowds out the other."""

_NAME = re.compile(r"(\d+)-(\d{8}T\d{6}Z)-([a-z-]+)\.sqlite")


@dataclass(frozen=True)
class Snapshot:
    number: int
    taken: datetime
    reason: str
    """`hourly`, or what was about to happen, such as `before-remove`."""
    file: Path


def list_snapshots(project: Path) -> list[Snapshot]:
    """Oldest first."""
    names = ((_NAME.fullmatch(file.name), file) for file in (project / FOLDER).glob("*.sqlite"))
    found = [Snapshot(int(name[1]), datetime.fromisoformat(name[2]), name[3], file) for name, file in names if name]
    return sorted(found, key=lambda snapshot: snapshot.number)


def is_due(project: Path) -> bool:
    latest = list_snapshots(project)[-1:]
    return not latest or abs(datetime.now(UTC) - latest[0].taken) >= timedelta(hours=1)


@contextmanager
def taking(db: sqlite3.Connection, project: Path, reason: str) -> Iterator[None]:
    """Copy the store now, and keep the copy if the block succeeds. The caller holds the store's write lock."""
    number = max((snapshot.number for snapshot in list_snapshots(project)), default=0) + 1
    for left_by_a_crash in (project / FOLDER).glob(PARTIAL_FILES):
        left_by_a_crash.unlink()
    with replacing(project / FOLDER / f"{number:04d}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{reason}.sqlite") as scratch:
        db.execute("VACUUM INTO ?", (str(scratch),))  # it reads every row, so a damaged store displaces no sound copy
        yield
    alike = [each for each in list_snapshots(project) if (each.reason == HOURLY) == (reason == HOURLY)]
    for old in alike[:-KEPT]:
        old.file.unlink()

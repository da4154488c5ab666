"""A project's folder and its SQLite file: opening, migrating, transactions and going back to a snapshot."""

import logging
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from trocar.core.errors import ProjectError, TrocarError
from trocar.media.atomic import replacing
from trocar.project import snapshots
from trocar.project.failures import HOW_TO_RESTORE, explained, is_sound

logger = logging.getLogger(__name__)

FILE_NAME = "trocar.sqlite"
CACHE_FOLDER = "cache"
MIGRATIONS = sorted((s for s in (files(__package__) / "migrations").iterdir() if s.name.endswith(".sql")), key=str)
"""Script N takes a store from version N - 1 to N. A released script never changes."""
BUSY_SECONDS = 30.0


class Transaction(sqlite3.Connection):
    """An open transaction, and the folder that its relative paths start from."""

    folder: Path

    def insert(self, table: str, **values: object) -> int:
        """Add a row and return its id. The table and column names come from code, never from users."""
        statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.execute(statement, tuple(values.values())).lastrowid or 0

    def column[T = int](self, query: str, *parameters: object) -> list[T]:
        return [value for (value,) in self.execute(query, parameters)]

    def stored_path(self, path: Path) -> str:
        """Relative to the project if it lies inside it, so that the two can move together."""
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()


type Carry = Callable[[Transaction, Transaction], None]
"""Adds to the second state what the first has. What it writes to the first is dropped."""


class Store:
    """Each transaction has a connection of its own, so threads and processes may share a project."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.file = self.folder / FILE_NAME

    def create(self) -> None:
        """Make an empty project, unless there is one."""
        self.refuse_loss()
        self.folder.mkdir(parents=True, exist_ok=True)
        with explained(self.file):
            self._connect().close()

    @contextmanager
    def starting(self, keep: bool) -> Iterator[Transaction]:
        """A new project's first transaction. It runs in memory, so that nothing is left behind if it fails."""
        self.refuse_loss()
        with explained(self.file), closing(self._connect(":memory:")) as db:
            self._begin(db, "BEGIN")
            yield db
            db.execute("COMMIT")
            if keep:
                self.create()
                with self._locked() as stored:
                    if _version(stored):
                        raise ProjectError(f"Another command has just started {self.folder}. Run this one again.")
                    db.backup(stored)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def surveying(self) -> Iterator[Transaction]:
        """For reading at length: a copy in memory, because no write can finish while the file is being read."""
        with explained(self.file), closing(self._connect(":memory:")) as copy:
            with self.reading() as db:
                _version(db)  # takes the lock, for which `backup` would wait without end
                db.backup(copy)
            yield copy

    @contextmanager
    def writing(self, before: str | None = None) -> Iterator[Transaction]:
        """All of the block's changes are on disk when it ends, or none if it fails.

        A block that destroys something names itself in `before`, and gets a snapshot of its own.
        """
        with self._transaction("BEGIN IMMEDIATE") as db, ExitStack() as stack:
            if before:
                stack.enter_context(self._snapshot(f"before-{before}"))
            elif snapshots.is_due(self.folder) and db.column("SELECT id FROM revisions LIMIT 1"):
                try:
                    stack.enter_context(self._snapshot(snapshots.HOURLY))
                except (OSError, sqlite3.OperationalError) as error:  # a few labels may fit where a copy does not
                    logger.warning("No snapshot of %s could be made: %s. Check the disk.", self.file, error)
            yield db

    @contextmanager
    def rehearsing(self) -> Iterator[Transaction]:
        """The block may write, but nothing is kept."""
        with self._transaction("BEGIN IMMEDIATE", "ROLLBACK") as db:
            yield db

    def restore(self, snapshot: Path, carry: Carry) -> bool:
        """Go back to a snapshot. The store as it is becomes one too or, if it is damaged, is put aside.

        Returns whether `carry` could amend it first. One of an earlier release stays fit for that release.
        """
        with explained(snapshot), closing(sqlite3.connect(snapshot)) as earlier:
            if not (is_sound(snapshot) and _version(earlier)):
                raise ProjectError(f"{snapshot} is damaged. Nothing was changed. Restore another snapshot.")
        with explained(self.file):
            if not is_sound(self.file):
                with replacing(self.file) as scratch:
                    shutil.copyfile(snapshot, scratch)
                    self.file.rename(self.folder / f"damaged-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.sqlite")
                return False
            with self._locked() as db, closing(self._connect(":memory:")) as copy, ExitStack() as stack:
                if _version(db):
                    stack.enter_context(snapshots.taking(db, self.folder, "before-restore"))
                with closing(sqlite3.connect(snapshot)) as earlier:
                    earlier.backup(copy)
                carried = _version(db) == _version(copy) == len(MIGRATIONS) and _carried(carry, db, copy)
                copy.backup(db)
                return carried

    @contextmanager
    def _transaction(self, begin: str, end: str = "COMMIT") -> Iterator[Transaction]:
        self.refuse_loss()
        if not self.file.exists():
            raise ProjectError(f"There is no project in {self.folder}. Start one with `trocar add VIDEO...`.")
        with explained(self.file), closing(self._connect()) as db:
            self._begin(db, begin)
            yield db
            db.execute(end)

    def _begin(self, db: Transaction, begin: str) -> None:
        self._migrate(db)
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA synchronous = EXTRA")  # or a power cut could bring the journal back, and undo a commit
        db.execute(begin)

    @contextmanager
    def _locked(self) -> Iterator[Transaction]:
        """For copying, which cannot be done inside a transaction: the lock is kept beyond one."""
        with closing(self._connect()) as db:
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            yield db

    def needs_upgrade(self) -> bool:
        with explained(self.file), closing(self._connect()) as db:
            return self._is_behind(db)

    def refuse_loss(self) -> None:
        """An empty project must not take the place of one that a snapshot could bring back."""
        if not (self.file.exists() and self.file.stat().st_size) and snapshots.list_snapshots(self.folder):
            raise ProjectError(f"{self.file} is gone or empty. {HOW_TO_RESTORE}")

    def _connect(self, database: str | None = None) -> Transaction:
        # The default rollback journal stays: projects live on network shares, where WAL is unsafe.
        db = sqlite3.connect(database or self.file, timeout=BUSY_SECONDS, isolation_level=None, factory=Transaction)
        db.folder = self.folder
        return db

    @contextmanager
    def _snapshot(self, reason: str) -> Iterator[None]:
        """Through a second connection, which sees the store as the open transaction found it."""
        with closing(self._connect()) as reader, snapshots.taking(reader, self.folder, reason):
            yield

    def _migrate(self, db: Transaction) -> None:
        if not self._is_behind(db):
            return
        db.execute("BEGIN IMMEDIATE")
        with ExitStack() as stack:
            if self._is_behind(db) and _version(db):  # another process may have migrated it meanwhile
                stack.enter_context(self._snapshot("before-upgrade"))
            for script in MIGRATIONS[_version(db) :]:
                for statement in _statements(script.read_text(encoding="utf-8")):  # `executescript` would commit
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        db.execute("COMMIT")

    def _is_behind(self, db: Transaction) -> bool:
        if (version := _version(db)) > len(MIGRATIONS):
            raise ProjectError(f"{self.file} was written by a newer Trocar (store version {version}). Upgrade Trocar.")
        return version < len(MIGRATIONS)


def _carried(carry: Carry, present: Transaction, earlier: Transaction) -> bool:
    """Damage that SQLite has not noticed must not stand in the way of the restoring that cures it."""
    for db in (present, earlier):
        db.execute("BEGIN")
    try:
        carry(present, earlier)
    except TrocarError:
        earlier.rollback()
        return False
    finally:
        present.rollback()
    earlier.commit()
    return True


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            yield statement
            statement = ""
    yield statement


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])

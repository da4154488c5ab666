"""A project's folder and its SQLite file: opening, migrating and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from importlib.resources import files
from pathlib import Path

from trocar.core.errors import ProjectError

FILE_NAME = "trocar.sqlite"
MIGRATIONS = sorted((files(__package__) / "migrations").iterdir(), key=lambda script: script.name)
"""Script N takes a store from version N - 1 to N. A released script never changes."""
_BUSY_SECONDS = 30


class Transaction(sqlite3.Connection):
    """An open transaction, and the folder that its relative paths start from."""

    folder: Path

    def insert(self, table: str, **values: object) -> int:
        """Add a row and return its id. The table and column names come from code, never from users."""
        statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.execute(statement, tuple(values.values())).lastrowid or 0

    def column(self, query: str, *parameters: object) -> list[int]:
        return [value for (value,) in self.execute(query, parameters)]


class Store:
    """Each transaction has a connection of its own, so threads and processes may share a project."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.file = self.folder / FILE_NAME

    def create(self) -> None:
        """Make an empty project, unless there is one."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not self.file.exists():
            self.file.touch()

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Transaction]:
        """All of the block's changes are on disk when it ends, or none if it fails."""
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        if not self.file.exists():
            raise ProjectError(f"There is no project in {self.folder}. Start one with `trocar add VIDEO...`.")
        try:
            # The default rollback journal stays: projects live on network shares, where WAL is unsafe.
            with closing(sqlite3.connect(self.file, _BUSY_SECONDS, isolation_level=None, factory=Transaction)) as db:
                db.folder = self.folder
                self._migrate(db)
                db.execute("PRAGMA foreign_keys = ON")
                db.execute(begin)
                yield db
                db.execute("COMMIT")
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise ProjectError(f"{self.file} cannot be used: {error}. Nothing was changed.") from error

    def _migrate(self, db: Transaction) -> None:
        if _version(db) == len(MIGRATIONS):
            return
        db.execute("BEGIN IMMEDIATE")  # another process may be migrating too, so read the version again
        if (version := _version(db)) > len(MIGRATIONS):
            raise ProjectError(f"{self.file} was written by a newer Trocar (store version {version}). Upgrade Trocar.")
        for script in MIGRATIONS[version:]:
            for statement in script.read_text(encoding="utf-8").split(";\n"):  # `executescript` would commit
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        db.execute("COMMIT")


def _version(db: Transaction) -> int:
    return db.column("PRAGMA user_version")[0]

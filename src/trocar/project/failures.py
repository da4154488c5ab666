"""Why a store could not be read or written, and what to do about it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from trocar.core.errors import ProjectError, TrocarError

HOW_TO_RESTORE = "`trocar snapshots` lists the copies that `trocar restore` can go back to."

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_MISTAKES_IN_CODE = (sqlite3.IntegrityError, sqlite3.ProgrammingError)
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another command is using the project; try again when it is done.",
    sqlite3.SQLITE_FULL: "Free some space and try again; the project's cache folder is safe to delete.",
    **dict.fromkeys(_DAMAGED, HOW_TO_RESTORE),
}


@contextmanager
def explained(file: Path) -> Iterator[None]:
    """Turn a failure in the block into a `ProjectError`, if the store or its disk is the cause."""
    try:
        yield
    except TrocarError, OSError:
        raise
    except Exception as error:
        # Damage that SQLite does not notice surfaces as any error at all, so the file is examined.
        code = _code(error)
        if code not in _REMEDIES and not is_sound(file):
            code = sqlite3.SQLITE_CORRUPT
        elif not isinstance(error, sqlite3.DatabaseError) or isinstance(error, _MISTAKES_IN_CODE):
            raise
        cause = " is damaged" if code in _DAMAGED else f": {error}"
        remedy = _REMEDIES.get(code, "Check the disk, its free space and the folder's permissions.")
        raise ProjectError(f"{file}{cause}. Nothing was changed.\n{remedy}") from error


def is_sound(file: Path) -> bool:
    """A file that is missing, busy or out of reach gets the benefit of the doubt."""
    if not file.exists():
        return True
    try:
        with closing(sqlite3.connect(file, timeout=0)) as db:
            checked = db.execute("PRAGMA integrity_check(1)").fetchone()
            for name, sql in db.execute(
                "SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'view')"
            ).fetchall():
                db.execute(f'SELECT * FROM "{name}" LIMIT {-1 if " TEXT" in sql else 0}').fetchall()  # decodes text
            return checked == ("ok",) and not db.execute("PRAGMA foreign_key_check").fetchone()
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        return _code(error) not in (*_DAMAGED, sqlite3.SQLITE_ERROR, 0)


def _code(error: Exception) -> int:
    """The primary result code, without the details in its upper bytes."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF

"""Each person's edits in the order in which they can be undone, and receipts for requests that may come twice."""

from typing import NamedTuple

from trocar.project.people import annotator_id
from trocar.project.revisions import take_back
from trocar.project.store import Transaction

KEPT = 1000
"""Edits of each person, and receipts. Older labels stand, but can no longer be undone."""


class PastEdit(NamedTuple):
    name: str
    content: str
    stands: bool
    """False once it has been undone."""


def find_edit(db: Transaction, annotator: str, name: str) -> PastEdit | None:
    return _first(db, annotator, "name = ?", name)


def last_standing(db: Transaction, annotator: str) -> PastEdit | None:
    return _first(db, annotator, "revision_id NOT NULL ORDER BY id DESC")


def first_undone(db: Transaction, annotator: str) -> PastEdit | None:
    return _first(db, annotator, "revision_id IS NULL ORDER BY id")


def add_edit(db: Transaction, annotator: str, name: str, video_id: int, revision: int, content: str) -> None:
    """What this person had undone can then no longer be redone."""
    who = annotator_id(db, annotator)
    db.execute(
        f"""DELETE FROM edits WHERE annotator_id = :who AND (revision_id IS NULL
        OR id <= (SELECT id FROM edits WHERE annotator_id = :who ORDER BY id DESC LIMIT 1 OFFSET {KEPT - 1}))""",
        {"who": who},
    )
    db.insert("edits", name=name, annotator_id=who, video_id=video_id, revision_id=revision, content=content)


def renew_edit(db: Transaction, name: str, revision: int, content: str) -> None:
    """Make a withdrawn edit stand again, in its old place."""
    db.execute("UPDATE edits SET revision_id = ?, content = ? WHERE name = ?", (revision, content, name))


def withdraw_edit(db: Transaction, name: str) -> None:
    for revision in db.column("SELECT revision_id FROM edits WHERE name = ? AND revision_id NOT NULL", name):
        take_back(db, revision)


def forget_edit(db: Transaction, name: str) -> None:
    db.execute("DELETE FROM edits WHERE name = ?", (name,))


def read_receipt(db: Transaction, name: str) -> str | None:
    return next((answer for (answer,) in db.execute("SELECT answer FROM receipts WHERE name = ?", (name,))), None)


def write_receipt(db: Transaction, name: str, answer: str) -> None:
    db.execute("DELETE FROM receipts WHERE id <= ?", (db.insert("receipts", name=name, answer=answer) - KEPT,))


def _first(db: Transaction, annotator: str, clause: str, *parameters: object) -> PastEdit | None:
    row = db.execute(
        f"""SELECT name, content, revision_id NOT NULL FROM edits
        WHERE annotator_id = (SELECT id FROM annotators WHERE name = ?) AND {clause} LIMIT 1""",
        (annotator, *parameters),
    ).fetchone()
    return PastEdit(row[0], row[1], bool(row[2])) if row else None

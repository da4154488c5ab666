"""Who has been given which items of work. An item is any text, and has one holder among those of its kind."""

from collections.abc import Iterable

from trocar.project.people import annotator_id
from trocar.project.store import Transaction


def read_leases(db: Transaction, kind: str) -> dict[str, str]:
    """By item, its holder."""
    query = "SELECT item, name FROM leases JOIN annotators ON annotators.id = annotator_id WHERE kind = ?"
    return dict(db.execute(query, (kind,)))


def replace_leases(db: Transaction, kind: str, annotator: str, items: Iterable[str]) -> None:
    """The annotator then holds these items, whoever had them, and no others of the kind."""
    who = annotator_id(db, annotator)
    db.execute("DELETE FROM leases WHERE kind = ? AND annotator_id = ?", (kind, who))
    db.executemany("REPLACE INTO leases VALUES (?, ?, ?)", [(kind, item, who) for item in items])

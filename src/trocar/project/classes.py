"""Renaming and merging classes, and following their former names."""

from collections.abc import Collection

from trocar.core.errors import ProjectError
from trocar.core.labels import class_key
from trocar.project.labels import class_names
from trocar.project.replay import replay
from trocar.project.store import Transaction


def present_names(db: Transaction, names: Collection[str]) -> list[str]:
    """Each name as the project now spells it, after any renaming or merging. An unknown one stays as it is."""
    query = "SELECT former.name, classes.name FROM former_classes former JOIN classes ON classes.id = class_id"
    spelling = {class_key(former): name for former, name in db.execute(f"{query} ORDER BY former.id")}
    spelling |= {class_key(name): name for name in class_names(db)}
    return [spelling.get(class_key(name), name) for name in names]


def present_labels(db: Transaction, names: Collection[str]) -> dict[str, int]:
    """For those of the names whose class the project still has, under whatever name."""
    classes, present = class_names(db), present_names(db, names)
    return {old: classes.index(new) for old, new in zip(names, present, strict=True) if new in classes}


def rename_class(db: Transaction, old: str, new: str) -> None:
    if others := [name for name in class_names(db) if name != old and class_key(name) == class_key(new)]:
        raise ProjectError(f"There is already a class called {others[0]}. Choose another name, or merge the two.")
    db.execute("UPDATE classes SET name = ? WHERE id = ?", (new, _class_id(db, old)))  # a trigger remembers the old one


def merge_class(db: Transaction, name: str, into: str) -> None:
    """Make two classes one, with the boxes of both, and present wherever either was.

    No label is rewritten, so an import of either can still be undone.
    """
    gone, kept = _class_id(db, name), _class_id(db, into)
    db.execute("INSERT INTO merges SELECT NULL, ?, ?, coalesce(max(id), 0) FROM revisions", (gone, kept))
    db.execute("UPDATE classes SET merged_into = ? WHERE ? IN (id, merged_into)", (kept, gone))
    db.execute("UPDATE former_classes SET class_id = ? WHERE class_id = ?", (kept, gone))
    db.insert("former_classes", name=name, class_id=kept)
    for video_id in db.column("SELECT id FROM videos"):
        replay(db, video_id)


def delete_class(db: Transaction, class_id: int) -> None:
    """With the classes that were merged into it, and every label and drafted box of them."""
    members = "SELECT id FROM classes WHERE ? IN (id, merged_into)"
    for table in ("coverage", "tags", "current_tags", "verdicts", "draft_boxes"):
        db.execute(f"DELETE FROM {table} WHERE class_id IN ({members})", (class_id,))
    db.execute("DELETE FROM classes WHERE id = ?", (class_id,))


def _class_id(db: Transaction, name: str) -> int:
    return db.column("SELECT id FROM current_classes WHERE name = ?", name)[0]

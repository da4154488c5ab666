"""What each class calls its keypoints."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from trocar.core.keypoints import KeypointSchema
from trocar.core.labels import class_key
from trocar.project.store import Transaction


def read_schema(db: Transaction) -> KeypointSchema:
    """In the order of `class_names`. Without any points, it is the empty schema."""
    names = defaultdict(list)
    query = "SELECT coalesce(merged_into, class_id), point.name FROM point_names AS point JOIN classes"
    for class_id, name in db.execute(f"{query} ON classes.id = class_id ORDER BY point.id"):
        names[class_id].append(name)
    if not names:
        return KeypointSchema()
    return with_names(KeypointSchema(), [names[n] for n in db.column("SELECT id FROM current_classes ORDER BY id")])


def with_names(schema: KeypointSchema, more: Sequence[Sequence[str]]) -> KeypointSchema:
    """Give each class further points, as an import does. Names with one key take the first spelling."""
    by_class = [[*own, *new] for own, new in zip(schema.by_class or [()] * len(more), more, strict=True)]
    spelling = {class_key(name): name for names in reversed(by_class) for name in reversed(names)}
    return KeypointSchema(tuple(tuple(dict.fromkeys(spelling[class_key(n)] for n in names)) for names in by_class))


def add_point_names(db: Transaction, revision: int, names: Mapping[str, Sequence[str]]) -> None:
    """By class, those that an import's files list. They go when it is undone."""
    db.executemany(
        "INSERT INTO point_names SELECT NULL, id, ?, ? FROM current_classes WHERE name = ?",
        [(point, revision, name) for name, points in names.items() for point in points],
    )


def set_point_names(db: Transaction, name: str, points: Sequence[str]) -> None:
    """Make these a class's points, in place of any that it had."""
    [class_id] = db.column("SELECT id FROM current_classes WHERE name = ?", name)
    members = "SELECT id FROM classes WHERE ? IN (id, merged_into)"
    db.execute(f"DELETE FROM point_names WHERE class_id IN ({members})", (class_id,))
    db.executemany("INSERT INTO point_names VALUES (NULL, ?, ?, NULL)", [(class_id, point) for point in points])


def rename_point(db: Transaction, old: str, new: str) -> None:
    """In every class that has it, and on every box."""
    key = class_key(old)
    names = db.execute("SELECT id, name FROM point_names").fetchall()
    db.executemany(
        "UPDATE point_names SET name = ? WHERE id = ?", [(new, n) for n, name in names if class_key(name) == key]
    )
    for table in ("boxes", "draft_boxes"):
        for number, text in db.execute(f"SELECT id, points FROM {table} WHERE points NOT NULL").fetchall():
            if key in (points := json.loads(text)):
                points[class_key(new)] = points.pop(key)
                db.execute(f"UPDATE {table} SET points = ? WHERE id = ?", (json.dumps(points), number))

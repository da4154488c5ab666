"""A project's side of the ids in COCO files."""

from collections.abc import Sequence
from itertools import count

from trocar.core.labels import class_key
from trocar.formats.coco_ids import ProjectIds
from trocar.project.labels import labels_by_id
from trocar.project.naming import file_stem
from trocar.project.store import Transaction
from trocar.project.videos import list_videos


def category_ids(db: Transaction, names: Sequence[str]) -> list[int]:
    """Each class's own id, by its present name or an earlier one. Other names get ids that no class has."""
    rows = db.execute(
        """SELECT name, class_id, 0 FROM former_classes UNION ALL
        SELECT name, id, 1 + (merged_into IS NULL) FROM classes ORDER BY 3"""
    )
    known = {class_key(name): number for name, number, _ in rows}
    unused = count(1 + max(known.values(), default=0))
    ids: list[int] = []
    for number in (known.get(class_key(name)) for name in names):
        ids.append(next(unused) if number is None or number in ids else number)
    return ids


def project_ids(db: Transaction) -> ProjectIds:
    present = labels_by_id(db)
    labels = {number: present[into] for number, into in db.execute("SELECT id, coalesce(merged_into, id) FROM classes")}
    # A video is named after its folder once a namesake joins it, so the first of them may have gone without before.
    first = {video.name.rpartition("/")[2]: video.name for video in reversed(list_videos(db))}
    return ProjectIds(labels, {file_stem(name): file_stem(plain) for plain, name in first.items() if name != plain})

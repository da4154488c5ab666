"""The classes dialog's changes, which are made all together or not at all."""

from collections.abc import Sequence

from pydantic import BaseModel

from trocar.core.errors import ProjectError
from trocar.core.labels import class_key
from trocar.project.classes import delete_class, merge_class, rename_class
from trocar.project.labels import class_names, labels_by_id, merge_classes
from trocar.project.point_names import set_point_names
from trocar.project.store import Store

LONGEST_NAME = 80


class ClassChange(BaseModel):
    id: int
    name: str
    points: list[str] | None = None
    """The names of its keypoints, if they are to change."""
    deleted: bool = False
    into: int | None = None
    """The id of the class to merge it into."""


def change_classes(store: Store, changes: Sequence[ClassChange], added: Sequence[str]) -> None:
    kept = {each.id: each.name.strip() for each in changes if not (each.deleted or each.into)}
    with store.writing(before="classes" if len(kept) < len(changes) else None) as db:
        names = dict(zip(labels_by_id(db), class_names(db), strict=True))
        if {each.id for each in changes} - names.keys():
            raise ProjectError("Someone has just merged or deleted a class. Cancel, and open this again.")
        untouched = [name for class_id, name in names.items() if class_id not in {each.id for each in changes}]
        _check_names([*untouched, *kept.values(), *map(str.strip, added)])
        for each in changes:
            if each.points is not None:
                set_point_names(db, names[each.id], _checked_points(each.name, each.points))
        for each in changes:
            if each.deleted:
                delete_class(db, each.id)
            elif each.into and each.into not in kept:
                raise ProjectError(f"{names[each.id]} can only be merged into a class that is kept.")
            elif each.into:
                merge_class(db, names[each.id], names[each.into])
        for class_id, name in kept.items():
            if name != names[class_id]:
                rename_class(db, names[class_id], name)
        merge_classes(db, [name.strip() for name in added])


def _checked_points(name: str, points: Sequence[str]) -> list[str]:
    if len({key for point in points if (key := class_key(point))}) < len(points):
        raise ProjectError(f"Give each point of {name} a name of its own, such as: left tip, right tip.")
    return [point.strip() for point in points]


def _check_names(names: Sequence[str]) -> None:
    if not names:
        raise ProjectError("Name at least one class.")
    seen: dict[str, str] = {}
    for name in names:
        if not class_key(name):
            raise ProjectError("Every class needs a name.")
        if len(name) > LONGEST_NAME:
            raise ProjectError(f"{name[:20]}… is too long. A name has at most {LONGEST_NAME} characters.")
        if class_key(name) in seen:
            raise ProjectError(
                f"There is already a class called {seen[class_key(name)]}. Choose another name, or merge."
            )
        seen[class_key(name)] = name

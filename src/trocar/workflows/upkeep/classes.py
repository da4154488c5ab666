"""Renaming and merging classes, and naming their points."""

from trocar.core.errors import ProjectError
from trocar.core.labels import class_key
from trocar.project.classes import merge_class, rename_class
from trocar.project.labels import class_names
from trocar.project.naming import tidy
from trocar.project.point_names import read_schema, rename_point, set_point_names
from trocar.project.store import Transaction
from trocar.workflows.part import ProjectPart


class Classes(ProjectPart):
    def rename(self, old: str, new: str) -> None:
        """Label files and models that use the old name go on working."""
        if not class_key(new):
            raise ProjectError("A class's name cannot be empty. Give it one.")
        with self._store.writing() as db:
            rename_class(db, _class_named(db, old), new.strip())

    def merge(self, *names: str, into: str) -> None:
        """Give `into` the boxes and tags of the other classes, which then cease to exist."""
        with self._store.writing(before="merge") as db:
            into = _class_named(db, into)
            if not (others := {_class_named(db, name) for name in names} - {into}):
                raise ProjectError(f"{into} cannot be merged into itself. Name another class.")
            for name in sorted(others):
                merge_class(db, name, into)

    def points(self) -> dict[str, list[str]]:
        """The names of the keypoints of each class that has any."""
        with self._store.reading() as db:
            return read_schema(db).to_dict(class_names(db))

    def name_points(self, name: str, *points: str) -> None:
        """Make these a class's keypoints. Labels of any that it had before are kept, and return with their name."""
        keys = {class_key(point) for point in points}
        if "" in keys or len(keys) < len(points):
            raise ProjectError(f"The points of {name} each need a name of their own.")
        with self._store.writing() as db:
            set_point_names(db, _class_named(db, name), [*map(tidy, points)])

    def rename_point(self, old: str, new: str) -> None:
        """In every class that has it. Its labels follow, but label files and models go by the old name."""
        if not class_key(new):
            raise ProjectError("A point's name cannot be empty. Give it one.")
        with self._store.writing(before="rename") as db:
            schema, pair = read_schema(db), {class_key(old), class_key(new)}
            if class_key(old) not in map(class_key, schema.names):
                raise ProjectError(f"There is no point {old}. The project has {', '.join(schema.names) or 'none'}.")
            if len(pair) > 1 and any(pair <= {*map(class_key, names)} for names in schema.by_class):
                raise ProjectError(f"A class has both {old} and {new}. Choose another name.")
            rename_point(db, old, tidy(new))


def _class_named(db: Transaction, name: str) -> str:
    names = class_names(db)
    for each in names:
        if class_key(each) == class_key(name):
            return each
    raise ProjectError(f"There is no class {name}. The project has {', '.join(names) or 'none'}.")

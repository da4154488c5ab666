"""What `project.labels`, `project.videos` and their like have in common."""

from trocar.project.store import Store


class ProjectPart:
    def __init__(self, store: Store) -> None:
        self._store = store

    def __repr__(self) -> str:
        calls = ", ".join(f"{name}()" for name in dir(self) if not name.startswith("_"))
        return f"<{type(self).__name__} of {self._store.folder}: {calls}>"

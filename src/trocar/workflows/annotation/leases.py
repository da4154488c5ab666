"""Who is working on what, so that two people are not given the same item."""

import time
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)

_SECONDS = 150  # a tab in the background may call only once a minute


class Leases(Generic[T]):
    """Kept in memory: after a restart each page says again what it holds."""

    def __init__(self) -> None:
        self._held: dict[str, set[T]] = {}
        self._seen: dict[str, float] = {}
        self._lock = Lock()

    def renew(self, annotator: str) -> None:
        self._seen[annotator] = time.monotonic()

    def held_by_others(self, annotator: str) -> set[T]:
        present = time.monotonic() - _SECONDS
        holders = [(name, held) for name, held in list(self._held.items()) if name != annotator]
        return {item for name, held in holders if self._seen[name] > present for item in held}

    def take(self, annotator: str, wanted: Iterable[T], count: int, keep: Sequence[T] = ()) -> list[T]:
        """The first free items. The annotator then holds these and `keep`, and nothing else."""
        with self._lock:
            busy = self.held_by_others(annotator) | set(keep)
            taken = list(islice((item for item in wanted if item not in busy), count))
            self.renew(annotator)
            self._held[annotator] = {*keep, *taken}
        return taken

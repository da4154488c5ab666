"""Who is working on what, so that two people are not given the same item."""

import json
import time
from collections.abc import Iterable, Sequence
from itertools import islice
from threading import Lock

from trocar.project.leases import read_leases, replace_leases
from trocar.project.store import Store, Transaction

_SECONDS = 150  # a tab in the background may call only once a minute


class Leases:
    """They are in the store, and hold while their person's page keeps calling. After a restart, all get time to."""

    item = staticmethod(json.dumps)

    def __init__(self, store: Store) -> None:
        self.store = store
        self._started = time.monotonic()
        self._seen: dict[str, float] = {}
        self._lock = Lock()

    def renew(self, annotator: str) -> None:
        self._seen[annotator] = time.monotonic()

    def of_others(self, db: Transaction, kind: str, annotator: str) -> set[str]:
        """As `item` spells them."""
        present = time.monotonic() - _SECONDS
        holders = read_leases(db, kind).items()
        return {item for item, name in holders if name != annotator and self._seen.get(name, self._started) > present}

    def take[T](
        self, kind: str, annotator: str, wanted: Iterable[T], count: int, keep: Sequence[T] = ()
    ) -> tuple[list[T], list[T]]:
        """The first free items, and those of `keep` that nobody else has. The annotator then holds no others."""
        self.renew(annotator)
        with self._lock:
            with self.store.reading() as db:
                busy = self.of_others(db, kind, annotator)
                had = {item for item, name in read_leases(db, kind).items() if name == annotator}
            kept = [each for each in keep if self.item(each) not in busy]
            busy |= set(map(self.item, keep))
            taken = list(islice((each for each in wanted if self.item(each) not in busy), count))
            if (held := set(map(self.item, [*kept, *taken]))) != had:
                with self.store.writing() as db:
                    replace_leases(db, kind, annotator, held)
        return taken, kept

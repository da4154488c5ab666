"""How long work reports its progress. Everything else that it has to say goes to the `trocar` logger."""

from collections.abc import Iterable
from typing import Protocol


class Progress(Protocol):
    def __call__[T](self, items: Iterable[T], description: str, total: int) -> Iterable[T]:
        """Pass the items through while showing how far they have come."""


def silent[T](items: Iterable[T], description: str, total: int) -> Iterable[T]:
    return items

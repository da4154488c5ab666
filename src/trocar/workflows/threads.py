"""Stages of work that run side by side."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def ahead(items: Iterable[T], depth: int) -> Iterator[Iterator[T]]:
    """Make up to `depth` items early, in a thread that ends with the block. An error comes in its item's place."""

    def wrapped() -> Generator[tuple[T], None, None]:
        yield from ((item,) for item in items)

    def results() -> Iterator[T]:
        while made := pending.popleft().result():
            pending.append(thread.submit(next, source, None))
            yield made[0]

    with closing(wrapped()) as source:
        thread = ThreadPoolExecutor(1)
        try:
            pending = deque(thread.submit(next, source, None) for _ in range(depth))
            yield results()
        finally:
            thread.shutdown(cancel_futures=True)

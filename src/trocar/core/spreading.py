"""Independent jobs, done here one after another unless a cluster has been put in charge."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Workers(Protocol):
    def __call__(self, work: Callable[[T], R], jobs: Iterable[T], gpu: bool) -> Iterator[R]:
        """The results, in the order of the jobs."""


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


def spread(work: Callable[[T], R], jobs: Iterable[T], gpu: bool = False) -> Iterator[R]:
    """`work` may run on another machine, and more than once. With `gpu`, it gets one if the cluster has any."""
    workers = _workers.get()
    return workers(work, jobs, gpu) if workers else map(work, jobs)


def is_spread() -> bool:
    return _workers.get() is not None


@contextmanager
def in_charge(workers: Workers) -> Iterator[None]:
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)


def started_ahead(started: Iterable[T], count: int) -> Iterator[T]:
    """Take futures from a lazy iterable `count` ahead of their use, so that work goes on and memory stays bounded."""
    started = iter(started)
    waiting = deque(islice(started, count))
    while waiting:
        waiting.extend(islice(started, 1))
        yield waiting.popleft()


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk

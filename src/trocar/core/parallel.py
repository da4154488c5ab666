"""Work that runs side by side: a map that a cluster can take over, and a prefetcher."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from itertools import count, islice, takewhile
from typing import Protocol


class Executor(Protocol):
    def __call__[T, R](self, work: Callable[[T], R], jobs: Iterable[T], gpu: bool) -> Iterator[R]:
        """The results, in the order of the jobs."""


_executor: ContextVar[Executor | None] = ContextVar("executor", default=None)


def parallel_map[T, R](work: Callable[[T], R], jobs: Iterable[T], gpu: bool = False) -> Iterator[R]:
    """Plain `map`, unless an executor is in use. Then `work` may run on another machine, and more than once.

    With `gpu`, it gets one if the cluster has any.
    """
    executor = _executor.get()
    return executor(work, jobs, gpu) if executor else map(work, jobs)


def is_distributed() -> bool:
    return _executor.get() is not None


@contextmanager
def use_executor(executor: Executor) -> Iterator[None]:
    token = _executor.set(executor)
    try:
        yield
    finally:
        _executor.reset(token)


def prefetch[T](futures: Iterable[T], depth: int) -> Iterator[T]:
    """Take futures from a lazy iterable `depth` ahead of their use, so that work goes on and memory stays bounded."""
    futures = iter(futures)
    waiting = deque(islice(futures, depth))
    while waiting:
        waiting.extend(islice(futures, 1))
        yield waiting.popleft()


@contextmanager
def in_background[T](items: Iterable[T], depth: int) -> Iterator[Iterator[T]]:
    """Prefetch `items` in a thread that ends with the block. An error comes in its item's place."""

    def wrapped() -> Generator[tuple[T]]:
        yield from ((item,) for item in items)

    with closing(wrapped()) as source:
        thread = ThreadPoolExecutor(1)
        try:
            futures = prefetch((thread.submit(next, source, ()) for _ in count()), depth)
            yield (item for made in takewhile(bool, (future.result() for future in futures)) for item in made)
        finally:
            thread.shutdown(cancel_futures=True)


def chunks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def split_after[T](items: Iterable[T], is_last: Callable[[T], bool], longest: int) -> Iterator[list[T]]:
    run = []
    for item in items:
        run.append(item)
        if is_last(item) or len(run) == longest:
            yield run
            run = []
    if run:
        yield run

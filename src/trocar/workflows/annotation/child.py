"""Slow work in a low-priority process, which reports as it goes and ends when its parent does."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, Protocol

from trocar.core.errors import TrocarError

_WINDOWS_BELOW_NORMAL = 0x4000


@dataclass(frozen=True)
class Step:
    description: str
    done: int
    total: int


@dataclass(frozen=True)
class Ended:
    problem: str | None


class _Pipe(Protocol):
    """The end of a pipe, whose class depends on the system."""

    def send(self, obj: object) -> None: ...
    def recv(self) -> object: ...


class Channel:
    """The child's side of the conversation."""

    def __init__(self, pipe: _Pipe) -> None:
        self._pipe, self.send = pipe, pipe.send
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def progress[T](self, items: Iterable[T], description: str, total: int) -> Iterator[T]:
        for done, item in enumerate(items):
            self.send(Step(description, done, total))
            yield item

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self.inbox.put(self._pipe.recv())
        os._exit(0)  # the parent is gone, however it went


class Child:
    """Runs `job`, and passes all that it sends to `hear`, in a thread. The last message is always `Ended`."""

    def __init__(self, job: Callable[[Channel], None], hear: Callable[[object], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_run, args=(job, theirs), daemon=True)
        self._process.start()
        theirs.close()
        self._sending, self._stopped = Lock(), False
        Thread(target=self._listen, args=(hear,), daemon=True).start()

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):  # its end is reported through `hear`
            self._pipe.send(message)

    def stop(self) -> None:
        self._stopped = True
        self._process.terminate()

    def _listen(self, hear: Callable[[object], None]) -> None:
        try:
            while not isinstance(message := self._pipe.recv(), Ended):
                hear(message)
        except EOFError, OSError:
            message = Ended(None if self._stopped else "The process stopped unexpectedly. The terminal may say why.")
        hear(message)


def _run(job: Callable[[Channel], None], pipe: _Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent
    channel = Channel(pipe)
    _lower_priority()
    try:
        job(channel)
    except TrocarError as error:
        channel.send(Ended(str(error)))
    else:
        channel.send(Ended(None))


def _lower_priority() -> None:
    if sys.platform == "win32":
        from ctypes import c_void_p, windll

        windll.kernel32.SetPriorityClass(c_void_p(-1), _WINDOWS_BELOW_NORMAL)  # -1 is the calling process
    else:
        os.nice(19)
    if sys.platform == "linux":  # even at that niceness, a woken browser may have to wait for our time slice to end
        with suppress(OSError):  # some containers forbid it
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))

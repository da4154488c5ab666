"""Arrays that are slow to compute, keyed by the content they come from. The folder is safe to delete.

Beyond its cap, the files that were used longest ago go. A file's modification time is that of its last use. A process
that depends on some holds a lock named after the time when it began to, and whatever was used since then stays.
"""

import io
import math
import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from uuid import uuid4
from weakref import WeakValueDictionary, finalize

import numpy as np
from filelock import BaseFileLock, FileLock

from trocar.core.arrays import Floats
from trocar.core.errors import TrocarError
from trocar.media.atomic import PARTIAL_FILES, replacing
from trocar.media.masked import CONTENT_DIGITS
from trocar.project.store import CACHE_FOLDER

CAP_VARIABLE = "TROCAR_CACHE_GB"
_DEFAULT_GB = 10
_SHARE_BETWEEN_TRIMS = 0.02  # of the cap, since a trim looks at every file
_LOCKS = ".in-use"
_ARRAY_NAME = re.compile(r"[0-9a-f]{24}(-\d+)?\.npy")  # the folder may hold a user's own arrays too
_CHECKSUM_BYTES = 4

_bytes_since_trim: dict[Path, float] = {}
_found_sound: dict[Path, tuple[int, int]] = {}
"""The time and size that each file had when this process last knew it to be undamaged."""


class Hold:
    """While this object lives, no process evicts what has been used since it was made."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache
        with suppress(OSError):  # a read-only project can still use what it has
            (locks := cache / _LOCKS).mkdir(parents=True, exist_ok=True)
            os.utime(locks)  # for the time on the disk's own clock, which on a share is not ours
            lock = FileLock(locks / f"{locks.stat().st_mtime_ns}-{uuid4().hex}", thread_local=False)
            lock.acquire()
            finalize(self, _release, lock)


_holds: WeakValueDictionary[Path, Hold] = WeakValueDictionary()


def hold(cache: Path) -> Hold:
    return _holds.get(cache) or _holds.setdefault(cache, Hold(cache))


@dataclass(frozen=True)
class CachedArray:
    """Once it has been found or saved, its file stays for as long as this object lives."""

    file: Path

    @classmethod
    def at(cls, project: Path, kind: str, content_hash: str, frame: int | None = None) -> Self:
        """The array of one kind for a whole video, or for one of its frames."""
        name = content_hash[:24] if frame is None else f"{content_hash[:24]}-{frame}"
        return cls(project / CACHE_FOLDER / kind / f"{name}.npy")

    def exists(self) -> bool:
        """Asking counts as a use. A damaged file does not exist, so it is computed again."""
        if not (self.file.exists() and self._hold and self._is_sound()):
            return False
        with suppress(OSError):
            os.utime(self.file)
        with suppress(OSError):
            _found_sound[self.file] = _state(self.file)
        return self.file.exists()

    def load(self) -> Floats:
        array: Floats = np.load(self.file)
        return array

    def save(self, array: Floats) -> None:
        cap, cache = _cap(), self._hold.cache
        with replacing(self.file) as scratch:
            np.save(content := io.BytesIO(), array)
            scratch.write_bytes(content.getvalue() + _checksum(content.getbuffer()))  # numpy reads no further
        _found_sound[self.file] = _state(self.file)
        _bytes_since_trim[cache] = _bytes_since_trim.get(cache, math.inf) + array.nbytes
        if _bytes_since_trim[cache] >= _SHARE_BETWEEN_TRIMS * cap:
            _bytes_since_trim[cache] = 0
            _trim(cache, cap)

    def _is_sound(self) -> bool:
        with suppress(OSError):
            if _found_sound.get(self.file) == _state(self.file):
                return True
            content = memoryview(self.file.read_bytes())
            body, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
            return bool(body) and _checksum(body) == checksum
        return False

    @cached_property
    def _hold(self) -> Hold:
        return hold(self.file.parents[1])

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        """A lock cannot travel to a worker."""
        return type(self), (self.file,)


def evict(project: Path, is_unwanted: Callable[[str, str], bool], even_in_use: bool) -> None:
    """Delete arrays, chosen by their kind and by the first digits of their content hash."""
    cache = project / CACHE_FOLDER
    held_since = math.inf if even_in_use else _held_since(cache)
    for file in cache.glob("*/*.npy"):
        if _ARRAY_NAME.fullmatch(file.name) and is_unwanted(file.parent.name, file.name[:CONTENT_DIGITS]):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime_ns < held_since:
                    file.unlink()


def _checksum(content: memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _state(file: Path) -> tuple[int, int]:
    return (stat := file.stat()).st_mtime_ns, stat.st_size


def _cap() -> float:
    given = os.environ.get(CAP_VARIABLE) or str(_DEFAULT_GB)
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise TrocarError(f"{CAP_VARIABLE} is {given}. Set it to a number of gigabytes, such as {_DEFAULT_GB}.")


def _trim(cache: Path, cap: float) -> None:
    files = []
    for file in cache.glob("*/*.npy"):
        if (partial := file.match(PARTIAL_FILES)) or _ARRAY_NAME.fullmatch(file.name):
            with suppress(OSError):  # another process may be trimming too
                files.append((*_state(file), file, partial))
    excess, held_since = sum(size for _, size, _, _ in files) - cap, _held_since(cache)
    for used, size, file, partial in sorted(files):
        if used >= held_since or not (excess > 0 or partial):
            continue
        with suppress(OSError):
            if file.stat().st_mtime_ns == used:  # and not again meanwhile
                file.unlink()
                excess -= size


def _held_since(cache: Path) -> float:
    """The lock of a process that was killed is free, and is cleared away."""
    since = math.inf
    for file in (cache / _LOCKS).glob("*-*"):
        try:
            (lock := FileLock(file)).acquire(blocking=False)
            _release(lock)
        except OSError:  # which `filelock.Timeout` is too
            since = min(since, int(file.name.partition("-")[0]))
    return since


def _release(lock: BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()

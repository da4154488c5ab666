"""Trocar deletes or replaces only what it wrote. This module decides what that is.

A file is Trocar's while a hidden receipt beside it holds the digest of its content, so one that a person has edited is
theirs. A scratch folder is known by its name, and a work folder by a marker in it.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from trocar.core.errors import OutputError
from trocar.media.atomic import PREFIX, replacing

_RECEIPT, _SCRATCH, _MARKER = f"{PREFIX}receipt-", f"{PREFIX}scratch-", f"{PREFIX}work"
_GRACE_SECONDS = 3600  # a receipt or a lock is made just before the thing that it is for
_REPORT = re.compile(rb"<!doctype html>.*<title>[^<]* \xc2\xb7 Trocar \w+</title>", re.DOTALL)
"""Reports say who wrote them, so those in a project that was copied without its hidden files are known too."""


@contextmanager
def output(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` if the block finishes. Another's file is refused.

    In a scratch or work folder everything is Trocar's, so no receipt is needed.
    """
    if any(parent.name.startswith(_SCRATCH) or (parent / _MARKER).exists() for parent in path.parents):
        with replacing(path) as scratch:
            yield scratch
        return
    refuse_foreign(path)
    with scratch_folder(path.parent) as folder:
        yield (scratch := folder / path.name)
        refuse_foreign(path)  # hours may have passed
        with _receipt(path).open("a", encoding="ascii") as receipt:  # appended, since two commands may write at once
            print(_digest(scratch), file=receipt)
        scratch.replace(path)


def refuse_foreign(*paths: Path) -> None:
    """What `output` would refuse, for saying so before any long work."""
    for path in paths:
        if os.path.lexists(path) and not (is_own(path) or (path.is_file() and not path.stat().st_size)):
            raise OutputError(
                f"{path} is already there, and is not a file as Trocar wrote it. Choose another name, or move it away."
            )


def is_own(path: Path) -> bool:
    """Whether Trocar wrote this file, and nobody has changed it since."""
    if not path.is_file():
        return False
    if (receipt := _receipt(path)).exists():
        return _digest(path).encode() in receipt.read_bytes()
    with path.open("rb") as file:
        return bool(_REPORT.match(file.read(4096)))


def hand_over(path: Path) -> None:
    """From now on an earlier output counts as the user's, as when they have made a project depend on it."""
    with suppress(OSError):
        _receipt(path).unlink()


def discard(path: Path) -> None:
    """Delete an earlier output. Any other file stays."""
    if is_own(path):
        path.unlink()
        hand_over(path)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose contents move to `folder`, which must be new or empty, once all are there."""
    if folder.is_file():
        raise OutputError(f"{folder} is a file. Give a new folder.")
    with ExitStack() as stack:
        if not folder.exists():
            stack.callback(_remove_if_empty, folder)
        scratch = stack.enter_context(scratch_folder(folder))
        others = (path for path in folder.iterdir() if path != scratch)
        if there := [path.name for path in others if path.is_dir() or not path.name.startswith(PREFIX)]:
            raise OutputError(f"{folder} is not empty: it holds {min(there)}. Give a new folder.")
        yield scratch
        for path in list(scratch.iterdir()):
            path.rename(folder / path.name)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder for the length of the block. That of a killed process goes when `parent` is next written to.

    Unlike one from `tempfile`, it has its parent's permissions, and so has whatever is moved out of it.
    """
    parent.mkdir(parents=True, exist_ok=True)
    clear_leftovers(parent)
    with _removed_after(folder := parent / f"{_SCRATCH}{uuid4().hex[:12]}"):
        folder.mkdir()
        yield folder


def clear_leftovers(folder: Path) -> None:
    """Delete the scratch folders whose process is gone, and the receipts and locks of what is gone."""
    paths = list(folder.iterdir())
    wanted = {_receipt(path) for path in paths} | {_lock(path) for path in paths if path.name.startswith(_SCRATCH)}
    for path in paths:
        with suppress(OSError):  # which a lock that is held raises too
            if path.name.startswith(_SCRATCH) and path.is_dir():
                with _removed_after(path):
                    continue
            orphan = path.name.startswith((_RECEIPT, _SCRATCH)) and path not in wanted
            if orphan and time.time() - path.stat().st_mtime > _GRACE_SECONDS:
                path.unlink()


def work_folder(folder: Path) -> Path:
    """Make or reopen a folder for checkpoints, which outlives its process. Its name must be a digest, or lie in one."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    return folder


def remove_work_folders(*folders: Path) -> None:
    """Of these, delete those that `work_folder` made."""
    for folder in folders:
        if (folder / _MARKER).is_file():
            shutil.rmtree(folder, ignore_errors=True)


def clear_work_folders(parent: Path) -> None:
    """Delete the work folders in `parent`, and `parent` too if nothing else is in it."""
    remove_work_folders(*parent.glob("*"))
    _remove_if_empty(parent)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _removed_after(scratch: Path) -> Iterator[None]:
    lock = _lock(scratch)
    held = FileLock(lock, thread_local=False).acquire(blocking=False)
    try:
        with held:
            try:
                yield
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    finally:
        with suppress(OSError):
            lock.unlink()


def _lock(scratch: Path) -> Path:
    return scratch.with_name(f"{scratch.name}.lock")


def _receipt(path: Path) -> Path:
    """Named by a digest, since the file's own name may be a patient's, or too long to add to."""
    return path.parent / (_RECEIPT + hashlib.sha256(os.fsencode(path.name.casefold())).hexdigest()[:16])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

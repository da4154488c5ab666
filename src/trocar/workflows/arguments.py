"""Arguments as a script has them at hand: a list where several may stand, a `Video` for its name, and `~` in a path."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from trocar.core.choices import AnyPath
from trocar.project.videos import Video

type Paths = AnyPath | Iterable[AnyPath]
"""One, or several such as `glob` gives."""
type Names = str | Video | Iterable[str | Video]
"""Of videos or operations."""


def as_path(given: AnyPath) -> Path:
    return Path(_as_text(given))


def as_paths(given: Iterable[Paths]) -> list[Path]:
    return [*map(Path, flattened(given))]


def as_name(given: str | Video) -> str:
    return given.name if isinstance(given, Video) else given


def as_names(given: str | Sequence[str] | None) -> Sequence[str] | None:
    """A lone name is not a sequence of letters."""
    return [given] if isinstance(given, str) else given


def flattened(given: Iterable[Paths | Names]) -> list[str]:
    """Paths and names stay text, since `Path` would alter a name or a stream's address."""
    return [_as_text(each) for argument in given for each in _members(argument)]


def _members(argument: Paths | Names) -> Iterator[AnyPath | Video]:
    yield from [argument] if isinstance(argument, str | os.PathLike | Video) else argument


def _as_text(given: AnyPath | Video) -> str:
    # Unlike Path.expanduser, it leaves a name such as ~old alone.
    return given.name if isinstance(given, Video) else os.path.expanduser(given)  # noqa: PTH111

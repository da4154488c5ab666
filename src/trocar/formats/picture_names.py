"""Which of our pictures another tool means, when it drops or adds folders, or the extension."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from trocar.core.errors import LabelError


def match_names(theirs: Sequence[str], ours: Sequence[str | None], path: Path) -> dict[str, int]:
    """The position in `ours` of each of their names that has one. `path` is their file, for messages."""
    candidates: defaultdict[str, dict[int, PureWindowsPath]] = defaultdict(dict)  # Windows paths take either slash
    for position, name in enumerate(ours):
        if name is not None:
            file = PureWindowsPath(name)
            for key in (file.name, _plain(file.stem)):
                candidates[key][position] = file

    claims: dict[int, str] = {}
    for name in theirs:
        file = PureWindowsPath(name)
        alike = candidates[file.name] or candidates[_plain(file.name)] or candidates[_plain(file.stem)]
        depths = {position: _shared_folders(file, other) for position, other in alike.items()}
        deepest = max(depths.values(), default=0)
        match [position for position, depth in depths.items() if depth == deepest]:
            case [first, second, *_]:
                raise LabelError(f"{path}: {name} could be {ours[first]} or {ours[second]}. Name it with its folders.")
            case [position] if position in claims:
                raise LabelError(f"{path}: both {claims[position]} and {name} could be {ours[position]}. Keep one.")
            case [position]:
                claims[position] = name
    return {name: position for position, name in claims.items()}


def _plain(stem: str) -> str:
    """A stem that became a number has lost its leading zeros."""
    return stem.lstrip("0") if stem.isdecimal() else stem


def _shared_folders(a: PureWindowsPath, b: PureWindowsPath) -> int:
    pairs = zip(reversed(a.parent.parts), reversed(b.parent.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

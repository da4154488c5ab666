"""Small results that are kept from one command to the next, as JSON in the cache."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from trocar.media.atomic import PREFIX, replacing
from trocar.project.store import CACHE_FOLDER


def noted[T](project: Path, kind: str, keys: Mapping[T, str], compute: Callable[[T], object]) -> dict[T, Any]:
    """Each item's result, computed only if its key is new. The key must change whenever the result may."""
    file, before = project / CACHE_FOLDER / f"{PREFIX}{kind}.json", {}
    with suppress(OSError, ValueError):
        before = json.loads(file.read_bytes())
    now = {key: before[key] if key in before else compute(item) for item, key in keys.items()}
    if now.keys() != before.keys():
        with suppress(OSError), replacing(file) as scratch:  # a read-only project is only slower
            scratch.write_text(json.dumps(now), encoding="utf-8")
    return {item: now[key] for item, key in keys.items()}

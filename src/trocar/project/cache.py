"""Arrays that are slow to compute, keyed by the content they come from. The folder is safe to delete."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from trocar.core.arrays import Floats
from trocar.media.atomic import replacing

FOLDER = "cache"


@dataclass(frozen=True)
class CachedArray:
    file: Path

    @classmethod
    def at(cls, project: Path, kind: str, content_hash: str, frame: int | None = None) -> Self:
        """The array of one kind for a whole video, or for one of its frames."""
        name = content_hash[:24] if frame is None else f"{content_hash[:24]}-{frame}"
        return cls(project / FOLDER / kind / f"{name}.npy")

    def exists(self) -> bool:
        return self.file.exists()

    def load(self) -> Floats:
        array: Floats = np.load(self.file)
        return array

    def save(self, array: Floats) -> None:
        with replacing(self.file) as scratch:
            np.save(scratch, array)

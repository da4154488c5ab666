"""`analyze --tracks`: which rows of the table belong to which input."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.formats.tracks_csv import TrackedBoxes
from trocar.formats.values import refuse_fractions
from trocar.media.source import Source

logger = logging.getLogger(__name__)


def share_out(path: Path, table: Mapping[str, TrackedBoxes], sources: Sequence[Source]) -> list[TrackedBoxes]:
    """Each source's boxes in the order of its frames. A row names a file, behind folders if its name is not enough."""
    refuse_fractions((rows.boxes for rows in table.values()), path)
    by_name = defaultdict(list)
    for source in sources:
        for file in {source.path} if source.kind == "video" else map(source.file, source.frames.tolist()):
            by_name[file.name].append((source, file))
    own = defaultdict(list)
    for name, rows in table.items():
        parts = PurePosixPath(name).parts
        fitting = [source for source, file in by_name[PurePosixPath(name).name] if file.parts[-len(parts) :] == parts]
        if len(fitting) > 1:
            raise LabelError(f"{path}: {name} fits {len(fitting)} of the inputs. Analyse them one at a time.")
        for source in fitting:
            if len(lacking := np.setdiff1d(rows.frames, source.frames)):
                raise LabelError(f"{path}: {name} has no frame {lacking[0]}. Give the video that `detect` ran on.")
            own[source].append(rows)
    if table and not own:
        raise LabelError(f"{path} has tracks for none of the inputs, but for {next(iter(table))}. Give that video.")
    for source in sources:
        if source not in own:
            logger.warning("%s has no tracks for %s, so no instrument counts as in view there.", path, source.path)
    return [_joined(own[source]) for source in sources]


def _joined(parts: Sequence[TrackedBoxes]) -> TrackedBoxes:
    frames = np.concatenate([np.empty(0, np.int64), *(part.frames for part in parts)])
    order = frames.argsort(kind="stable")
    return TrackedBoxes(frames[order], Boxes.join([part.boxes for part in parts])[order])

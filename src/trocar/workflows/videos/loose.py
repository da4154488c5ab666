"""Pictures with random names, clock times or marks of alteration, which fall into many sequences but few surgeries."""

from functools import cached_property
from glob import escape
from itertools import pairwise
from pathlib import Path

from trocar.media.names import (
    PictureName,
    before_roboflow,
    has_frame_number,
    is_split,
    random_recordings,
    recording_of,
    set_folder,
    without_alteration,
)
from trocar.media.sequence import ImageSequence
from trocar.media.stills import PICTURE_SUFFIXES


class PictureSet:
    """A folder's pictures, and those of the same folder in a data set's other splits, such as `val/images`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._root = folder, set_folder(folder)

    def loose_recording(self, sequence: ImageSequence) -> str | None:
        """The recording that its names speak of, empty if none, or None if it is a recording of its own."""
        first, last = (before_roboflow(sequence.file(int(sequence.frames[end])).stem) for end in (0, -1))
        stem, alone, prefix = without_alteration(first), first == last, PictureName.of(first).prefix
        recording = recording_of(stem, alone)
        if (alone and recording in self._random) or (not prefix and self._is_dealt_out):
            return ""
        is_own = stem == first and has_frame_number(stem, alone) and (not alone or prefix in ("", recording))
        return None if is_own else recording

    @cached_property
    def _stems(self) -> dict[Path, set[str]]:
        inner = self._folder.relative_to(self._root).parts
        pattern = "/".join("*" if is_split(name) else escape(name) for name in inner)
        folders = self._root.glob(f"{pattern}/") if inner else [self._folder]
        return {
            folder: {before_roboflow(file.stem) for file in folder.iterdir() if file.suffix.lower() in PICTURE_SUFFIXES}
            for folder in folders
            if set_folder(folder) == self._root
        }

    @cached_property
    def _random(self) -> set[str]:
        return random_recordings(set().union(*self._stems.values()))

    @cached_property
    def _is_dealt_out(self) -> bool:
        """Whether the splits' nameless frames take turns, as when one video's were shuffled among them."""
        numbers = [
            {name.number for name in map(PictureName.of, stems) if not name.prefix and name.number is not None}
            for stems in self._stems.values()
        ]
        owners = {number: split for split, own in enumerate(numbers) for number in own}
        turns = sum(owners[a] != owners[b] for a, b in pairwise(sorted(owners)))
        return len(owners) == sum(map(len, numbers)) and turns >= max(2, sum(map(bool, numbers)))

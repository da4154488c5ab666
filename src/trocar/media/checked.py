"""Sources that make sure of their content before they give out a picture."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property

from trocar.core.arrays import Picture
from trocar.core.errors import MediaError
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.media.video import VideoFile


class CheckedSource(Source):
    """The check waits for the first picture, so that a project can be looked at while its videos are away."""

    expected_hash: str

    @cached_property
    def problem(self) -> str | None:
        """Why the pictures cannot be trusted, and the remedy."""
        try:
            if self.content_hash() == self.expected_hash:
                return None
        except MediaError as error:
            cause = str(error) if os.path.exists(self.path) else f"{self.path} is gone."  # noqa: PTH110 - never raises
            return f"{cause} If it has moved, run `trocar relink FOLDER`."
        return (
            f"{self.path} has changed since it was added, so its labels may no longer fit. "
            "Put the original back, `trocar relink` to it, or `trocar remove` the video."
        )

    def pictures(self, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        self._check()
        return super().pictures(frames)  # type: ignore[safe-super]

    def lumas(self) -> Iterator[tuple[int, Picture]]:
        self._check()
        return super().lumas()  # type: ignore[safe-super]

    def _check(self) -> None:
        if self.problem:
            raise MediaError(self.problem)


class CheckedVideoFile(CheckedSource, VideoFile):
    pass


class CheckedImageSequence(CheckedSource, ImageSequence):
    pass


CHECKED: dict[str, type[CheckedSource]] = {each.kind: each for each in (CheckedVideoFile, CheckedImageSequence)}
"""By kind."""

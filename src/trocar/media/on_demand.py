"""Pictures that are decoded only when someone asks for them."""

from collections.abc import Iterator

from trocar.core.arrays import Picture
from trocar.core.errors import MediaError
from trocar.media.source import Source

_WORTH_A_SEEK = 50


class OnDemand:
    """Asking for frames in order costs one pass through the video. It keeps only the last picture."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._decoding: Iterator[tuple[int, Picture]] = iter(())
        self._last: tuple[int, Picture] | None = None

    def picture(self, frame: int) -> Picture:
        if self._source.kind != "video":
            return self._source.picture(frame)
        if self._last is None or not 0 <= frame - self._last[0] <= _WORTH_A_SEEK:
            self._decoding = self._source.pictures(range(frame, len(self._source.frames)))
            self._last = next(self._decoding, None)
        while self._last and self._last[0] < frame:
            self._last = next(self._decoding, None)
        if self._last is None or self._last[0] != frame:
            raise MediaError(f"{self._source.path}: frame {frame} is damaged. Use another frame.")
        return self._last[1]

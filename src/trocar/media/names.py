"""What the names of pictures and folders say about the video that they belong to."""

import re
import unicodedata
import zlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_SEPARATORS = " _-.()[]"
_LAST_NUMBER = re.compile(r"(|.*[^0-9])([0-9]{1,18})([^0-9]*)", re.DOTALL)  # 18 digits fit 64 bits
_PICTURE_WORD = r"(?:frame|frm|image|img|picture|pic|still)s?"
_ENDS_IN_PICTURE_WORD = re.compile(rf"(?<![^\W\d_]){_PICTURE_WORD}$", re.IGNORECASE)
_SILENT_FOLDER = re.compile(rf"(?:jpe?g|png|rgb|raw|left)?[ _-]?(?:{_PICTURE_WORD})|img1|jpe?g|png|rgb", re.IGNORECASE)

_ROBOFLOW = re.compile(  # the middle part is there if an export was uploaded again
    r"(?P<picture>(?P<original>.+?)(?:_(?:jpe?g|png|bmp|webp|tiff?))?(?:[._-]rf[._-][0-9a-f]{32}.*)?\.rf\.[0-9a-z]+)"
    r"(?P<tail>[ _-].*|)",
    re.IGNORECASE,
)
_ROBOFLOW_MARK = ".rf"
_UPLOAD_PREFIX = re.compile(r"^(?!(?:19|20)[0-9]{6})[0-9a-f]{8}-(?=.)")  # but not a date
_VIDEO_TYPE = re.compile(r"_(?:mp4|m4v|mov|avi|mkv|mpe?g|wmv|webm|m?ts)$", re.IGNORECASE)


class PictureName(NamedTuple):
    """A stem, split at its last number: `v02_`, 42400 and `_flip`."""

    head: str
    number: int | None
    tail: str

    @classmethod
    def of(cls, stem: str) -> "PictureName":
        if match := _ROBOFLOW.fullmatch(stem):
            return cls._of_roboflow(match["picture"], cls.of(match["original"]), match["tail"])
        if match := _LAST_NUMBER.fullmatch(stem):
            return cls(match[1], int(match[2]), match[3])
        return cls(stem, None, "")

    @classmethod
    def _of_roboflow(cls, stem: str, original: "PictureName", tail: str) -> "PictureName":
        """`c1_mp4-12_jpg.rf.HASH` is in the sequence `c1.rf`, since 12 need not be a frame of `c1`.

        Altered copies differ only in their hashes, so nine digits of the whole name follow the 12 and give each
        a frame of its own. The result stays within the whole numbers that JavaScript can hold.
        """
        video = _VIDEO_TYPE.sub("", original._replace(tail="").prefix) or "pictures"
        frame = original.frame % 10**6 * 10**9 + zlib.crc32(ascii(stem).encode()) % 10**9
        return cls(video + _ROBOFLOW_MARK, frame, tail)

    @property
    def frame(self) -> int:
        return self.number or 0

    @property
    def prefix(self) -> str:
        """The tail is part of it, so that the labels of a mirrored copy never land on the original."""
        if self.number is None:
            return self.head
        head = _ENDS_IN_PICTURE_WORD.sub("", self.head.rstrip(_SEPARATORS))
        return "_".join(filter(None, (head.strip(_SEPARATORS), self.tail.strip(_SEPARATORS))))


def frame_of(file_name: str) -> tuple[str, int]:
    """A picture's sequence and frame: `("v03", 2075)` for `v03_002075.jpg`, and `("", 42)` for `frame_0042.png`."""
    name = PictureName.of(PurePosixPath(file_name).stem)
    return name.prefix, name.frame


def is_from_roboflow(video: str) -> bool:
    return video.endswith(_ROBOFLOW_MARK)


def without_upload_prefix(name: str) -> str:
    """Label Studio puts eight random digits before each uploaded picture's name, and its exports keep them."""
    return _UPLOAD_PREFIX.sub("", name)


def recording_key(video: str) -> str:
    """What a video's name shares with that of its stills, also where Roboflow has replaced the punctuation."""
    name = unicodedata.normalize("NFC", video.rpartition("/")[2].removesuffix(_ROBOFLOW_MARK))
    return re.sub(r"[\W_]+", " ", name).strip().casefold()


def telling_folders(folder: Path) -> list[str]:
    """The names of a folder and of those above it, nearest first, without the likes of `images`."""
    return [each.name for each in (folder, *folder.parents) if each.name and not _SILENT_FOLDER.fullmatch(each.name)]


def natural_key(text: str) -> list[str | int]:
    """Sorts `case2` before `Case10`."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", text.casefold()))]

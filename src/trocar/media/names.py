"""What the names of pictures and folders say about the video that they belong to."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_SEPARATORS = " _-.()[]"
_LAST_NUMBER = re.compile(r"(|.*[^0-9])([0-9]{1,18})([^0-9]*)", re.DOTALL)  # 18 digits fit 64 bits
_PICTURE_WORD = r"(?:frame|frm|image|img|picture|pic|still)s?"
_ENDS_IN_PICTURE_WORD = re.compile(rf"(?<![^\W\d_]){_PICTURE_WORD}$", re.IGNORECASE)
_SILENT_FOLDER = re.compile(
    rf"(?:jpe?g|png|rgb|raw|left)?[ _-]?(?:{_PICTURE_WORD})|img1|jpe?g|png|rgb|default|obj_[a-z]+_data", re.IGNORECASE
)
_SPLIT_WORD = r"train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?"
_TOOL_WORD = (
    rf"{_PICTURE_WORD}|default|obj|data(?:set)?|annotations?|instances|labels?|tags?|masks?|gt|exports?"
    r"|(?:task|job|project)(?:[ _-]?\d+)?|(?:yolo|coco|(?:pascal[ _-]?)?voc|cvat|mot|labelme)(?:[ _-]?\d\.\d)?"
    r"|jpegimages|segmentationclass|out(?:put)?|thumb(?:nail)?|snap(?:shot)?|vlcsnap|screen[ _-]?shot|capture|photo|dsc"
)
_TOOL_WORDS = re.compile(rf"^(?:(?:{_TOOL_WORD})(?:[ _.-]+|$))*(?P<name>.*?)(?:[ _.-]+(?:{_TOOL_WORD}))*$", re.I | re.S)
_SAYS_NOTHING = re.compile(rf"(?:(?:{_TOOL_WORD}|{_SPLIT_WORD})(?:[ _.-]+|$))*", re.IGNORECASE)
"""A split's name says nothing by itself, but `test_video1` is not `video1`."""
_ANY_VIDEO = r"video|scene|untitled|ezgif|rgb|left|right"
_ANY_FRAMES = rf"(?:(?:{_TOOL_WORD}|{_SPLIT_WORD}|{_ANY_VIDEO})(?:[ _.-]+|$))*"
"""What tools put before the frames of whatever video they are given, such as FFmpeg's `out` and VLC's `scene`."""
_DATE_TIME = (
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]*(?:at )?([0-2]?\d)[-_.:h]?([0-5]\d)[-_.:m]?([0-5]\d)s?"
)
_TIME_OF_DAY = r"(?<!\d)[0-2]\d[-.:h][0-5]\d[-.:m][0-5]\ds?"
_UNIX_TIME = r"(?<!\d)(?<!\.rf_)1[4-9]\d{8}"
_SECONDS = rf"(?:t=?)?(?<![\d.])\d+\.\d+s|^{_ANY_FRAMES}(?:t=?)?(?:\d+\.\d{{1,3}}|[0-2]\d_[0-5]\d_[0-5]\d)"
"""Without a unit, a time is one only where no name precedes it: `op_1.001` is a frame of `op_1`."""
_ENDS_IN_TIME = re.compile(
    rf"(?:{_DATE_TIME}|{_TIME_OF_DAY}|{_UNIX_TIME}|{_SECONDS})(?:[._-]?\d{{1,3}})?\D*$", re.IGNORECASE
)
_RANDOM = re.compile(
    r"(?<![^\W_])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a UUID,
    r"|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,}"  # a hash,
    r"|[a-z]*(?:\d+[a-z]+){3,}\d*)(?![^\W_])",  # or letters and digits by turns
    re.IGNORECASE,
)

_LEAST_RANDOM_NAMES = 3

_ROBOFLOW = re.compile(  # the middle part is there if an export was uploaded again
    r"(?P<picture>(?P<original>.+?)(?:_(?:jpe?g|png|bmp|webp|tiff?))?(?:[._-]rf[._-][0-9a-f]{32}.*)?\.rf\.[0-9a-z]+)"
    r"(?P<tail>[ _-].*|)",
    re.IGNORECASE,
)
_ROBOFLOW_MARK = ".rf"
_ALTERATION = re.compile(
    r"(?<=.)(?:[ _.-]+(?:[hv]?flip(?:ped)?(?:[ _-]?(?:h|v|lr|ud))?|mirror(?:ed)?|aug(?:mented)?|rot(?:ated)?"
    r"|crop(?:ped)?|blur(?:red)?|nois[ey]|resized|copy)\d*)+$",
    re.IGNORECASE,
)
_UPLOAD_PREFIX = re.compile(r"^(?!(?:19|20)[0-9]{6})[0-9a-f]{8}-(?=.)(?!(?:[0-9a-f]{4}-){3})")  # not a date or UUID
_VIDEO_TYPE = re.compile(r"[_.](?:mp4|m4v|mov|avi|mkv|mpe?g|wmv|webm|m?ts)$", re.IGNORECASE)


class PictureName(NamedTuple):
    """A stem, split at its last number: `v02_`, 42400 and `_flip`."""

    head: str
    number: int | None
    tail: str

    @classmethod
    def of(cls, stem: str) -> PictureName:
        if match := _ROBOFLOW.fullmatch(stem):
            return cls._of_roboflow(match["picture"], cls.of(match["original"]), match["tail"])
        if match := _LAST_NUMBER.fullmatch(stem):
            return cls(match[1], int(match[2]), match[3])
        return cls(stem, None, "")

    @classmethod
    def _of_roboflow(cls, stem: str, original: PictureName, tail: str) -> PictureName:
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


def before_roboflow(stem: str) -> str:
    """The stem that a picture had when it was uploaded there, if it was."""
    return match["original"] if (match := _ROBOFLOW.fullmatch(stem)) else stem


def without_upload_prefix(name: str) -> str:
    """Label Studio puts eight random digits before each uploaded picture's name, and its exports keep them."""
    return _UPLOAD_PREFIX.sub("", name)


def without_tool_words(name: str) -> str:
    """What is left of a file's or folder's name without what tools put around it, as in `task_case1-DATE-yolo 1.1`."""
    plain = _TOOL_WORDS.sub(r"\g<name>", re.sub(rf"[ _-]*{_DATE_TIME}", "", name).strip(_SEPARATORS))
    return "" if _SAYS_NOTHING.fullmatch(plain) else _VIDEO_TYPE.sub("", plain)


def recording_of(stem: str, alone: bool) -> str:
    """The recording that a picture's name speaks of: none for `frame_12`, `liver`, a random name or a clock time.

    `alone` says that no other picture has its prefix. One that several share is not random, whatever it looks like.
    """
    stem = without_upload_prefix(stem) if alone else stem
    if _ROBOFLOW.fullmatch(stem):
        return PictureName.of(stem).prefix
    if mark := _own_mark(stem, alone):
        name = stem[: mark.start()].strip(_SEPARATORS)
    else:
        picture = PictureName.of(_RANDOM.sub("", stem) if alone else stem)
        name = "" if picture.number is None else picture.prefix
    return "" if fits_any_video(name) else name


def fits_any_video(prefix: str) -> bool:
    return bool(re.fullmatch(_ANY_FRAMES, prefix, re.IGNORECASE))


def random_recordings(stems: Iterable[str]) -> set[str]:
    """Of the recordings that a folder's pictures seem to speak of, those that are only random or a counter.

    Each has one picture, and unlike `case1` and `case2` they have no word in common.
    """
    pictures = Counter(recording_of(stem, alone=True) for stem in stems)
    words = {name: re.sub(r"[\W\d_]", "", name).casefold() for name, count in pictures.items() if name and count == 1}
    uses = Counter(words.values())
    odd = {name for name, word in words.items() if 2 * uses[word] < len(words) or fits_any_video(word)}
    return odd if len(odd) >= _LEAST_RANDOM_NAMES else set()


def has_frame_number(stem: str, alone: bool) -> bool:
    """Whether the last number in a picture's name counts frames, and is not part of a clock time or a random name."""
    stem = without_upload_prefix(stem) if alone else stem
    return PictureName.of(stem).number is not None and not _ROBOFLOW.fullmatch(stem) and not _own_mark(stem, alone)


def _own_mark(stem: str, alone: bool) -> re.Match[str] | None:
    last = (match for match in _RANDOM.finditer(stem) if alone and not re.search(r"\d", stem[match.end() :]))
    return _ENDS_IN_TIME.search(stem) or next(last, None)


def start_time(name: str) -> tuple[str, datetime] | None:
    """What stands before the date and time in a recording's name, and that time."""
    if match := re.search(_DATE_TIME, name):
        year, month, day, hour, minute, second = map(int, match.groups())
        with suppress(ValueError):
            return name[: match.start()].strip(_SEPARATORS), datetime(year, month, day, hour, minute, second)
    return None


def as_uploaded(name: str) -> str:
    """Label Studio drops a name's punctuation: `Case 2 (left)` becomes `Case_2_left`."""
    return re.sub(r"[^-\w.]", "", unicodedata.normalize("NFC", name).strip().replace(" ", "_")).casefold()


def set_folder(folder: Path) -> Path:
    """The folder that holds a set of pictures, above the likes of `images/train`."""
    folders = (folder, *folder.parents)
    return next(each for each in folders if not (_SILENT_FOLDER.fullmatch(each.name) or is_split(each.name)))


def cvat_subset(folder: str) -> str | None:
    """`Test` for `obj_Test_data`. A task in no subset is exported as `obj_train_data`."""
    match = re.fullmatch(r"obj_(?!train_)([A-Za-z]+)_data", folder)
    return match[1] if match else None


def is_split(folder: str) -> bool:
    return bool(re.fullmatch(_SPLIT_WORD, folder, re.IGNORECASE))


def without_alteration(name: str) -> str:
    """`v08` for `v08_flip`: an altered copy shows the same surgery."""
    return _ALTERATION.sub("", name)


def recording_key(video: str) -> str:
    """What a video's name shares with that of its stills, also where Roboflow has replaced the punctuation."""
    name = unicodedata.normalize("NFC", video.rpartition("/")[2].removesuffix(_ROBOFLOW_MARK))
    return re.sub(r"[\W_]+", " ", without_alteration(name)).strip().casefold()


def telling_folders(folder: Path) -> list[str]:
    """The names of a folder and of those above it, nearest first, without the likes of `images`."""
    return [each.name for each in (folder, *folder.parents) if each.name and not _SILENT_FOLDER.fullmatch(each.name)]


def natural_key(text: str) -> list[str | int]:
    """Sorts `case2` before `Case10`."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", text.casefold()))]

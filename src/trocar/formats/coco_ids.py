"""The ids of pictures and classes in Trocar's COCO files. None is a position, so none moves when labels change."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

FRAMES_PER_BLOCK = 10**6
"""Every picture's id is at least this."""
_BLOCKS = 9 * 10**9  # so that an id stays under 2**53, which JavaScript and a float64 array hold exactly


@dataclass(frozen=True)
class ProjectIds:
    """What the ids of a project's earlier exports mean now."""

    labels: Mapping[int, int] = field(default_factory=dict)
    """By category id. A merged class has the label of the one that it went into."""
    earlier_stems: Mapping[str, str] = field(default_factory=dict)
    """What the pictures of a renamed video began with, by what they begin with now."""


def image_id(stem: str, frame: int) -> int:
    """A digest of the video's exported name, then six digits of the frame. It needs no project."""
    block, rest = divmod(frame, FRAMES_PER_BLOCK)
    digest = int.from_bytes(hashlib.sha256(f"{stem.casefold()}/{block}".encode()).digest())
    return (1 + digest % _BLOCKS) * FRAMES_PER_BLOCK + rest

"""Generated clips and image sequences in which every picture shows its own number."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from trocar.core.arrays import Picture, Size

SIZE = Size(96, 64)
_GRID = 4
"""A picture is 4×4 cells, one for each bit of a number below 65,536."""


def numbered_picture(n: int, size: tuple[int, int] = SIZE) -> Picture:
    """Light and dark cells that outlast lossy coding and resizing."""
    width, height = size
    bits = (n >> np.arange(_GRID**2) & 1).reshape(_GRID, _GRID)
    cells = bits[np.arange(height)[:, None] * _GRID // height, np.arange(width) * _GRID // width]
    return np.array([(70, 30, 30), (230, 200, 190)], np.uint8)[cells]


def number_of(picture: Picture) -> int:
    """Read the number back, from colour or grey."""
    rows, columns = ((2 * np.arange(_GRID) + 1) * side // (2 * _GRID) for side in picture.shape[:2])
    light = np.atleast_3d(picture)[np.ix_(rows, columns)].mean(axis=-1) > 128
    return int((light.ravel() << np.arange(_GRID**2)).sum())


def write_clip(
    path: Path,
    frames: int | Iterable[int] = 30,
    fps: float = 25,
    size: tuple[int, int] = SIZE,
    *,
    gop: int = 12,
    b_frames: int = 2,
    times: Sequence[float] | None = None,
    draw: Callable[[int, tuple[int, int]], Picture] = numbered_picture,
    codec: str = "libx264",
    pixel_format: str = "yuv420p",
    x264: str = "",
    rotation: int = 0,
    mirrored: bool = False,
    pixel_aspect: Fraction | None = None,
    container_options: Mapping[str, str] | None = None,
) -> Path:
    """Encode a clip in the container that the suffix names.

    `frames` is a count, or the numbers to show: clips with other numbers have other content. `times` are in seconds
    and fall on multiples of `1 / fps`. `rotation` is the anticlockwise turn that a player is asked to apply,
    before it swaps left and right if `mirrored`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"g": str(gop), "bf": str(b_frames)}
    if codec == "libx264":
        options |= {"preset": "veryfast", "x264-params": f"scenecut=0:b-adapt=0:{x264}"}
    elif codec == "libx265":
        options |= {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"}
    with av.open(str(path), "w", container_options=dict(container_options or {})) as file:
        stream = file.add_stream(codec, Fraction(fps).limit_denominator(1001), options)
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt, encoder.thread_count = size, pixel_format, 1
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if pixel_aspect:
            encoder.sample_aspect_ratio = pixel_aspect
        for place, number in enumerate(range(frames) if isinstance(frames, int) else frames):
            frame = av.VideoFrame.from_ndarray(draw(number, size), "rgb24")
            frame.pts = place if times is None else round(times[place] * fps)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def write_sequence(
    folder: Path, prefix: str, numbers: Iterable[int], size: tuple[int, int] = SIZE, suffix: str = ".png"
) -> list[Path]:
    """Write `{prefix}_000042.png` and so on, or `000042.png` for an empty prefix."""
    folder.mkdir(parents=True, exist_ok=True)
    files = []
    for number in numbers:
        files.append(folder / f"{prefix}{'_' if prefix else ''}{number:06d}{suffix}")
        Image.fromarray(numbered_picture(number, size)).save(files[-1])
    return files


def joined(target: Path, *parts: Path) -> Path:
    """Put files end to end, as recorders do with transport streams."""
    target.write_bytes(b"".join(part.read_bytes() for part in parts))
    return target


def played(path: Path) -> list[Picture]:
    """What PyAV alone decodes from the first packet to the last."""
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]

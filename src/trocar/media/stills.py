"""One picture file, upright as its EXIF orientation asks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from trocar.core.arrays import Picture, Size
from trocar.core.errors import MediaError
from trocar.media.files import reading

PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)


def read_size(path: Path) -> Size:
    """From the header alone."""
    with _opened(path) as (image, orientation):
        return Size(image.height, image.width) if orientation in _SIDEWAYS else Size(*image.size)


def read_picture(path: Path, mode: str) -> Picture:
    """In Pillow's mode `RGB` or `L`."""
    with _opened(path) as (image, orientation):
        return _pixels(image, orientation, mode)


def picture_of_image(image: Image.Image) -> Picture:
    """The same RGB bytes as from its file."""
    return _pixels(image, _orientation(image), "RGB")


def _pixels(image: Image.Image, orientation: int, mode: str) -> Picture:
    if image.mode.startswith("I;16"):  # Pillow would clip these rather than scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if orientation in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
    return np.array(image if image.mode == mode else image.convert(mode))


def _orientation(image: Image.Image) -> int:
    # Pillow turns a TIFF by itself, and a PNG's own `getexif` would decode the picture.
    exif = Image.Exif() if image.format == "TIFF" else Image.Image.getexif(image)
    orientation: int = exif.get(ExifTags.Base.Orientation, 1)
    return orientation


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Image.Image, int]]:
    with reading(path), path.open("rb") as file:
        try:
            with Image.open(file, formats=_FORMATS) as image:
                yield image, _orientation(image)
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise MediaError(f"{path} is damaged or not a picture. Replace it or remove it.") from error

import av
import clips
import numpy as np
import pytest

from trocar.media.conversion import Converter
from trocar.media.video import VideoFile


@pytest.mark.parametrize("matrix", ["YCgCo", "bt2020c", "smpte2085", "chroma-derived-nc", "ICtCp"])
def test_every_colour_matrix_gives_pictures(tmp_path, matrix):
    clip = clips.write_clip(tmp_path / "a.mp4", 3, x264=f"colormatrix={matrix}")
    assert [clips.number_of(picture) for _, picture in VideoFile.scan(clip).pictures()] == [0, 1, 2]


def test_ycgco_gives_its_own_colours():
    red, green, blue = 180, 30, 62
    planes = [(red + 2 * green + blue) / 4, 128 + (2 * green - red - blue) / 4, 128 + (red - blue) / 2]
    frame = av.VideoFrame.from_ndarray(np.tile(np.rint(planes).astype(np.uint8)[:, None, None], (16, 16)), "yuv444p")
    frame.colorspace, frame.color_range = 8, 2
    np.testing.assert_allclose(Converter().rgb(frame)[0, 0], [red, green, blue], atol=2)

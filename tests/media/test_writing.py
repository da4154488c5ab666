import io
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import SIZE, number_of, numbered_picture
from PIL import Image

from trocar.core.arrays import Size
from trocar.core.errors import MediaError
from trocar.media.owned import output
from trocar.media.video import VideoFile
from trocar.media.writing import VideoWriter, encode_jpeg

TISSUE = np.full((64, 96, 3), (200, 40, 50), np.uint8)


def test_the_video_is_one_that_browsers_play(tmp_path):
    path = tmp_path / "new" / "a.mp4"
    with VideoWriter(path, SIZE, 30000 / 1001, Fraction(64, 45)) as writer:
        for _ in range(10):
            writer.write(TISSUE)

    with av.open(str(path)) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.profile, codec.pix_fmt, codec.colorspace) == ("h264", "High", "yuv420p", 1)
        assert file.duration / av.time_base == pytest.approx(10 / 29.97, abs=0.001)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    video = VideoFile.scan(path)
    assert (len(video.frames), video.fps, video.pixel_aspect) == (10, 30000 / 1001, Fraction(64, 45))
    assert video.picture(9)[32, 48].tolist() == pytest.approx((200, 40, 50), abs=3)


def test_times_are_kept_from_the_first_picture_on(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", SIZE, 25) as writer:
        for n, time in enumerate([80, 80.04, 80.5, None, 83, 83]):
            writer.write(numbered_picture(n), time)
    video = VideoFile.scan(tmp_path / "a.mp4")
    assert video.times == pytest.approx([0, 0.04, 0.5, 0.54, 3, 3], abs=1e-4)
    assert [number_of(picture) for _, picture in video.pictures()] == list(range(6))


def test_odd_sizes_are_padded_and_other_sizes_stretched(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", Size(97, 63), 25) as writer:
        writer.write(numbered_picture(5, (97, 63)))
        writer.write(numbered_picture(6, (200, 40)))
    pictures = [picture for _, picture in VideoFile.scan(tmp_path / "a.mp4").pictures()]
    assert [(number_of(picture), Size.of(picture)) for picture in pictures] == [(5, (98, 64)), (6, (98, 64))]


def test_an_interruption_leaves_the_old_file_alone(tmp_path):
    def interrupted():
        with VideoWriter(path, SIZE, 25) as writer:
            writer.write(TISSUE)
            raise KeyboardInterrupt

    path = tmp_path / "a.mp4"
    with output(path) as scratch:
        scratch.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file, file.read_text()) for file in tmp_path.rglob("*.mp4")] == [(path, "old")]


def test_a_video_needs_a_picture(tmp_path):
    with pytest.raises(MediaError, match="no pictures"), VideoWriter(tmp_path / "a.mp4", SIZE, 25):
        pass
    assert not list(tmp_path.iterdir())


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(MediaError, match=r"a\.mp4 cannot be written"), VideoWriter(tmp_path / "file/a.mp4", SIZE, 25):
        pass


def test_jpeg_keeps_the_colours_and_heeds_the_quality():
    assert Image.open(io.BytesIO(encode_jpeg(TISSUE))).getpixel((9, 9)) == pytest.approx((200, 40, 50), abs=3)
    noise = np.random.default_rng(0).integers(0, 256, TISSUE.shape, np.uint8)
    assert len(encode_jpeg(noise, quality=30)) < len(encode_jpeg(noise))

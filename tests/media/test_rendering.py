import zlib
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from clips import played, write_clip

from trocar.media import tables
from trocar.media.masked import pictures_key
from trocar.media.video import VideoFile


def flat_yuv(path, size, yuv, matrix=None):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "ultrafast"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = *size, "yuv444p"
        if matrix:
            encoder.colorspace = matrix
        planes = np.array(yuv, np.uint8)[:, None, None] * np.ones(size[::-1], np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
        file.mux([*stream.encode(frame), *stream.encode()])
    return path


RED_709, RED_601 = (69, 113, 194), (80, 106, 194)


@pytest.mark.parametrize(
    ("size", "yuv", "matrix"),
    [((1280, 720), RED_709, None), ((960, 720), RED_709, None), ((720, 576), RED_601, None), ((1280, 720), RED_601, 6)],
)
def test_untagged_colour_is_bt709_in_hd_and_bt601_below(tmp_path, size, yuv, matrix):
    picture = VideoFile.scan(flat_yuv(tmp_path / "red.mp4", size, yuv, matrix)).picture(0)
    assert picture[100, 100].tolist() == pytest.approx([180, 30, 30], abs=3)


def bar(n, size, lag=0):
    """A bar that moves 8 pixels a frame, and that the odd rows show `lag` pixels further on."""
    picture = np.full((size[1], size[0], 3), 40, np.uint8)
    picture[::2, 8 * n : 8 * n + 16] = picture[1::2, 8 * n + lag : 8 * n + 16 + lag] = 220
    return picture


def combing(picture):
    return np.abs(np.diff(picture.astype(int), axis=0)).max()


@pytest.mark.parametrize(("x264", "pixels"), [("tff=1", "yuv420p"), ("", "yuv420p"), ("tff=1", "yuv422p10le")])
def test_interlaced_video_loses_its_combs_and_keeps_its_numbers(tmp_path, x264, pixels):
    draw = lambda n, size: bar(n, size, lag=4)  # noqa: E731
    clip = write_clip(tmp_path / "v.mp4", 20, size=(192, 64), draw=draw, x264=x264, pixel_format=pixels)
    video = VideoFile.scan(clip)
    pictures = dict(video.pictures())
    assert combing(played(clip)[5]) > 150
    assert max(map(combing, pictures.values())) < 50
    assert [int((picture[31, :, 0] > 128).argmax()) for picture in pictures.values()] == list(range(0, 160, 8))
    assert (video.picture(15) == pictures[15]).all()


def test_a_video_scanned_by_an_earlier_release_is_deinterlaced_too_and_cached_anew(tmp_path):
    video = VideoFile.scan(write_clip(tmp_path / "v.mp4", 20, size=(192, 64), draw=lambda n, size: bar(n, size, 4)))
    fields = tables.unpack(video.table(), video.path)
    del fields["interlaced"], fields["eye"]
    restored = VideoFile.restore(video.path, tables.pack(**fields))
    assert (restored.picture(5) == video.picture(5)).all()
    assert pictures_key(video.content_hash(), restored)[:24] != video.content_hash()[:24]


def test_fine_stripes_that_stand_still_are_not_combs(tmp_path):
    def draw(n, size):
        picture = bar(n, size)
        picture[::2, 176:] = 220
        return picture

    clip = write_clip(tmp_path / "v.mp4", 20, size=(192, 64), draw=draw)
    assert (VideoFile.scan(clip).picture(5) == played(clip)[5]).all()


def scene(n, size):
    noise = np.random.default_rng(zlib.crc32(bytes([n]))).integers(0, 255, (12, 16, 3), np.uint8)
    return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize(("axis", "eyes"), [(1, ("left", "right")), (0, ("top", "bottom"))])
def test_stereo_is_noticed_and_cut_to_either_eye(tmp_path, axis, eyes):
    def draw(n, size):
        half = scene(n, (size[0] // (1 + axis), size[1] // (2 - axis)))
        return np.concatenate([half, np.roll(half, 4, axis=1)], axis)

    clip = write_clip(tmp_path / "v.mp4", 3, size=(192, 108), draw=draw)
    whole = VideoFile.scan(clip)
    assert whole.stereo == eyes[0]
    for eye, half in zip(eyes, np.split(played(clip)[2], 2, axis), strict=True):
        video = VideoFile.restore(clip, replace(whole, eye=eye).table())
        assert (video.picture(2) == half).all()
        assert video.size() == half.shape[1::-1] == next(video.lumas())[1].shape[::-1]
        assert video.pixel_aspect == Fraction(2) ** (2 * axis - 1)
        assert pictures_key("content", video) != pictures_key("content", whole)
    assert VideoFile.scan(write_clip(tmp_path / "mono.mp4", 3, size=(192, 108), draw=scene)).stereo is None


def test_a_second_video_track_gets_a_note(tmp_path, caplog):
    with av.open(str(tmp_path / "two.mkv"), "w") as file:
        streams = [file.add_stream("libx264", 25, width=64, height=48) for _ in range(2)]
        for stream in streams:
            file.mux([*stream.encode(av.VideoFrame.from_ndarray(scene(0, (64, 48)), "rgb24")), *stream.encode()])
    VideoFile.scan(tmp_path / "two.mkv")
    assert "two.mkv has 2 video tracks" in caplog.text

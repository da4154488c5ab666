from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange
from clips import joined, number_of, numbered_picture, played, write_clip

from trocar.core.arrays import Size
from trocar.core.errors import MediaError
from trocar.media.video import VideoFile


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_rotated_and_mirrored_video_comes_out_as_players_show_it(tmp_path, rotation, mirrored):
    def lying(n, size):
        shown = numbered_picture(n, upright)
        return np.ascontiguousarray(np.rot90(shown[:, ::-1] if mirrored else shown, -rotation // 90))

    upright, aspect = (Size(32, 64), Fraction(3, 4)) if rotation % 180 else (Size(64, 32), Fraction(4, 3))
    flags = {"rotation": rotation, "mirrored": mirrored, "pixel_aspect": Fraction(4, 3)}
    path = write_clip(tmp_path / "a.mp4", 3, size=(64, 32), draw=lying, **flags)
    video = VideoFile.restore(path, VideoFile.scan(path).table())
    assert video.size() == Size.of(video.picture(0)) == upright
    assert video.pixel_aspect == aspect
    assert [number_of(picture) for _, picture in video.pictures()] == [0, 1, 2]


def test_metadata_that_is_not_utf8_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.mkv", 3)
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Émil".encode("latin-1")))
    assert [number_of(picture) for _, picture in VideoFile.scan(path).pictures()] == [0, 1, 2]


def test_pixels_that_are_not_square_keep_their_grid(tmp_path):
    video = VideoFile.scan(write_clip(tmp_path / "a.mp4", 2, size=(720, 576), pixel_aspect=Fraction(64, 45)))
    assert (video.size(), Size.of(video.picture(1)), video.pixel_aspect) == ((720, 576), (720, 576), Fraction(64, 45))


@pytest.mark.parametrize(
    ("matrix", "red_weight", "blue_weight", "full_range", "bits"),
    [
        (6, 0.299, 0.114, False, 8),
        (1, 0.2126, 0.0722, False, 8),
        (1, 0.2126, 0.0722, True, 8),
        (1, 0.2126, 0.0722, False, 10),
    ],
    ids=["BT.601", "BT.709", "full range", "10-bit"],
)
@pytest.mark.parametrize("colour", [(200, 40, 50), (60, 60, 60)])
def test_colours_follow_the_matrix_and_range(tmp_path, colour, matrix, red_weight, blue_weight, full_range, bits):
    red, green, blue = np.array(colour) / 255
    luma = red_weight * red + (1 - red_weight - blue_weight) * green + blue_weight * blue
    chroma = np.array([(blue - luma) / (1 - blue_weight), (red - luma) / (1 - red_weight)]) / 2
    levels = [255 * luma, *(128 + 255 * chroma)] if full_range else [16 + 219 * luma, *(128 + 224 * chroma)]
    frame = av.VideoFrame(64, 64, "yuv420p10le" if bits == 10 else "yuv420p")
    for plane, level in zip(frame.planes, levels, strict=True):
        np.frombuffer(plane, np.uint16 if bits == 10 else np.uint8)[:] = round(level * 2 ** (bits - 8))
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream("libx264", 25, width=64, height=64, pix_fmt=frame.format.name)
        stream.codec_context.colorspace = matrix
        stream.codec_context.color_range = ColorRange.JPEG if full_range else ColorRange.MPEG
        file.mux(stream.encode(frame) + stream.encode())

    video = VideoFile.scan(tmp_path / "a.mp4")
    assert video.picture(0)[32, 32].tolist() == pytest.approx(colour, abs=3)
    assert int(dict(video.lumas())[0][32, 32]) == pytest.approx(levels[0], abs=2)


def test_a_change_of_size_is_refused_with_its_frame(tmp_path):
    parts = write_clip(tmp_path / "1.ts", 50), write_clip(tmp_path / "2.ts", 100, size=(128, 96))
    with pytest.raises(MediaError, match="stops being 96×64 at frame 50"):
        VideoFile.scan(joined(tmp_path / "a.ts", *parts))


def test_a_brief_change_of_size_is_refused_when_it_is_met(tmp_path):
    short, long = write_clip(tmp_path / "1.ts", 24), write_clip(tmp_path / "2.ts", 200)
    other = write_clip(tmp_path / "3.ts", 5, size=(128, 96))
    video = VideoFile.scan(joined(tmp_path / "a.ts", short, other, long))
    with pytest.raises(MediaError, match="at frame 24"):
        list(video.pictures())


def test_lumas_are_every_frame_in_grey(tmp_path):
    lumas = list(VideoFile.scan(write_clip(tmp_path / "a.mp4", size=(90, 62))).lumas())
    assert [(frame, number_of(luma), luma.shape) for frame, luma in lumas] == [(n, n, (62, 90)) for n in range(30)]


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("a.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1.2,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, playlist):
    write_clip(tmp_path / "other.ts")
    (tmp_path / name).write_text(playlist)
    assert len(played(tmp_path / name)) == 30  # left to itself, FFmpeg follows it
    with pytest.raises(MediaError, match="not a video"):
        VideoFile.scan(tmp_path / name)


@pytest.mark.parametrize("content", [b"", b"minutes of the meeting"])
def test_other_files_are_refused_by_name(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(MediaError, match=r"a\.mp4 is not a video"):
        VideoFile.scan(tmp_path / "a.mp4")


def test_a_recording_without_a_video_stream_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        file.add_stream("libx264", 25)
        file.start_encoding()
    with pytest.raises(MediaError, match="holds no video"):
        VideoFile.scan(tmp_path / "a.mp4")


def test_frames_must_exist_and_ascend(tmp_path):
    video = VideoFile.scan(write_clip(tmp_path / "a.mp4"))
    assert list(video.pictures([])) == []
    for frame in (-1, 30):
        with pytest.raises(MediaError, match=f"no frame {frame}"):
            video.picture(frame)
    with pytest.raises(ValueError, match="ascending"):
        list(video.pictures([2, 1]))


def test_a_file_that_was_replaced_or_removed_is_not_read(tmp_path):
    video = VideoFile.scan(write_clip(tmp_path / "a.mp4"))
    write_clip(video.path, 40)
    with pytest.raises(MediaError, match="has changed"):
        video.picture(0)
    video.path.unlink()
    with pytest.raises(MediaError, match=r"a\.mp4 cannot be read"):
        video.picture(0)


def test_the_hash_follows_the_content(tmp_path):
    first = write_clip(tmp_path / "a.mp4")
    copy, other = joined(tmp_path / "Müller 手術 %d.mp4", first), write_clip(tmp_path / "c.mp4", range(1, 31))
    hashes = [VideoFile.scan(path).content_hash() for path in (first, copy, other)]
    assert hashes[0] == hashes[1] != hashes[2]

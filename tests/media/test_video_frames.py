"""Which picture is which frame, however it is reached."""

import random
import re

import av
import cv2
import numpy as np
import pytest
from clips import joined, number_of, played, write_clip

from trocar.core.errors import MediaError
from trocar.media.container import Container
from trocar.media.video import VideoFile

CLIPS = {
    "plain.mp4": {},
    "open-groups.mp4": {"x264": "open-gop=1"},
    "fragmented.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "gradual-refresh.mp4": {"x264": "intra-refresh=1", "b_frames": 0},
    "hevc.mov": {"codec": "libx265"},
    "plain.mkv": {},
    "decode-order-timestamps.avi": {},
    "open-groups.avi": {"x264": "open-gop=1"},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mjpeg.avi": {"codec": "mjpeg", "pixel_format": "yuvj420p", "b_frames": 0},
    "late-start.ts": {"gop": 13, "times": [1.4 + n / 25 for n in range(66)]},
    "interlaced.ts": {"x264": "interlaced=1"},
    "program-stream.mpg": {"codec": "mpeg2video"},
    "no-timestamps.h264": {},
    "shared-positions.wmv": {"codec": "wmv2", "b_frames": 0},
}


def assert_shows(video, numbers):
    """Read straight through, and one at a time in shuffled order."""
    numbers = list(numbers)
    assert video.frames.tolist() == list(range(len(numbers)))
    assert [(frame, number_of(picture)) for frame, picture in video.pictures()] == list(enumerate(numbers))
    for frame in random.Random(0).sample(range(len(numbers)), len(numbers)):
        assert number_of(video.picture(frame)) == numbers[frame]


def remux(source, target, change):
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in change([packet for packet in old.demux(video=0) if packet.size]):
            packet.stream = stream
            new.mux(packet)
    return target


def stored_packets(path):
    with av.open(str(path)) as file:
        return [(packet.pos, packet.size) for packet in file.demux(video=0) if packet.size]


@pytest.fixture
def packets_decoded(monkeypatch):
    """Grows by one for each packet that is handed to the decoder."""
    handed, packets = [], Container.packets

    def counting(container, start=None):
        for packet in packets(container, start):
            handed.append(packet.pos)
            yield packet

    monkeypatch.setattr(Container, "packets", counting)
    return handed


@pytest.mark.parametrize("name", CLIPS)
def test_random_access_equals_a_plain_decode(tmp_path, caplog, name):
    path = write_clip(tmp_path / name, 66, **CLIPS[name])
    video = VideoFile.restore(path, VideoFile.scan(path).table())
    expected = [picture for _, picture in video.pictures()] if "interlaced" in name else played(path)

    assert [number_of(picture) for picture in expected] == video.frames.tolist() == list(range(66))
    assert video.fps == 25
    assert video.times == pytest.approx(np.arange(66) / 25)
    for frame in random.Random(0).sample(range(66), 66):
        assert np.array_equal(video.picture(frame), expected[frame]), frame
    for frames in (None, [0, 1, 14, 14, 47, 65], [11, 63]):
        pictures = list(video.pictures(frames))
        assert [frame for frame, _ in pictures] == (frames or list(range(66)))
        assert all(np.array_equal(picture, expected[frame]) for frame, picture in pictures)
    assert not caplog.records


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.ts", "a.h264"])
def test_distant_frames_are_reached_without_decoding_what_lies_between(tmp_path, packets_decoded, name):
    video = VideoFile.scan(write_clip(tmp_path / name, 600))
    packets_decoded.clear()
    assert [number_of(picture) for _, picture in video.pictures([5, 301, 599])] == [5, 301, 599]
    assert len(packets_decoded) < 200


def test_a_seek_heeds_the_encoder_that_only_the_first_packet_names(tmp_path):
    def texture(n, size):
        return cv2.resize(np.random.default_rng(n).integers(0, 256, (16, 16, 3), np.uint8), size)

    # FFmpeg predicts lossless blocks differently for builds before 151.
    path = write_clip(tmp_path / "a.avi", 30, draw=texture, x264="qp=0")
    as_written = played(path)
    path.write_bytes(re.sub(rb"x264 - core \d{3}", b"x264 - core 148", path.read_bytes()))
    assert not np.array_equal(played(path)[25], as_written[25])
    assert np.array_equal(VideoFile.scan(path).picture(25), played(path)[25])


def test_near_frames_are_decoded_once(tmp_path, packets_decoded):
    video = VideoFile.scan(write_clip(tmp_path / "a.mp4", 60))
    packets_decoded.clear()
    assert len(list(video.pictures(range(0, 60, 5)))) == 12
    assert len(packets_decoded) == len(set(packets_decoded))


def test_a_seek_that_overshoots_is_noticed(tmp_path):
    video = VideoFile.scan(write_clip(tmp_path / "a.mp4", 60))
    keys = video._index.keyframes
    keys[:] = [key._replace(timestamp=keys[-1].timestamp) for key in keys]
    assert_shows(video, range(60))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_frame_rate_is_looked_up(tmp_path, name):
    times = [n * 0.04 for n in range(20)] + [0.8 + n * 0.2 for n in range(20)]
    video = VideoFile.scan(write_clip(tmp_path / name, 40, times=times))
    assert video.times == pytest.approx(times)
    assert_shows(video, range(40))


def test_a_hole_in_time_adds_no_frames(tmp_path, caplog):
    times = [n / 30 + (n >= 15) for n in range(30)]
    video = VideoFile.scan(write_clip(tmp_path / "a.mp4", 30, fps=30, times=times))
    assert (video.fps, video.times[15]) == (30, 1.5)
    assert "from 0.5 s to 1.5 s" in caplog.text
    assert_shows(video, range(30))


def test_the_rate_survives_timestamps_in_milliseconds(tmp_path):
    assert VideoFile.scan(write_clip(tmp_path / "a.mkv", fps=30000 / 1001)).fps == pytest.approx(29.97, abs=0.001)


def test_a_single_picture_is_a_video(tmp_path):
    assert_shows(VideoFile.scan(write_clip(tmp_path / "a.mp4", [7])), [7])


@pytest.mark.parametrize(("hidden", "gop"), [(1, 12), (17, 12), (81, 250)])
def test_frame_0_is_the_first_picture_that_an_edit_list_shows(tmp_path, caplog, hidden, gop):
    def shifted(packets):
        shift = round(hidden / 25 / packets[0].time_base)
        for packet in packets:
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        return packets

    video = VideoFile.scan(remux(write_clip(tmp_path / "whole.mp4", 93, gop=gop), tmp_path / "a.mp4", shifted))
    assert video.times[0] == 0
    assert_shows(video, range(hidden, 93))
    assert not caplog.records


@pytest.mark.parametrize("x264", ["", "open-gop=1"])
def test_a_recording_that_starts_between_keyframes_starts_at_the_next(tmp_path, x264):
    whole = write_clip(tmp_path / "whole.ts", 70, x264=x264)
    path = tmp_path / "a.ts"
    path.write_bytes(whole.read_bytes()[stored_packets(whole)[5][0] :])
    assert_shows(VideoFile.scan(path), range(12, 70))


def test_timestamps_that_start_over_are_counted_through(tmp_path):
    parts = write_clip(tmp_path / "1.ts", 30), write_clip(tmp_path / "2.ts", range(30, 60))
    video = VideoFile.scan(joined(tmp_path / "a.ts", *parts))
    assert video.times == pytest.approx(np.arange(60) / 25)
    assert_shows(video, range(60))


def test_packets_without_a_picture_of_their_own_are_not_frames(tmp_path):
    """As in field-coded video, which x264 cannot write, every second packet yields nothing."""

    def with_filler(packets):
        for packet in packets[:-5]:
            filler = av.Packet(b"\0\0\0\3\x0c\xff\x80")
            filler.time_base = packet.time_base
            filler.pts = filler.dts = packet.pts + round(0.02 / packet.time_base)
            yield from (packet, filler)
        yield from packets[-5:]

    path = remux(write_clip(tmp_path / "plain.mp4", 60, b_frames=0), tmp_path / "a.mp4", with_filler)
    video = VideoFile.scan(path)
    assert video.fps == 25
    assert_shows(video, range(60))


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})])
def test_a_recording_that_is_cut_short_keeps_what_decodes(tmp_path, caplog, name, options):
    path = write_clip(tmp_path / name, 100, container_options=options)
    position, length = stored_packets(path)[48]
    path.write_bytes(path.read_bytes()[: position + length // 2])
    assert_shows(VideoFile.scan(path), range(48))
    assert f"{name} is cut short. Its first 48 frames" in caplog.text


def test_a_recording_without_its_index_was_never_finalised(tmp_path):
    path = write_clip(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[: stored_packets(path)[20][0]])
    with pytest.raises(MediaError, match=r"a\.mp4 .* never finalised"):
        VideoFile.scan(path)


def test_damage_in_the_middle_loses_only_those_frames(tmp_path, caplog):
    path = write_clip(tmp_path / "a.mp4", 100)
    content, packets = bytearray(path.read_bytes()), stored_packets(path)
    content[packets[48][0] : packets[60][0]] = b"\xff" * (packets[60][0] - packets[48][0])
    path.write_bytes(content)
    video = VideoFile.scan(path)

    intact = [*range(48), *range(60, 100)]
    assert [(frame, number_of(picture)) for frame, picture in video.pictures()] == [(n, n) for n in intact]
    assert "frames 48 to 59 are left out" in caplog.text
    assert [number_of(video.picture(frame)) for frame in (47, 60, 99)] == [47, 60, 99]
    with pytest.raises(MediaError, match="frame 50 is damaged"):
        video.picture(50)

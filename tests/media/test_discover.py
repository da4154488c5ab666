import json
import shutil
import zlib
from pathlib import Path

import pytest
from clips import number_of, write_clip, write_sequence

from trocar.core.errors import MediaError
from trocar.media.discover import discover, distinct_name
from trocar.media.sequence import ImageSequence
from trocar.media.video import VideoFile


def contents(discovery):
    return [(found.name, found.source.frames.tolist()) for found in discovery.found]


def test_a_folder_yields_its_videos_and_sequences_in_natural_order(tmp_path):
    write_clip(tmp_path / "case10.MP4", 2)
    write_clip(tmp_path / "case2" / "part.avi", 3)
    write_sequence(tmp_path / "JPEGImages", "v04", [50])
    write_sequence(tmp_path / "JPEGImages", "v03", [2075, 25])
    write_sequence(tmp_path / ".cache", "hidden", [0])
    for name in ("._case10.MP4", "notes.txt"):
        (tmp_path / name).write_text("not a video")

    discovery = discover([tmp_path, tmp_path / "case10.MP4"])
    assert contents(discovery) == [("part", [0, 1, 2]), ("case10", [0, 1]), ("v03", [25, 2075]), ("v04", [50])]
    assert (discovery.failures, discovery.notes) == ([], [])


@pytest.mark.parametrize("inner", ["", "images", "JPEGImages", "Frames", "img1", "left_frames", "frames/png"])
@pytest.mark.parametrize("prefix", ["", "frame"])
def test_a_prefix_that_says_nothing_gives_way_to_the_folder(tmp_path, inner, prefix):
    write_sequence(tmp_path / "VID68" / inner, prefix, [42])
    assert contents(discover([tmp_path])) == [("VID68", [42])]


def test_relative_paths_become_absolute(tmp_path, monkeypatch):
    write_sequence(tmp_path / "case" / "images", "", [4])
    monkeypatch.chdir(tmp_path / "case" / "images")
    [found] = discover([Path("..")], fps=2).found
    assert (found.name, found.source.path, found.source.times[0]) == ("case", Path.cwd(), 2)


def test_mirrored_copies_are_left_out_unless_named(tmp_path):
    first, _ = write_sequence(tmp_path, "v02", [25, 50])
    mirrored = Path(shutil.copy(first, tmp_path / "v02_000025_flip.png"))

    discovery = discover([tmp_path])
    assert contents(discovery) == [("v02", [25, 50])]
    assert "1 picture(s) like v02_000025_flip.png" in discovery.notes[0]
    assert contents(discover([mirrored])) == [("v02_flip", [25])]
    assert contents(discover([tmp_path, mirrored])) == [("v02", [25, 50]), ("v02_flip", [25])]


def test_two_cameras_are_two_sequences(tmp_path):
    [picture] = write_sequence(tmp_path, "a", [1])
    shutil.copy(picture.rename(tmp_path / "a_1_left.png"), tmp_path / "a_1_right.png")
    assert contents(discover([tmp_path])) == [("a_left", [1]), ("a_right", [1])]


@pytest.mark.parametrize("twin", ["a_1.png", "a_000001.jpg"])
def test_two_files_with_one_number_are_refused(tmp_path, twin):
    shutil.copy(write_sequence(tmp_path, "a", [1, 2])[0], tmp_path / twin)
    write_sequence(tmp_path, "b", [1])
    discovery = discover([tmp_path])
    assert contents(discovery) == [("b", [1])]
    [failure] = discovery.failures
    assert twin in str(failure)
    assert "would both be frame 1" in str(failure)


def test_what_fails_does_not_stop_the_rest(tmp_path):
    (tmp_path / "empty").mkdir()
    write_sequence(tmp_path / "all", "a", range(3))[0].write_bytes(b"")
    (tmp_path / "all" / "broken.mp4").write_text("not a video")
    write_clip(tmp_path / "all" / "good.mp4", 1)

    discovery = discover([tmp_path / "absent", tmp_path / "empty", tmp_path / "all"])
    assert contents(discovery) == [("a", [1, 2]), ("good", [0])]
    for failure, name in zip(discovery.failures, ["absent", "empty", "a_000000.png", "broken.mp4"], strict=True):
        assert f"{name} " in str(failure)


def test_links_keep_their_names_and_may_form_a_loop(tmp_path):
    (tmp_path / "links").mkdir()
    try:
        (tmp_path / "links" / "case.mp4").symlink_to(write_clip(tmp_path / "3fa9.mp4", 1))
        (tmp_path / "links" / "again").symlink_to(tmp_path / "links", target_is_directory=True)
    except OSError:
        pytest.skip("this account may not create links")
    assert contents(discover([tmp_path / "links"])) == [("case", [0])]


def test_equal_names_are_told_apart_by_their_folders(tmp_path):
    write_clip(tmp_path / "site" / "case2" / "video.mp4", 1)
    write_sequence(tmp_path / "site" / "seq" / "images", "", [0])
    video, sequence = discover([tmp_path]).found

    assert distinct_name(video, []) == "video"
    assert distinct_name(video, ["video"]) == "case2/video"
    assert distinct_name(video, ["video", "case2/video"]) == "site/case2/video"
    assert distinct_name(sequence, ["seq"]) == "site/seq"


def test_a_name_is_found_even_when_the_folders_run_out(tmp_path):
    [found] = discover(write_sequence(tmp_path, "a", [0])).found
    taken = set()
    for _ in range(len(tmp_path.parts) + 2):
        taken.add(distinct_name(found, taken))
    assert {"a", "a-2", "a-3"} < taken


def test_sources_are_restored_where_they_now_lie(tmp_path):
    write_clip(tmp_path / "old" / "a.mp4")
    write_sequence(tmp_path / "old", "b", [20, 29])
    sources = [found.source for found in discover([tmp_path / "old"]).found]
    paths = tmp_path / "new" / "a.mp4", tmp_path / "new"
    restored = [source.restore(path, source.table()) for source, path in zip(sources, paths, strict=True)]
    assert [source.size() for source in restored] == [(96, 64)] * 2
    (tmp_path / "old").rename(tmp_path / "new")
    assert [number_of(source.picture(29)) for source in restored] == [29, 29]


def stored(**fields):
    return zlib.compress(json.dumps(fields).encode())


def test_tables_of_version_1_stay_readable():
    video_table = stored(
        version=1,
        microseconds=[0, 40000, 200000],
        fps=25.0,
        numbers=[0, 1, 1],
        counted=False,
        keyframes=[[2, 2, 900, 80, 1024]],
        size=[720, 576],
        quarter_turns=1,
        pixel_aspect=[3, 4],
        file_bytes=2000,
    )
    video = VideoFile.restore(Path("a.mp4"), video_table)
    assert (video.times.tolist(), video.size(), video.pixel_aspect) == ([0, 0.04, 0.24], (576, 720), 0.75)

    images = ImageSequence.restore(
        Path("a"), stored(version=1, frames=[5, 5], names=["5.png", "10.png"], fps=5, size=[8, 6])
    )
    assert (images.times.tolist(), images.size(), images.file(10)) == ([1, 2], (8, 6), Path("a", "10.png"))


@pytest.mark.parametrize(("table", "cause"), [(stored(version=2), "newer release"), (b"?", "damaged")])
def test_a_table_that_cannot_be_read_says_why(table, cause):
    with pytest.raises(MediaError, match=cause):
        VideoFile.restore(Path("a.mp4"), table)

"""`detect` around a detector whose boxes are known."""

import csv
import json
import threading

import clips
import pytest
from streams import NumberReader

from trocar.core.errors import TrocarError
from trocar.core.progress import silent
from trocar.project.store import Store
from trocar.workflows.inference.detect import Predictor, detect


@pytest.fixture
def run(tmp_path):
    def run(*inputs, out, track=True, detector=None, progress=silent):
        predictor = Predictor(detector or NumberReader(), None, track)
        return detect(Store(tmp_path), predictor, inputs, tmp_path / out, 25, "", progress)

    return run


@pytest.fixture
def clip(tmp_path):
    return clips.write_clip(tmp_path / "clip.mp4", 40)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_no_track_crosses_from_one_video_to_the_next_or_over_a_long_gap(run, tmp_path):
    for case in ("one", "two"):
        clips.write_clip(tmp_path / "in" / case / "video.mp4", [0] * 5)
    clips.write_sequence(tmp_path / "in", "v03", [0, 1, 2, 50, 100])
    result = run(tmp_path / "in", out="out.csv")
    assert "".join(row["track"] for row in rows(result.out)) == "11111" + "22222" + "33345"
    assert list(result.usage) == ["one/video", "two/video", "v03"]


def test_coco_and_mot_have_the_tracks(run, clip):
    boxes = json.loads(run(clip, out="out.json").out.read_text())["annotations"]
    assert [box["track_id"] for box in boxes] == [1] * 40
    lines = run(clip, out="out.txt").out.read_text().splitlines()
    assert (len(lines), lines[0]) == (40, "1,1,1,11,30,30,0.900000,1,-1,1")
    assert run(clip, out="out.txt", track=False).out.read_text().endswith("40,-1,40,11,30,30,0.900000,1,-1,1\n")


def test_the_timeline_has_time_and_path_and_keeps_names_as_text(run, clip):
    detector = NumberReader()
    detector.classes = ["=<script>", "never seen"]
    table, page = run(clip, out="out.csv", detector=detector).usage_files
    [row] = rows(table)
    assert float(row.pop("path_pixels")) == pytest.approx(39, abs=2)
    assert row == {"video": "clip", "class": "'=<script>", "start": "0.000", "end": "1.600", "seconds_in_view": "1.600"}
    html = page.read_text(encoding="utf-8")
    assert all(text in html for text in ("=&lt;script&gt;", "0:01.6", "threshold of 0.4", "pixels"))
    assert not any(text in html for text in ("<script", "<img", "http://", "https://"))


@pytest.mark.parametrize("name", ["out.csv.usage.csv", "out.csv.usage.html"])
def test_a_timeline_replaces_only_an_earlier_timeline(run, clip, tmp_path, name):
    (tmp_path / name).write_text("my notes")
    with pytest.raises(TrocarError, match="already there"):
        run(clip, out="out.csv")
    assert not (tmp_path / "out.csv").exists()
    assert run(clip, out="out.csv", track=False).usage_files == []
    assert (tmp_path / name).read_text() == "my notes"
    (tmp_path / name).unlink()
    for _ in range(2):
        assert tmp_path / name in run(clip, out="out.csv").usage_files


def test_a_file_that_goes_missing_on_the_way_does_not_stop_the_rest(run, tmp_path):
    videos = [clips.write_clip(tmp_path / f"{name}.mp4", 40) for name in "abc"]
    result = run(*videos, out="out.csv", detector=NumberReader(lambda _: videos[1].unlink(missing_ok=True)))
    assert (result.frames, list(result.usage)) == (80, ["a", "c"])
    assert "b.mp4" in str(*result.failures)


@pytest.mark.parametrize("out", ["out.csv", "out.txt", "out.mp4"])
def test_an_error_or_ctrl_c_leaves_no_thread_and_no_file(run, clip, tmp_path, out):
    def interrupted(items, description, total):
        yield next(items)
        raise KeyboardInterrupt

    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        run(clip, out=out, detector=NumberReader(lambda number: 1 / (number - 20)))
    with pytest.raises(KeyboardInterrupt):
        run(clip, out=out, progress=interrupted)
    assert set(threading.enumerate()) <= before
    assert list(tmp_path.iterdir()) == [clip]

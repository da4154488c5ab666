import csv
import shutil
import subprocess
import sys
import time

import clips
import numpy as np
import pytest
from pycocotools.coco import COCO
from streams import NumberReader

from trocar.core.errors import TrocarError
from trocar.core.progress import silent
from trocar.media.video import VideoFile
from trocar.project.masks import add_mask
from trocar.project.splits import set_excluded
from trocar.project.store import Store
from trocar.workflows.inference.detect import Predictor, detect


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_csv_has_the_models_boxes_for_each_frame_of_videos_and_pictures(trained, tmp_path):
    video = clips.write_clip(tmp_path / "in" / "clip.mp4", 6, fps=10)
    clips.write_sequence(tmp_path / "in", "still", [50])
    result = trained.detect(tmp_path / "in", out=tmp_path / "out.csv", min_score=0)
    table = rows(result.out)
    assert (result.frames, result.boxes) == (7, len(table))
    places = {(row["source"], int(row["frame"]), float(row["time"])) for row in table}
    assert places == {("clip.mp4", n, n / 10) for n in range(6)} | {("still_000050.png", 50, 2)}

    best = next(row for row in table if row["frame"] == "5")
    expected = trained.model()(VideoFile.scan(video).picture(5), 0)
    np.testing.assert_allclose([float(best[key]) for key in ("x1", "y1", "x2", "y2")], expected.xyxy[0], atol=0.05)


def test_files_of_one_name_are_told_apart_by_folder(trained, tmp_path):
    for case in ("case1", "case2"):
        clips.write_clip(tmp_path / "in" / case / "video.mp4", 1)
    trained.detect(tmp_path / "in", out=tmp_path / "out.csv", min_score=0)
    assert {row["source"] for row in rows(tmp_path / "out.csv")} == {"case1/video.mp4", "case2/video.mp4"}


def test_coco_output_lists_empty_frames_and_can_be_scored(trained, footage, tmp_path):
    out = trained.detect(footage / "c", out=tmp_path / "none.json", min_score=1).out
    assert (len(COCO(out).imgs), len(COCO(out).anns)) == (8, 0)
    out = trained.detect(footage / "c", out=tmp_path / "all.json", min_score=0.001).out
    assert trained.evaluate(predictions=out).scores.map50 == pytest.approx(trained.evaluate().scores.map50, abs=1e-3)


def test_an_overlay_keeps_every_frame_and_its_time(trained, tmp_path):
    times = [0, 0.04, 0.08, 0.48, 0.52]
    video = clips.write_clip(tmp_path / "clip.mp4", 5, times=times)
    plain = VideoFile.scan(trained.detect(video, out=tmp_path / "plain.mp4", min_score=1).out)
    assert [clips.number_of(picture) for _, picture in plain.pictures()] == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(plain.times, times, atol=1e-3)
    drawn = VideoFile.scan(trained.detect(video, out=tmp_path / "drawn.mp4", min_score=0).out)
    assert np.abs(drawn.picture(0).astype(int) - plain.picture(0)).mean() > 5


def test_an_overlay_hides_what_the_project_hides(trained, tmp_path):
    known, new = (clips.write_clip(tmp_path / f"{n}.mp4", [0xFFFF - n] * 4) for n in (0, 1))
    [video] = trained.add(known).videos
    with Store(trained.folder).writing() as db:
        add_mask(db, video, (0, 48, 32, 64), shared=True)
        add_mask(db, video, (64, 48, 96, 64), shared=False)
        set_excluded(db, video, range(2, 3), True)

    def corners(path):
        overlay = VideoFile.scan(trained.detect(path, out=tmp_path / "overlay.mp4", min_score=1).out)
        return [[bool(picture[56, x, 0] > 128) for x in (16, 48, 80)] for _, picture in overlay.pictures([1, 2])]

    assert corners(known) == [[False, True, False], [False, False, False]]
    assert corners(new) == [[False, True, True]] * 2


@pytest.mark.parametrize("track", [False, True])
def test_an_out_of_body_stretch_has_no_boxes_and_no_time_in_view(trained, tmp_path, track):
    [video] = trained.add(clips.write_clip(tmp_path / "case.mp4", 30, fps=25)).videos
    with Store(trained.folder).writing() as db:
        set_excluded(db, video, range(10, 14), True)
    predictor = Predictor(NumberReader(), None, track)
    result = detect(Store(trained.folder), predictor, [video.path], tmp_path / "out.csv", 25, "", silent)
    assert {int(row["frame"]) for row in rows(result.out)} == {*range(10), *range(14, 30)}
    if track:
        assert sum(float(row["seconds_in_view"]) for row in rows(result.usage_files[0])) == pytest.approx(26 / 25)


def test_one_bad_file_does_not_stop_the_rest(trained, footage, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    result = trained.detect(tmp_path / "broken.mp4", footage / "c", out=tmp_path / "out.csv")
    assert result.frames == 8
    assert "broken.mp4" in str(*result.failures)


def test_a_named_video_that_is_gone_does_not_stop_the_rest(trained, tmp_path):
    trained.add(gone := clips.write_clip(tmp_path / "gone.mp4", 3))
    gone.unlink()
    result = trained.detect("gone", "c", out=tmp_path / "out.csv")
    assert (result.frames, "relink" in str(*result.failures)) == (8, True)


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_stopped_overlay_leaves_no_hidden_video(trained, tmp_path, how):
    video, out = clips.write_clip(tmp_path / "clip.mp4", 3000), tmp_path / "out"
    line = [sys.executable, "-m", "trocar", "-p", trained.folder, "detect", video, "--out", out / "overlay.mp4"]
    with subprocess.Popen(line) as process:
        while process.poll() is None and not [*out.rglob("*.mp4")]:
            time.sleep(0.02)
        getattr(process, how)()
    assert process.returncode
    if how == "kill":
        trained.detect("c", out=out / "next.csv")
    assert not [*out.rglob("*.mp4")]


def test_a_recording_is_never_overwritten(trained, tmp_path):
    video = clips.write_clip(tmp_path / "clip.mp4", 3)
    other, before = shutil.copy(video, tmp_path / "other.mp4"), video.read_bytes()
    for out in (video, other):
        with pytest.raises(TrocarError, match="already"):
            trained.detect(video, out=out)
        assert out.read_bytes() == before
    for _ in range(2):
        assert trained.detect(video, out=tmp_path / "overlay.mp4").frames == 3


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("out.pdf", {}, "endings"),
        ("out.mp4", {}, "one at a time"),
        ("out.txt", {}, "one at a time"),
        ("out.csv", {"min_score": 50}, "from 0 to 1"),
    ],
)
def test_impossible_requests_are_refused(trained, footage, tmp_path, out, options, message):
    with pytest.raises(TrocarError, match=message):
        trained.detect(footage / "a", footage / "b", out=tmp_path / out, **options)
    assert not (tmp_path / out).exists()

"""`analyze` on generated video: pink tissue, and grey instruments whose heads have a colour for each class."""

import csv
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import parse

import cv2
import numpy as np
import pandas as pd
import pytest

import trocar
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import TrocarError
from trocar.core.keypoints import NO_POINT, VISIBLE, KeypointSchema
from trocar.core.progress import silent
from trocar.media.writing import VideoWriter
from trocar.metrics.visits import Cues, Stretch, TrackedVideo, visits_in
from trocar.project.masks import add_mask
from trocar.project.splits import set_excluded
from trocar.project.store import Store
from trocar.runtime.camera import STILL
from trocar.runtime.offline_tracking import Track
from trocar.workflows.analysis.analyze import AnalysisOptions, analyze
from trocar.workflows.analysis.observations import AnalysisPredictor
from trocar.workflows.inference.detect import Predictor, detect

SIZE, DIAGONAL, HALF = Size(256, 192), 320, 12
HEADS = {"grasper": (0, 255, 0), "hook": (0, 0, 255)}
NOISE = np.random.default_rng(0).uniform(0.5, 1.2, (60, 80, 1))
TISSUE = cv2.resize((NOISE * (200, 70, 80)).astype(np.uint8), (480, 360), interpolation=cv2.INTER_CUBIC)


class HeadFinder:
    classes, threshold, keypoints = tuple(HEADS), 0.4, KeypointSchema()

    def __init__(self, most=10**9):
        self.looked, self.most = 0, most

    def detect(self, pictures, min_score=None):
        self.looked += len(pictures)
        if self.looked > self.most:
            raise KeyboardInterrupt
        return [Boxes.join([self._heads(picture, label) for label in (0, 1)]) for picture in pictures]

    def _heads(self, picture, label):
        colour = np.array(HEADS[self.classes[label]])
        patches = cv2.connectedComponentsWithStats(cv2.inRange(picture, colour - 90, colour + 90))[2][1:]
        return Boxes.of([(x, y, x + w, y + h) for x, y, w, h, area in patches if area > 100], label, 0.9)


def film(path, tools, seconds=4, fps=25, pan=lambda time: 0, border=0):
    """`tools(time)` lists each one's class, side, x and y on the tissue, which `pan` slides to the left."""
    with VideoWriter(path, Size(SIZE.width + 2 * border, SIZE.height), fps) as writer:
        for time in np.arange(seconds * fps) / fps:
            shift = round(pan(time))
            picture = TISSUE[80 : 80 + SIZE.height, 100 + shift : 100 + shift + SIZE.width].copy()
            placed = [(name, side, round(x) - shift, round(y)) for name, side, x, y in tools(time)]
            for _, side, x, y in placed:
                cv2.line(picture, (x, y), (-50 if side == "left" else 306, y), (70, 70, 70), 14)
            for name, _, x, y in placed:
                cv2.rectangle(picture, (x - HALF, y - HALF), (x + HALF, y + HALF), HEADS[name], -1)
            writer.write(np.pad(picture, ((0, 0), (border, border), (0, 0))))
    return path


def two_hands(time):
    """The grasper comes from the left but works at the right, at 40 pixels a second. The hook waits, then leaves."""
    return [("grasper", "left", 190, 20 + 40 * time), *[("hook", "right", 60, 150)] * bool(time < 2)]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return film(tmp_path_factory.mktemp("clip") / "case.mp4", two_hands)


@pytest.fixture
def run(tmp_path):
    def run(*inputs, detector=None, tracks=None, digest="", rate=6, **options):
        origin = tracks or AnalysisPredictor(detector or HeadFinder(), 0.4, "a model", digest)
        return analyze(Store(tmp_path), inputs, origin, tmp_path / "out", AnalysisOptions(rate, 25, **options), silent)

    return run


def by_instrument(analysis):
    return {(row["class"], row["side"]): row for row in analysis.instruments}


def assert_two_hands(analysis):
    rows = by_instrument(analysis)
    assert list(rows) == [("grasper", "left"), ("hook", "right")]
    grasper, hook = rows.values()
    figures = [grasper[name] for name in ("seconds_in_view", "path_length", "mean_speed")]
    assert figures == pytest.approx([4, 160 / DIAGONAL, 40 / DIAGONAL], rel=0.04)
    assert (hook["path_length"], hook["idle_share"], grasper["idle_share"]) == (0, 1, 0)
    assert hook["seconds_in_view"] == pytest.approx(2, abs=0.1)


def test_the_tables_have_the_truth_and_pandas_reads_them_as_they_are(run, clip, tmp_path):
    analysis = run(clip)
    assert_two_hands(analysis)
    [operation] = analysis.operations
    assert [operation[name] for name in ("duration", "seconds_with_none")] == pytest.approx([4, 0])
    assert operation["seconds_with_two"] == pytest.approx(2, abs=0.1)
    assert {(row["rate"], row["unit"], row["point"]) for row in analysis.instruments} == {
        (6.25, "diagonals", "box end")
    }
    for name in ("intervals", "operations", "instruments"):
        written, given = pd.read_csv(tmp_path / "out" / f"{name}.csv"), getattr(analysis, name).to_pandas()
        pd.testing.assert_frame_equal(written, given, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize(
    "filming", [{"fps": 10}, {"fps": 60}, {"border": 64}, {"pan": lambda time: 30 * np.sin(1.5 * time)}], ids=str
)
def test_frame_rate_border_and_camera_change_nothing(run, tmp_path, filming):
    assert_two_hands(run(film(tmp_path / "case.mp4", two_hands, **filming)))


def test_a_scale_gives_millimetres(run, clip):
    plain, scaled = (by_instrument(run(clip, diagonal_mm=mm))["grasper", "left"] for mm in (None, 80))
    assert scaled["unit"] == "mm"
    for name, factor in {"path_length": 80, "mean_speed": 80, "working_area": 6400, "seconds_in_view": 1}.items():
        assert scaled[name] == pytest.approx(factor * plain[name])


class TipFinder(HeadFinder):
    """The grasper's two tips go twice as far as its box, and the hook has only a joint."""

    keypoints = KeypointSchema((("left tip", "right tip", "joint"), ("joint",)))

    def _heads(self, picture, label):
        boxes = super()._heads(picture, label)
        points = [[(x - 20, 2 * y - 20, VISIBLE), (x + 20, 2 * y, VISIBLE), (0, 0, VISIBLE)] for *_, x, y in boxes.xyxy]
        keypoints = np.where(self.keypoints.mask[label, :, None], np.reshape(points, (-1, 3, 3)), NO_POINT)
        return replace(boxes, keypoints=keypoints)


def test_lengths_follow_the_tips_of_a_class_that_has_some_and_say_so(run, clip):
    for _ in range(2):  # the second time from what was kept
        analysis = run(clip, detector=TipFinder())
        grasper, hook = analysis.instruments
        assert (grasper["side"], grasper["point"], hook["point"]) == ("left", "tip", "box end")
        assert grasper["path_length"] == pytest.approx(320 / DIAGONAL, rel=0.04)
    html = analysis.report.read_text(encoding="utf-8")
    assert "marks it, of: grasper." in html
    assert "No tip is marked on: hook." in html


def crossing(time):
    return [("grasper", "left", 60 + 30 * time, 80), ("grasper", "right", 210 - 40 * time, 110)]


def test_two_graspers_that_cross_keep_their_sides_even_if_their_tracks_were_swapped(run, tmp_path):
    video, table = film(tmp_path / "case.mp4", crossing), tmp_path / "swapped.csv"
    with table.open("w", newline="") as file:
        csv.writer(file).writerow(["source", "frame", "class", "x1", "y1", "x2", "y2", "track"])
        for frame in range(100):
            for track, (_, _, x, y) in enumerate(sorted(crossing(frame / 25), key=lambda tool: tool[2])):
                csv.writer(file).writerow(["case.mp4", frame, "grasper", x - 16, y - 16, x + 16, y + 16, track])
    for analysis, tolerance in ((run(video), 0.05), (run(video, tracks=table), 0.3)):
        left, right = by_instrument(analysis).values()
        assert [left["path_length"], right["path_length"]] == pytest.approx([120 / 320, 160 / 320], rel=tolerance)
        assert [(row["start"], row["end"]) for row in analysis.intervals] == [(0, pytest.approx(4))] * 2


def test_an_instrument_keeps_its_side_while_the_others_shaft_is_taken_for_its_own():
    times, frames = np.arange(100) / 25, np.arange(100)
    boxes = [Boxes.of([(x, 80, x + 40, 120)] * 100) for x in (100, 130)]
    tracks = [Track.through(frames, each, times, 0) for each in boxes]
    leans = np.column_stack([np.full(100, -1), np.where(abs(frames - 50) < 15, -1, 1)]).ravel()
    shafts, centres = np.column_stack([leans, np.zeros(200)]), np.tile([(120, 100), (150, 100)], (100, 1))
    cues = Cues(times, np.tile(STILL, (100, 1, 1)), times.repeat(2), centres, shafts)
    stretch = Stretch(times, 4, tracks)
    video = TrackedVideo("case", ["grasper"], KeypointSchema(), [stretch], 4, np.array([0, 0, *SIZE]), cues=cues)
    assert [(visit.side, visit.start) for visit in visits_in(video, stretch, 0)] == [("left", 0), ("right", 0)]


def test_the_tracks_of_detect_take_the_place_of_a_model(run, clip, tmp_path):
    found = detect(Store(tmp_path), Predictor(HeadFinder(), None, True), [clip], tmp_path / "t.csv", 25, "", silent)
    analysis = trocar.Project(tmp_path).analyze(clip, tracks=found.out, out=tmp_path / "out")
    assert_two_hands(analysis)
    assert "the tracks in t.csv" in analysis.report.read_text(encoding="utf-8")
    with pytest.raises(TrocarError, match="none of the inputs"):
        run(shutil.copy(clip, tmp_path / "other.mp4"), tracks=found.out)
    with pytest.raises(TrocarError, match="has no frame 50"):
        run(film(tmp_path / "case.mp4", two_hands, seconds=2), tracks=found.out)


def test_the_parts_of_an_operation_are_joined_and_time_out_of_the_body_is_left_out(run, clip, tmp_path):
    second = film(tmp_path / "case_2.mp4", lambda time: [("hook", "left", 60 + 20 * time, 100)])
    later, _ = trocar.Project(tmp_path).add(second, clip, operation="op").videos
    with Store(tmp_path).writing() as db:
        set_excluded(db, later, range(25, 50), True)
    for analysis in (run("op"), run()):
        [operation] = analysis.operations
        figures = [operation[name] for name in ("videos", "duration", "seconds_left_out", "instrument_changes")]
        assert figures == pytest.approx([2, 7, 1, 1])
        hook = [
            (row["start"], row["end"], row["start_in_video"]) for row in analysis.intervals if row["video"] != "case"
        ]
        np.testing.assert_allclose(hook, [(4, 5, 0), (6, 8, 2)], atol=1e-6)
        assert by_instrument(analysis)["hook", "left"]["path_length"] == pytest.approx(60 / DIAGONAL, rel=0.1)
    with Store(tmp_path).writing() as db:
        set_excluded(db, later, range(100), True)
    assert [row["duration"] for row in run("case_2").operations] == [0]


def test_what_lies_under_a_mask_is_not_seen(run, clip, tmp_path):
    [video] = trocar.Project(tmp_path).add(clip).videos
    with Store(tmp_path).writing() as db:
        add_mask(db, video, (30, 120, 90, 180), shared=False)
    assert list(by_instrument(run("case"))) == [("grasper", "left")]


def test_a_video_that_changed_after_it_was_added_is_not_analysed(run, clip, tmp_path):
    trocar.Project(tmp_path).add(copy := Path(shutil.copy(clip, tmp_path)))
    copy.write_bytes(clip.read_bytes()[:-1] + b"?")
    with pytest.raises(TrocarError, match="has changed since it was added"):
        run("case")


def test_an_operation_with_a_part_missing_is_left_out_and_the_others_go_on(run, clip, tmp_path):
    parts = [film(tmp_path / f"b{n}.mp4", two_hands, seconds=n) for n in (1, 2)]
    trocar.Project(tmp_path).add(*parts, operation="b")
    parts[1].unlink()
    analysis = run("b", clip)
    assert [row["operation"] for row in analysis.operations] == ["case"]
    assert "b2.mp4" in str(*analysis.failures)
    assert "could not be read" in analysis.report.read_text(encoding="utf-8")


def test_it_resumes_and_repeats_only_what_has_changed(run, clip, tmp_path, monkeypatch):
    def looked(**options):
        assert_two_hands(run(clip, detector=(detector := HeadFinder()), **options))
        return detector.looked

    monkeypatch.setattr("trocar.workflows.analysis.observations._KEYS_A_JOB", 10)
    with pytest.raises(KeyboardInterrupt):
        run(clip, detector=HeadFinder(most=15))
    assert not list((tmp_path / "out").glob("[!.]*"))
    assert (looked(), looked()) == (21, 0)  # three of them as the hook leaves
    kept = min((tmp_path / "out").rglob("*.npz"))
    kept.write_bytes(kept.read_bytes()[:100])
    assert 0 < looked() <= 14
    assert looked(digest="another model") == 31


def test_the_report_and_its_figures_keep_names_as_text_and_replace_nothing_of_the_users(run, clip, tmp_path):
    name, figures = "=<script>\x07 & 胆", tmp_path / "out" / "figures"
    html = run(clip, operation=name).report.read_text(encoding="utf-8")
    assert "=&lt;script&gt;" in html
    assert not any(text in html for text in ("<script", "<img", "http://", "https://"))
    assert "'=<script>" in (tmp_path / "out" / "operations.csv").read_text(encoding="utf-8")
    assert [parse(file).getroot().tag for file in figures.glob("*.svg")] == ["{http://www.w3.org/2000/svg}svg"] * 5
    (figures / "mine.svg").write_text("mine")
    assert list(by_instrument(run(clip, classes=["HOOK"]))) == [("hook", "right")]
    names = {"01-case-timeline", "01-case-paths", "01-case-heat-maps", "timelines", "path-lengths", "mine"}
    assert {file.stem for file in figures.glob("*.svg")} == names
    (tmp_path / "out" / "instruments.csv").write_text("with my notes")
    with pytest.raises(TrocarError, match="already there"):
        run(clip, detector=HeadFinder(most=0), digest="another model")


def test_frames_a_second_apart_give_times_and_no_motion(run, clip):
    analysis = run(clip, rate=1)
    assert [row["seconds_in_view"] for row in analysis.instruments] == pytest.approx([4, 2])
    assert analysis.instruments.to_pandas().path_length.isna().all()
    assert "Motion is not measured" in analysis.report.read_text(encoding="utf-8")


@pytest.mark.parametrize("fps", [25, 60])
def test_it_looks_more_often_only_while_something_moves_fast(run, tmp_path, fps):
    def darting(time):
        """It waits, crosses the picture at 15 of its lengths a second, waits, and is on the move again at the end."""
        return [("grasper", "left", np.interp(time, (1.1, 1.6, 3.6, 4), (40, 220, 220, 140)), 90)]

    analysis = run(film(tmp_path / "case.mp4", darting, fps=fps), detector=(detector := HeadFinder()), rate=5)
    [row], [operation] = analysis.instruments, analysis.operations
    assert (row["seconds_in_view"], row["rate"], operation["duration"]) == pytest.approx((4, 5, 4), abs=0.01)
    assert 20 < detector.looked <= 21 + 4 * 5
    [every_frame] = run(tmp_path / "case.mp4", rate=fps).instruments
    assert row["path_length"] == pytest.approx(every_frame["path_length"], rel=0.05)


def test_a_hole_in_the_pictures_adds_no_path():
    times = np.r_[0:1.01:0.2, 4:5.01:0.2]
    xyxy = 100 * times[:6, None] * (1, 0, 1, 0) + (0, 0, 20, 20)
    track = Track.through(np.arange(6), Boxes.of(xyxy), times, 0)
    stretch = Stretch(times, 5.04, [track], frame=0.04, step=0.2)
    video = TrackedVideo("case", ["grasper"], KeypointSchema(), [stretch], 5.04, np.array([0.0, 0, *SIZE]))
    [visit] = visits_in(video, stretch, 0)
    assert visit.motion.path_length == pytest.approx(108 / DIAGONAL, rel=0.01)  # it left half a step later


@pytest.mark.parametrize(("fps", "seconds", "rate"), [(15, 4, 2), (25, 0.16, 5)])
def test_motion_is_measured_at_the_least_rate_and_up_to_the_last_frame(run, tmp_path, fps, seconds, rate):
    analysis = run(film(tmp_path / "case.mp4", two_hands, seconds, fps), rate=rate)
    assert all(row["rate"] >= rate and row["path_length"] >= 0 for row in analysis.instruments)
    assert (len(analysis.instruments), analysis.operations.to_pandas().duration[0]) == pytest.approx((2, seconds), 1e-3)


def test_one_look_a_second_leaves_no_gaps_at_a_broadcast_frame_rate(run, tmp_path):
    analysis = run(film(tmp_path / "case.mp4", two_hands, seconds=3, fps=29.97), rate=1)
    assert sorted(row["class"] for row in analysis.intervals) == ["grasper", "hook"]


def test_without_a_project_it_asks_for_what_is_missing(clip, tmp_path):
    with pytest.raises(TrocarError, match="--model FOLDER"):
        trocar.Project(tmp_path).analyze(clip)
    with pytest.raises(TrocarError, match="Name a video"):
        trocar.Project(tmp_path).analyze(tracks="found.csv")


def test_a_video_without_instruments_gives_empty_tables(run, tmp_path):
    analysis = run(film(tmp_path / "empty.mp4", lambda time: [], seconds=1))
    assert (len(analysis.intervals), len(analysis.instruments)) == (0, 0)
    assert [row["seconds_with_none"] for row in analysis.operations] == pytest.approx([1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "at least 1"),
        ({"rate": float("nan")}, "at least 1"),
        ({"diagonal_mm": -1}, "cannot be"),
        ({"classes": ["clipper"]}, "grasper, hook"),
        ({"operation": " "}, "cannot be empty"),
        ({"tracks": Path("nowhere.csv")}, "nowhere.csv"),
    ],
)
def test_impossible_requests_are_refused(run, clip, tmp_path, options, message):
    with pytest.raises(TrocarError, match=message):
        run(clip, **options)
    assert not (tmp_path / "out").exists()

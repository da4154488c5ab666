"""What edits do to the project, through HTTP."""

import io
from uuid import uuid4

import numpy as np
import pytest
from PIL import Image
from studio.harness import FRAMES, excluded, labels_of, tagged

from trocar.core.tags import ABSENT, PRESENT, UNKNOWN
from trocar.project.frames import labelled_frames
from trocar.project.splits import footage
from trocar.project.store import Store

BOX = {"xyxy": [10, 10, 50, 40], "label": 0}
NOTHING = {"state": "waiting", "boxes": []}


def send(client, path, **body):
    job = {"annotator": "first", "seconds": 6, "receipt": str(uuid4()), "edit": str(uuid4()), "classes": [1, 2]}
    return client.post(f"/api/{path}", json=job | body)


def save(client, video="one", frame=5, boxes=(BOX,), state="accepted", before=NOTHING, **job):
    change = {"kind": "frame", "video": video, "frame": frame, "confirms": True, "before": before}
    return send(client, "edits", change=change | {"after": {"state": state, "boxes": boxes}}, **job)


def mark(client, lane, *after, before=(), **job):
    change = {"kind": "intervals", "video": "one", "lanes": [{"lane": lane, "before": before, "after": after}]}
    return send(client, "edits", change=change, **job)


def watch(client, start, stop, **job):
    return send(client, "tags/watched", video="one", spans=[(start, stop)], **job)


def parts(project, split="train"):
    with Store(project.folder).reading() as db:
        return list(footage(db, split))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frame": FRAMES}, "no frame 100"),
        ({"video": "three"}, "No video is called three"),
        ({"boxes": [BOX | {"label": 2}]}, "class that the project lacks"),
        ({"boxes": [BOX | {"xyxy": [50, 10, 10, 40]}]}, "covers none of the picture"),
        ({"boxes": [BOX | {"xyxy": [500, 10, 600, 40]}]}, "covers none of the picture"),
        ({"boxes": [BOX | {"xyxy": [0, 0, "nan", 40]}]}, "finite"),
        ({"classes": [2]}, "merged or deleted"),
        ({"annotator": " "}, "annotator"),
        ({"seconds": -1}, "seconds"),
    ],
)
def test_a_bad_edit_is_explained_and_writes_nothing(project, client, changes, message):
    before = Store(project.folder).file.read_bytes()
    answer = save(client, **changes)
    assert answer.status_code in (400, 422)
    assert message in answer.text
    assert Store(project.folder).file.read_bytes() == before


def test_an_edit_or_an_undo_that_is_sent_twice_counts_once(project, client):
    for _ in range(2):
        save(client, receipt="same")
    assert project.status().train.minutes == 0.1
    save(client, frame=6)
    assert send(client, "undo", receipt="twice").json() == send(client, "undo", receipt="twice").json()
    assert [*labels_of(project, "one").boxes] == [5]


def test_undo_takes_back_only_ones_own_work_and_a_new_edit_ends_redo(project, client):
    save(client)
    save(client, frame=6, annotator="second")
    assert send(client, "undo").json()["text"] == "accepting one frame 5"
    assert (send(client, "undo").json(), [*labels_of(project, "one").boxes]) == (None, [6])
    save(client, frame=7)
    assert send(client, "redo").json() is None


def test_undoing_a_correction_gives_an_import_its_frame_back(project, client, tmp_path):
    (tmp_path / "one-tool.txt").write_text("Frame\tsquare\n" + "".join(f"{n}\t1\n" for n in range(10)))
    project.import_labels(tmp_path / "one-tool.txt")
    mark(client, 0, (0, 4), before=[(0, 10)])
    assert (tagged(project, 0), tagged(project, 0, ABSENT)) == ([(0, 4)], [(4, 10)])
    send(client, "undo")
    assert tagged(project, 0) == [(0, 10)]
    project.imports.undo(1)
    assert tagged(project, 0, UNKNOWN) == [(0, FRAMES)]


def test_a_class_that_the_tab_never_saw_is_no_clash_and_is_not_marked_absent(project, client):
    client.post("/api/classes", json={"classes": [], "added": ["later"]})
    assert [each.status_code for each in (save(client), watch(client, 0, 9), mark(client, 2, (20, 30)))] == [200] * 3
    assert labels_of(project, "one").covered[5].tolist() == [True, True, False]
    assert (tagged(project, 2, UNKNOWN), excluded(project)) == ([(0, FRAMES)], [(20, 30)])


def test_ignore_regions_and_tracks_survive_a_visit(client):
    boxes = [BOX | {"score": 1, "ignore": True, "track": 7, "points": {}}]
    save(client, boxes=boxes)
    assert client.get("/api/frame", params={"video": "one", "frame": 5}).json()["boxes"] == boxes


def test_a_new_selection_keeps_drafts_and_does_not_bring_back_skipped_frames(project, client):
    skipped, begun, *_ = project.select(frames=4)
    save(client, video=skipped.video, frame=skipped.frame, state="skipped")
    save(client, video=begun.video, frame=begun.frame, state="begun")
    assert len(project.select(fraction=1)) == 2 * FRAMES - 2
    draft = client.get("/api/frame", params={"video": begun.video, "frame": begun.frame}).json()
    assert (draft["state"], len(draft["boxes"])) == ("begun", 1)
    assert project.status().next.command == "trocar annotate"


def test_minutes_are_timed_for_people_estimated_for_imports_and_kept_by_split(project, client, tmp_path):
    (tmp_path / "two-tool.txt").write_text("Frame\tsquare\n0\t1\n25\t1\n50\t0\n")
    project.import_labels(tmp_path / "two-tool.txt")
    mark(client, 0, (0, FRAMES), seconds=3)
    save(client, seconds=30)
    save(client, video="held", seconds=60)
    assert (project.status().train.minutes, project.status().test.minutes) == ((3 + 3 + 30) / 60, 1)


def test_watching_overrules_no_mark_and_fills_in_what_an_erased_or_undone_one_leaves(project, client):
    mark(client, 0, (10, 50))
    watch(client, 0, 20, annotator="second")
    mark(client, 0, (10, 15), before=[(10, 50)])
    watch(client, 40, 45, annotator="second")
    assert (tagged(project, 0), tagged(project, 0, ABSENT)) == ([(10, 15)], [(0, 10), (15, 20), (40, 45)])
    send(client, "undo")
    assert tagged(project, 0) == [(10, 50)]
    send(client, "undo")
    assert (tagged(project, 0), tagged(project, 0, ABSENT)) == ([], [(0, 20), (40, 45)])


def test_out_of_body_stretches_join_split_and_outlast_a_colleagues_undo(project, client):
    mark(client, 2, (10, 30))
    mark(client, 2, (20, 40), annotator="second")
    mark(client, 2, (10, 15), (25, 40), before=[(10, 40)])
    watch(client, 0, FRAMES)
    assert excluded(project) == [(10, 15), (25, 40)]
    for _ in range(2):
        send(client, "undo")
    assert excluded(project) == [(20, 40)]


def test_verdicts_become_knowledge_until_the_frame_is_boxed(project, client):
    right, wrong = BOX | {"right": True}, {"xyxy": [60, 10, 90, 40], "label": 1, "right": False}
    verdicts = [{"video": video, "frame": 5} | each for video in ("one", "held") for each in (right, wrong)]
    for _ in range(2):
        send(client, "edits", change={"kind": "verdicts", "crops": verdicts})
    labels, frames = labels_of(project, "one"), np.array([5])
    [known] = labels.frame_labels(frames)
    assert (known.boxes.xyxy.tolist(), known.rejected.xyxy.tolist()) == ([right["xyxy"]], [wrong["xyxy"]])
    assert (known.tags.tolist(), known.boxed.any(), labels.is_tagged(frames)[0]) == ([PRESENT, UNKNOWN], False, True)
    assert not labels_of(project, "held").confirmed

    save(client, boxes=[])
    [known] = labels_of(project, "one").frame_labels(frames)
    assert (len(known.boxes), len(known.rejected)) == (0, 0)


def test_a_shared_mask_hides_its_pixels_everywhere_and_changes_the_cache_keys(project, client, tmp_path):
    def key():
        return labelled_frames(parts(project)[1], np.array([0]))[0].pictures_key[:24]

    def differences():
        return [each.score for each in project.select(frames=5, strategy="frame-diff")]

    before, unmasked = key(), differences()
    client.post("/api/masks", json={"video": "one", "xyxy": [-5, -5, 96, 200], "shared": True})
    assert key() != before
    assert differences() != unmasked
    for part in parts(project) + parts(project, "test"):
        picture = part.source.picture(3)
        assert not picture[:, :96].any()
        assert picture[:, 96:].any(axis=2).all()

    save(client, video="two")
    project.export_labels(tmp_path / "out")
    served = client.get("/api/still", params={"video": "two", "frame": 5}).content
    for file in (io.BytesIO(served), *(tmp_path / "out").rglob("*.jpg")):
        assert np.asarray(Image.open(file))[:, :80].max() < 10

    [mask] = client.get("/api/masks", params={"video": "two"}).json()
    client.post("/api/masks/remove", json={"mask": mask["id"]})
    assert key() == before


def test_a_mask_that_is_no_longer_shared_stays_on_the_video_that_it_was_drawn_on(client):
    client.post("/api/masks", json={"video": "one", "xyxy": [0, 0, 20, 20], "shared": True})
    [mask] = client.get("/api/masks", params={"video": "two"}).json()
    client.post("/api/masks/share", json={"masks": [mask["id"]], "shared": False})
    assert [len(client.get("/api/masks", params={"video": name}).json()) for name in ("one", "two")] == [1, 0]


def test_review_never_opens_held_out_frames(project, client):
    project.hold_out_block("one", 3)
    assert client.get("/api/footage", params={"video": "held"}).status_code == 400
    assert max(client.get("/api/footage", params={"video": "one"}).json()["times"]) < 3


def test_a_video_that_is_away_is_an_error_until_it_returns(project, client, clips):
    run = {"video": "one", "frames": [0, 1], "side": 64}
    away = clips[0].rename(clips[0].with_suffix(".away"))
    try:
        assert "one.mp4" in client.post("/api/pictures", json=run).text
    finally:
        away.rename(clips[0])
    assert client.post("/api/pictures", json=run).content.count(b"JFIF") == 2


def test_a_long_read_holds_up_no_save_and_sees_one_state(project, client):
    with Store(project.folder).surveying() as db:
        assert save(client).status_code == 200
        assert not next(footage(db, "train")).labels.boxes
    assert [*labels_of(project, "one").boxes] == [5]


def test_the_overview_follows_the_tags(client):
    for stop, seconds in ((30, 2), (60, 3)):
        mark(client, 0, (0, stop))
        overview = client.get("/api/overview").json()
        assert [each["tagged_seconds"] for each in overview["classes"]] == [seconds, 0]
        assert overview["train"]["tagged_frames"] == stop


def test_out_of_body_frames_are_blank_until_someone_asks_to_see_them(client):
    def brightest(jpeg):
        return np.asarray(Image.open(io.BytesIO(jpeg))).max()

    def played(frame, **options):
        return client.post("/api/pictures", json={"video": "one", "frames": [frame], "side": 64} | options).content[12:]

    mark(client, 2, (10, 20))
    assert [brightest(played(frame)) > 0 for frame in (9, 10, 19, 20)] == [True, False, False, True]
    assert not brightest(client.get("/api/still", params={"video": "one", "frame": 10}).content)
    assert brightest(played(10, reveal=True)) > 200

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from clips import write_clip
from project.projects import BOX, OTHER_BOX, boxes_of, coco, contents, draw, protect, protection_of, videos_of, write

from trocar import Project
from trocar.core.errors import ProjectError
from trocar.project import snapshots, store
from trocar.project.store import Store


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "a.mp4", 12), write_clip(tmp_path / "b.mp4", range(100, 112)))
    project.import_labels(coco(tmp_path / "first.json", {"a_0.png": [("hook", BOX)]}))
    return project


@pytest.fixture
def many_boxes(tmp_path):
    return coco(tmp_path / "many.json", {f"a_{frame}.png": [("hook", OTHER_BOX)] * 200 for frame in range(12)})


def python(script, *arguments):
    line = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def pragma(project, statement):
    with closing(sqlite3.connect(Store(project.folder).file)) as db:
        return db.execute(f"PRAGMA {statement}").fetchone()


def reasons(project):
    return [snapshot.reason for snapshot in project.snapshots.history()]


def test_a_command_where_there_is_no_project_says_how_to_start_one(tmp_path):
    with pytest.raises(ProjectError, match=r"no project .* `trocar add"):
        Project(tmp_path / "nothing").hold_out("a")
    assert not (tmp_path / "nothing").exists()


STALLED_IMPORT = """
import sys
from trocar import Project
from trocar.workflows.importing import storing

def write_and_stall(db, *arguments, write=storing.write_boxes):
    db.execute("PRAGMA cache_size = 1")  # so that the changes reach the file
    write(db, *arguments)
    print("written", flush=True)
    sys.stdin.read()

storing.write_boxes = write_and_stall
Project(sys.argv[1]).import_labels(sys.argv[2])
"""


def test_a_process_killed_while_it_writes_leaves_the_project_as_it_was(project, many_boxes):
    before, file = contents(project), Store(project.folder).file
    size = file.stat().st_size
    with python(STALLED_IMPORT, project.folder, many_boxes) as process:
        assert process.stdout.readline() == "written\n"
        process.kill()
    assert file.stat().st_size > size
    assert project.status().train.boxes == 1
    assert contents(project) == before
    assert project.import_labels(many_boxes).boxes == 2400
    assert not list(project.folder.glob("snapshots/.*"))


def test_two_commands_at_once_both_take_effect(project, many_boxes, tmp_path):
    other = coco(tmp_path / "other.json", {"b_3.png": [("clipper", BOX)]}, ["clipper"])
    with python(STALLED_IMPORT, project.folder, many_boxes) as process, ThreadPoolExecutor() as threads:
        assert process.stdout.readline() == "written\n"
        waiting = threads.submit(project.import_labels, other)
        with pytest.raises(TimeoutError):
            waiting.result(0.2)
        process.stdin.close()
        assert waiting.result().number == 3
    assert process.returncode == 0
    assert project.status().train.boxes == 2401


def test_commands_that_start_a_project_at_once_share_it(tmp_path):
    clips = [write_clip(tmp_path / f"v{n}.mp4", range(10 * n, 10 * n + 3)) for n in range(4)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(Project(tmp_path / "project").add, clips))
    assert sorted(videos_of(Project(tmp_path / "project"))) == ["v0", "v1", "v2", "v3"]


def test_a_first_transaction_never_replaces_a_project_that_was_started_meanwhile(tmp_path):
    project = Project(tmp_path / "project")
    with pytest.raises(ProjectError, match="has just started"), Store(project.folder).starting(keep=True):
        project.add(write_clip(tmp_path / "a.mp4", 3))
    assert list(videos_of(project)) == ["a"]


def test_a_command_gives_up_on_a_project_that_stays_busy(project, monkeypatch):
    monkeypatch.setattr(store, "BUSY_SECONDS", 0.05)
    with Store(project.folder).writing(), pytest.raises(ProjectError, match="Another command is using the project"):
        project.hold_out("a")


def test_a_full_store_loses_nothing(project, many_boxes, monkeypatch):
    before, connect = contents(project), Store._connect

    def connect_without_room(self):
        db = connect(self)
        db.execute("PRAGMA max_page_count = 1")  # it cannot go below the present size
        return db

    monkeypatch.setattr(Store, "_connect", connect_without_room)
    with pytest.raises(ProjectError, match=r"is full. Nothing was changed.\nFree some space"):
        project.import_labels(many_boxes)
    assert contents(project) == before


@pytest.mark.parametrize("command", ["import", "remove"])
def test_a_disk_that_refuses_to_write_loses_nothing(project, many_boxes, command):
    pytest.importorskip("resource")
    before = contents(project)
    room = Store(project.folder).file.stat().st_size if command == "import" else 20_000
    script = f"from resource import *; from trocar.cli import main; setrlimit(RLIMIT_FSIZE, ({room}, {room})); main()"
    with python(script, "-p", project.folder, command, many_boxes if command == "import" else "a") as process:
        _, message = process.communicate()
    assert process.returncode == 2
    assert "Nothing was changed" in message
    assert "space" in message
    assert contents(project) == before


def test_a_newer_store_is_refused_and_left_alone(project):
    pragma(project, "user_version = 99")
    before = Store(project.folder).file.read_bytes()
    for command in (project.status, lambda: project.hold_out("a")):
        with pytest.raises(ProjectError, match=r"newer Trocar \(store version 99\). Upgrade"):
            command()
    assert Store(project.folder).file.read_bytes() == before


def test_an_older_store_is_migrated_once_after_a_snapshot(project, tmp_path, monkeypatch):
    before = contents(project)
    script = write(
        tmp_path / "next.sql", "ALTER TABLE classes ADD colour TEXT;\nUPDATE classes SET name = name || '2';\n"
    )
    monkeypatch.setattr(store, "MIGRATIONS", [*store.MIGRATIONS, script])
    assert project.status().classes == project.status().classes == ["hook2"]
    assert boxes_of(project, "a") == {0: {"hook2": [BOX]}}
    assert pragma(project, "user_version") == (len(store.MIGRATIONS),)
    assert reasons(project) == ["before-upgrade"]
    project.snapshots.restore(1)
    assert contents(project) == before


def test_a_migration_that_fails_half_way_changes_nothing(project, tmp_path, monkeypatch):
    before, version = contents(project), pragma(project, "user_version")
    script = write(tmp_path / "next.sql", "UPDATE classes SET name = 'other';\nDROP TABLE no_such_table;\n")
    monkeypatch.setattr(store, "MIGRATIONS", [*store.MIGRATIONS, script])
    with pytest.raises(ProjectError, match="Nothing was changed"):
        project.status()
    assert (contents(project), pragma(project, "user_version")) == (before, version)


def test_work_gets_a_snapshot_each_hour(project):
    for frame in range(3):
        draw(project, "a", frame, "hook", OTHER_BOX)
    [snapshot] = project.snapshots.history()
    snapshot.file.rename(
        snapshot.file.with_name(f"0001-{datetime(2020, 1, 1, tzinfo=UTC):%Y%m%dT%H%M%SZ}-hourly.sqlite")
    )
    draw(project, "a", 3, "hook", OTHER_BOX)
    assert reasons(project) == ["hourly", "hourly"]
    project.snapshots.restore(2)
    assert list(boxes_of(project, "a")) == [0, 1, 2]


def test_labels_are_saved_even_if_no_snapshot_can_be(project, caplog):
    write(project.folder / snapshots.FOLDER, "a file in the folder's place")
    draw(project, "a", 1, "hook", BOX)
    assert 1 in boxes_of(project, "a")
    assert "No snapshot" in caplog.text


def test_snapshots_rotate_by_kind_and_a_refused_command_leaves_none(project, monkeypatch):
    monkeypatch.setattr(snapshots, "KEPT", 2)
    project.hold_out("b")
    for turn in range(4):
        project.videos.group("a", operation=f"case{turn}")
    with pytest.raises(ProjectError):
        project.videos.remove("mistyped")
    assert [snapshot.number for snapshot in project.snapshots.history()] == [1, 4, 5]
    project.snapshots.restore(4)  # the oldest of its kind, which this very step rotates out
    assert videos_of(project)["a"] == ("case1", "train")


def test_restoring_can_itself_be_taken_back(project):
    before = contents(project)
    project.videos.remove("a")
    after = contents(project)
    project.snapshots.restore(1)
    assert contents(project) == before
    assert reasons(project) == ["before-remove", "before-restore"]
    project.snapshots.restore(2)
    assert contents(project) == after


def test_restoring_shows_nothing_that_was_hidden_since(project):
    protect(project, "a", OTHER_BOX, range(3))
    project.videos.remove("b")
    protect(project, "a", BOX, range(2, 5), shared=True)
    for _ in range(2):
        project.snapshots.restore(project.snapshots.history()[-1].number)
        assert protection_of(project, "a") == ([(*OTHER_BOX,), (*BOX,)], [range(5)])


def test_a_video_that_a_snapshot_lacks_returns_protected(project, tmp_path):
    project.videos.remove("b")
    project.add(later := write_clip(tmp_path / "c.mp4", range(200, 212)), operation="case 3", test=True)
    protect(project, "c", BOX, range(2, 5))
    project.snapshots.restore(1)
    assert list(videos_of(project)) == ["a", "b"]
    project.add(write_clip(tmp_path / "d.mp4", range(300, 312)), later)
    assert (protection_of(project, "c"), videos_of(project)["c"]) == (([(*BOX,)], [range(2, 5)]), ("case 3", "test"))
    assert protection_of(project, "d") == ([], [])


def test_a_damaged_frame_table_does_not_stop_a_restore(project, tmp_path, caplog):
    before = contents(project)
    project.videos.remove("b")
    project.add(write_clip(tmp_path / "c.mp4", range(200, 212)))
    with Store(project.folder).writing() as db:
        db.execute("UPDATE frame_tables SET content = zeroblob(20)")
    project.snapshots.restore(1)
    assert contents(project) == before
    assert "mark them again" in caplog.text


@pytest.mark.parametrize("kept_bytes", [None, 0, 10, 5000])
def test_a_lost_or_damaged_store_points_to_its_snapshots(project, tmp_path, kept_bytes):
    before, file = contents(project), Store(project.folder).file
    project.videos.remove("b")
    if kept_bytes is None:
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[:kept_bytes])
    for command in (project.status, lambda: project.add(tmp_path / "b.mp4")):
        with pytest.raises(ProjectError, match="`trocar restore`"):
            command()
    project.snapshots.restore(1)
    assert contents(project) == before
    assert [each.stat().st_size for each in project.folder.glob("damaged-*")] == ([kept_bytes] if kept_bytes else [])


@pytest.mark.parametrize("kept_bytes", [0, 5000])
def test_a_damaged_or_unknown_snapshot_is_not_restored(project, kept_bytes):
    project.videos.remove("b")
    before, [snapshot] = contents(project), project.snapshots.history()
    snapshot.file.write_bytes(snapshot.file.read_bytes()[:kept_bytes])
    with pytest.raises(ProjectError, match=snapshot.file.name):
        project.snapshots.restore(1)
    with pytest.raises(ProjectError, match="no snapshot 7"):
        project.snapshots.restore(7)
    assert contents(project) == before


def test_sqlite_gets_its_options_by_name_as_python_3_15_demands(project, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda database, /, **options: connect(database, **options))
    project.videos.remove("a")
    project.snapshots.restore(project.snapshots.history()[-1].number)
    assert [*videos_of(project)] == ["a", "b"]

"""What outlives a video that leaves the project, and what goes with it."""

import shutil

import numpy as np
import pytest
from clips import SIZE, write_clip, write_sequence
from project.projects import BOX, protect, protection_of, videos_of, voc

from trocar import Project
from trocar.core.errors import MediaError
from trocar.media.discover import discover
from trocar.project.cache import CachedArray
from trocar.project.models import adopt_model
from trocar.project.redaction import Redaction
from trocar.project.splits import footage
from trocar.project.store import Store

MASK = (0, 0, 9, 9)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def test_a_shared_mask_outlives_the_last_video_of_its_size(project, tmp_path):
    project.add(write_clip(tmp_path / "a.mp4", 5))
    protect(project, "a", MASK, shared=True)
    project.videos.remove("a")
    assert Redaction.of(Store(project.folder), SIZE).rectangles == [MASK]
    project.add(write_clip(tmp_path / "b.mp4", 6))
    assert protection_of(project, "b") == ([MASK], [])


def test_a_removed_video_stays_hidden_and_returns_as_it_was_under_any_name(project, tmp_path):
    project.add(write_clip(tmp_path / "a.mp4", 9), operation="case", test=True)
    protect(project, "a", MASK, range(2, 4))
    for name in ("b", "c"):
        project.videos.remove("case")
        copy = shutil.copy(tmp_path / "a.mp4", tmp_path / f"{name}.mp4")
        hidden = Redaction.of(Store(project.folder), SIZE, discover([copy]).found[0].source)
        assert hidden == Redaction([MASK], [range(2, 4)])
        project.add(copy)
        assert (videos_of(project), protection_of(project, name)) == ({name: ("case", "test")}, ([MASK], [range(2, 4)]))


def test_another_video_gets_nothing_of_a_removed_one(project, tmp_path):
    project.add(write_clip(tmp_path / "a.mp4", 9), test=True)
    protect(project, "a", MASK, range(2, 4))
    project.videos.remove("a")
    project.add(write_clip(tmp_path / "b.mp4", 8))
    assert (videos_of(project), protection_of(project, "b")) == ({"b": ("b", "train")}, ([], []))


def test_a_held_out_block_returns(project, tmp_path):
    project.add(clip := write_clip(tmp_path / "a.mp4", 50))
    block = project.hold_out_block("a", 1.5)
    project.videos.remove("a")
    project.add(clip)
    with Store(project.folder).reading() as db:
        assert [part.frames.tolist() for part in footage(db, "test")] == [list(block)]


def test_a_held_out_video_does_not_return_into_a_training_operation(project, tmp_path):
    project.add(write_clip(tmp_path / "a.mp4", 5))
    project.add(clip := write_clip(tmp_path / "b.mp4", 6), test=True)
    project.videos.remove("b")
    with pytest.raises(MediaError, match="was held out when it was removed"):
        project.add(clip, operation="a")
    project.add(clip, operation="new")
    assert videos_of(project)["b"] == ("new", "test")


@pytest.mark.parametrize("change", ["none", "grown", "renumbered"])
def test_pictures_that_an_import_brought_return_protected(project, tmp_path, change):
    write_sequence(tmp_path / "set", "a", [1, 2, 3])
    project.import_labels(labels := voc(tmp_path / "set" / "a_000001.xml", ("hook", BOX)))
    protect(project, "a", MASK, range(2, 3))
    project.hold_out("a")
    project.imports.undo(1)
    assert videos_of(project) == {}
    if change == "grown":
        write_sequence(tmp_path / "set", "a", [4])
    for frame in (3, 2) if change == "renumbered" else ():
        (tmp_path / "set" / f"a_00000{frame}.png").rename(tmp_path / "set" / f"a_0000{frame}0.png")
    project.import_labels(labels)
    outside = range(20, 21) if change == "renumbered" else range(2, 3)
    assert (videos_of(project), protection_of(project, "a")) == ({"a": ("a", "test")}, ([MASK], [outside]))


def test_pictures_that_the_user_added_too_stay_when_their_import_is_undone(project, tmp_path):
    write_sequence(tmp_path / "set", "a", [1])
    project.import_labels(voc(tmp_path / "set" / "a_000001.xml", ("hook", BOX)))
    project.add(tmp_path / "set")
    project.imports.undo(1)
    assert list(videos_of(project)) == ["a"]


def test_cached_data_goes_with_its_video_but_for_fingerprints_that_a_model_needs(project, tmp_path):
    project.add(*(write_clip(tmp_path / f"{name}.mp4", 5 + n) for n, name in enumerate(("seen", "unseen", "kept"))))
    arrays = {}
    for turn in ("before the mask", "after it"):
        with Store(project.folder).reading() as db:
            for part in footage(db, "train"):
                arrays[part.video.name, turn] = CachedArray.at(project.folder, "features", part.pictures_key, 0)
                arrays[part.video.name, "print"] = CachedArray.at(
                    project.folder, "fingerprints", part.video.content_hash
                )
        protect(project, "seen", MASK, shared=True)
    for array in arrays.values():
        array.save(np.zeros(3))
    (tmp_path / "model").mkdir()
    with Store(project.folder).writing() as db:
        adopt_model(db, tmp_path / "model", "default", 0, ["seen"])

    project.videos.remove("seen", "unseen")
    assert [key for key, array in arrays.items() if array.exists() and key[0] != "kept"] == [("seen", "print")]
    assert all(array.exists() for key, array in arrays.items() if key[0] == "kept")


@pytest.mark.parametrize("removed", [False, True])
def test_pictures_that_join_a_folder_later_get_the_masks_of_their_sequence(project, tmp_path, removed):
    write_sequence(tmp_path / "stills", "v", [5, 6])
    project.add(tmp_path / "stills")
    protect(project, "v", MASK, range(6, 7))
    if removed:
        project.videos.remove("v")
    write_sequence(tmp_path / "stills", "v", [1])
    write_sequence(tmp_path / "stills", "w", [15, 16])
    found = discover([tmp_path / "stills"]).found
    assert [Redaction.of(Store(project.folder), SIZE, each.source) for each in found] == [
        Redaction([MASK], [range(6, 7)]),
        Redaction([], []),
    ]

import os

import pytest
import trainer
from PIL import Image

import trocar
from trocar.core.progress import silent
from trocar.demo.scene import Scene
from trocar.project.splits import footage, set_excluded
from trocar.project.store import Store
from trocar.project.videos import list_videos
from trocar.training.pool import pool_by_video
from trocar.training.pseudo_labels.propagation import propagate


@pytest.fixture(scope="module")
def still():
    picture, boxes = Scene(0, trainer.SIZE).render(4)
    return Image.fromarray(picture), boxes.objects[[boxes.objects.areas.argmax()]]


def pool_of(folder, still, frames, boxed, excluded=range(0), names="a", spoil=None):
    """The pool of sequences in which nothing moves. The first is boxed."""
    picture, boxes = still
    project = trocar.Project(folder / "project")
    for shade, name in enumerate(names):
        (folder / name).mkdir()
        for frame in frames:
            picture.point(lambda value, shade=shade: value + shade).save(folder / name / f"{name}_{frame:06d}.png")
        if spoil:
            spoil(folder / name / f"{name}_000002.png")
        project.add(folder / name)
    trainer.box(project, {f"a_{frame:06d}.png": boxes for frame in boxed})
    with Store(project.folder).writing() as db:
        if excluded:
            set_excluded(db, list_videos(db)[0], excluded, True)
        return [each for video in pool_by_video([*footage(db, "train")], 1000) for each in video]


def outcome(pool):
    """The frames that become boxed, and those that only gain a box."""
    carried = propagate(pool, silent)
    return [[each.frame for each, known in carried.items() if known.boxed.all() == whole] for whole in (True, False)]


def test_close_boxed_frames_are_joined_and_far_ones_reach_a_short_way(tmp_path, still):
    whole, partly = outcome(pool_of(tmp_path, still, range(100), [10, 20, 30, 90]))
    assert whole == [*range(11, 20), *range(21, 30)]
    assert partly == [*range(4, 10), *range(31, 37), *range(84, 90), *range(91, 97)]


def test_an_excluded_frame_is_not_bridged(tmp_path, still):
    assert outcome(pool_of(tmp_path, still, range(11), [0, 10], range(3, 4))) == [[], [1, 2, *range(4, 10)]]


def test_nothing_is_carried_into_the_next_video(tmp_path, still):
    carried = propagate(pool_of(tmp_path, still, range(3), [2], names="ab"), silent)
    assert [(each.video.name, each.frame) for each in carried] == [("a", 0), ("a", 1)]


def test_a_sequence_of_every_fifth_frame_is_close_enough(tmp_path, still):
    assert outcome(pool_of(tmp_path, still, range(0, 16, 5), [0, 15])) == [[5, 10], []]


@pytest.mark.parametrize("spoil", [lambda file: os.truncate(file, 200), Image.new("RGB", (90, 90)).save])
def test_a_damaged_or_odd_sized_picture_costs_only_its_stretch(tmp_path, still, spoil):
    assert outcome(pool_of(tmp_path, still, range(9), [0, 4, 8], spoil=spoil)) == [[5, 6, 7], []]


@pytest.mark.parametrize(("frames", "boxed"), [(range(0, 100, 25), [0, 50]), (range(4), range(4))])
def test_nothing_is_decoded_where_frames_are_far_apart_or_all_boxed(tmp_path, still, monkeypatch, frames, boxed):
    pool = pool_of(tmp_path, still, frames, boxed)
    monkeypatch.setattr(pool[0].source, "pictures", lambda _: pytest.fail("decoded"))
    assert propagate(pool, silent) == {}

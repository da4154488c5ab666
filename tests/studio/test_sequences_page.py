"""Stills with gaps between their numbers, as most public data sets are."""

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.harness import CLASSES, labels_of, photograph, truth

from trocar import Project
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN
from trocar.project.guides import Guide, write_guide
from trocar.project.labels import merge_classes
from trocar.project.store import Store

STILLS = [100, 125, 150, 175, 400, 425]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.add(photograph(tmp_path / "stills", "one", STILLS))
    with Store(project.folder).writing() as db:
        merge_classes(db, CLASSES)
        write_guide(db, 1, Guide())
    return project


def test_stills_are_boxed_by_their_numbers_and_scrubbed_to_their_neighbours(project, url, visit):
    person = visit(url)
    for _ in STILLS:
        _, frame = person.frame()
        person.press("ArrowRight" if frame + 25 in STILLS else "ArrowLeft")
        person.see("1.00 s")
        person.press("Escape")
        person.box_truly()
    person.see("end of the queue")
    person.saved()
    boxes = labels_of(project, "one").boxes
    assert [*boxes] == STILLS
    assert all(boxes[frame].xyxy[0] == pytest.approx(truth("one", frame), abs=0.5) for frame in STILLS)


def test_tags_on_stills_say_nothing_of_pictures_that_are_added_between_them(project, url, visit, tmp_path):
    person = visit(f"{url}#tag")
    person.page.get_by_role("button", name="Play", exact=True).wait_for()
    for name in ("ArrowUp", "ArrowUp", "1", " "):
        person.press(name)
    person.see("That is the end")
    person.saved()
    project.add(photograph(tmp_path / "stills", "one", [110, 300]))
    labels = labels_of(project, "one")
    assert labels.tags(np.array(STILLS)).tolist() == [[PRESENT, ABSENT]] * len(STILLS)
    assert (labels.tags(np.array([110, 300])) == UNKNOWN).all()


def test_stills_are_reviewed(project, url, visit):
    person = visit(f"{url}#review")
    assert person.frame() == ("one", STILLS[0])
    for name in ("ArrowUp", "ArrowUp", " "):
        person.press(name)
    expect(person.page.locator(".title")).to_contain_text(f"frame {STILLS[-1]}")
    person.box_truly()
    person.saved()
    assert [*labels_of(project, "one").boxes] == STILLS[-1:]

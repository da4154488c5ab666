"""Naming a class's points, and placing them."""

import numpy as np
import pytest
from playwright.sync_api import expect
from project.projects import draw
from studio.harness import CLASSES, stored, truth

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE
from trocar.core.progress import silent
from trocar.project.point_names import set_point_names
from trocar.project.store import Store
from trocar.training.options import TrainOptions
from trocar.workflows.annotation.learner import Learner
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.messages import LearnerRequest

FRAME, BOX = ("one", 5), [20, 20, 100, 90]


def points(project, key=FRAME):
    return pytest.approx(stored(project, key).keypoints[0], abs=0.5, nan_ok=True)


@pytest.fixture
def with_tips(project):
    with Store(project.folder).writing() as db:
        set_point_names(db, CLASSES[0], ["left tip", "right tip"])


def test_points_are_named_and_added_to_a_boxed_frame_with_a_click_or_a_key_each(project, url, visit):
    person = visit(f"{url}#box?video=one&frame=5&from=browse")
    person.frame()
    person.drag(*BOX)
    person.press("Enter")
    person.page.locator(".tile").click()
    person.frame()
    person.press("c")
    person.page.get_by_label("Points of square").fill("tip, Tip")
    person.click("Save")
    person.see("a name of its own")
    person.page.get_by_label("Points of square").fill("tip, <i>joint</i>, shaft, end")
    person.click("Save")
    expect(person.page.locator("footer")).to_contain_text("Points")
    person.frame()
    person.press("q")
    person.see("Click the tip of square")
    person.drag(30, 40, 30, 40)
    person.see("Click the <i>joint</i> of square")
    person.page.keyboard.down("Shift")
    person.drag(60, 50, 60, 50)
    person.page.keyboard.up("Shift")
    person.press("x", "h")
    expect(person.page.locator(".prompt")).to_be_hidden()
    person.drag(30, 40, 35, 70)
    person.saved()
    placed = np.array([[35, 70, VISIBLE], [60, 50, HIDDEN], NO_POINT, [np.nan, np.nan, HIDDEN]])
    assert (placed, stored(project, FRAME).xyxy[0]) == (points(project), pytest.approx(BOX, abs=0.5))

    person.page.get_by_role("button", name="tip", exact=True).click()
    person.press("x")
    person.saved()
    assert np.array([NO_POINT, *placed[1:]]) == points(project)
    person.undo()
    assert placed == points(project)
    expect(person.page.locator(".point.visible")).to_have_text("tip")


@pytest.mark.usefixtures("with_tips")
def test_the_model_proposes_points_on_its_boxes_and_on_a_persons_but_not_on_held_out_frames(project, studio, visit):
    tips = np.array([[30, 40, VISIBLE], [70, 60, VISIBLE]])
    for video in ("one", "held"):
        studio.predict(video, {frame: Boxes.of(BOX, 0, 0.8, keypoints=[tips]) for frame in (5, 6)})
    person = visit(f"{studio.url}#box?video=one&frame=5")
    person.frame()
    expect(person.page.locator(".point.visible")).to_have_count(2)
    person.press("Enter")
    person.saved()
    assert tips == points(project)

    person.page.goto(f"{studio.url}#box?video=one&frame=6")
    person.see("frame 6")
    person.frame()
    person.press("Tab", "Delete", "q")
    person.drag(25, 25, 100, 95)
    person.press("w")
    person.drag(80, 80, 80, 80)
    person.press("Enter")
    person.saved()
    assert np.array([tips[0], [80, 80, VISIBLE]]) == points(project, ("one", 6))

    person.page.goto(f"{studio.url}#box?video=held&frame=5")
    person.see("held out for scoring")
    person.frame()
    person.drag(*BOX)
    expect(person.page.locator(".prompt button")).to_have_text(["HHidden", "XUnknown"])


@pytest.mark.usefixtures("with_tips")
def test_the_background_model_learns_only_the_points_that_have_been_placed(project):
    for frame in range(0, 40, 5):
        x, y, *_ = box = truth("one", frame)
        draw(project, "one", frame, CLASSES[0], box, keypoints=[[NO_POINT, [x + 30, y + 10, VISIBLE]]])
    learner = Learner(Library(Store(project.folder)), TrainOptions(size=96, steps=150))
    assert learner.refit(silent).point_names == ("left tip", "right tip")
    prediction = next(learner.tasks(LearnerRequest(upcoming=(FrameId("one", 22),))))
    (left, right), (x, y, *_) = prediction.found.best_first().keypoints[0], truth("one", 22)
    assert np.isnan(left[:2]).all()
    assert right[:2] == pytest.approx([x + 30, y + 10], abs=9)

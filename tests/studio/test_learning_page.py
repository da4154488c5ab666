"""The whole loop with the real teacher, on pictures and schedules small enough for a test."""

import multiprocessing
import re

import numpy as np
from playwright.sync_api import expect
from studio.harness import labels_of, truth, wait_until

from trocar.core.boxes import box_iou
from trocar.project.refits import learning_curve
from trocar.project.store import Store
from trocar.workflows.annotation.assistant import FRAMES_PER_REFIT


def is_scored(project):
    with Store(project.folder).reading() as db:
        return bool(learning_curve(db))


def test_from_a_few_boxes_to_proposals_verdicts_review_and_a_score(project, serve, visit):
    url = serve("--size=96", "--steps=250").url
    person = visit(f"{url}#box/held-out")
    page = person.page
    for _ in range(FRAMES_PER_REFIT):
        person.box_truly()
    person.saved()
    page.reload()
    person.see("No model yet")  # held-out boxes teach it nothing
    page.goto(f"{url}#box")
    expect(page.locator(".switch [aria-current]")).to_have_text("Training")
    for _ in range(FRAMES_PER_REFIT):
        person.box_truly()

    # The refit proposes a box, which is a label only once it is accepted. So young a head may miss a frame.
    wait_until(lambda: is_scored(project))  # by then it has guessed the queue
    wait_until(lambda: (person.frame() and person.boxes().count()) or person.press("ArrowDown"))
    person.see("proposed")
    video, frame = person.frame()
    assert frame not in labels_of(project, video).boxes
    person.press("Enter")
    person.saved()
    accepted = labels_of(project, video).boxes[frame]
    assert box_iou(accepted.xyxy, np.array([truth(video, frame)])).max() > 0.3
    assert (accepted.scores == 1).all()

    page.goto(f"{url}#box/held-out")
    person.see("held out for scoring")
    expect(person.boxes()).to_have_count(0)

    # Verify: one crop is wrong, and the rest are right.
    person.press("v")
    crops = page.locator(".crop")
    crops.first.click()
    expect(page.locator(".crop:disabled")).to_have_count(0)
    shown = crops.count()
    person.press("Enter")
    person.saved()
    labels = [labels_of(project, name) for name in ("one", "two")]
    assert sum(len(boxes) for each in labels for boxes in each.rejected.values()) == 1
    assert sum(len(boxes) for each in labels for boxes in each.confirmed.values()) == shown - 1

    # Review: tags that deny the square make a doubtful moment, and its correction joins the training set.
    page.goto(f"{url}#tag/one")
    page.get_by_role("button", name="Play", exact=True).wait_for()
    for name in ("ArrowUp", "ArrowUp", "ArrowUp", " "):
        person.press(name)
    person.see("That is the end")
    person.press("r")
    expect(page.get_by_label("Video").locator("option")).to_have_text(["one", "two"])
    person.frame()
    for name in ("ArrowUp", "ArrowUp", " "):
        person.press(name)
    expect(page.locator(".title")).to_contain_text("frame 99")
    wait_until(lambda: "disagrees with the tags" in page.locator(".caption").text_content() or person.press("k"))
    _, frame = person.frame()
    person.press("n")
    person.see("joins the training set")
    person.saved()
    assert len(labels_of(project, "one").boxes[frame]) == 0

    person.press("o")
    expect(page.locator(".curve circle").first).to_have_text(re.compile(r"[1-9][\d.]+ after [\d.]+ minutes"))


def test_training_can_be_stopped_and_started_again(project, url, visit):
    person = visit(url)
    page = person.page
    person.box_truly()
    person.press("o")
    for _ in range(2):
        page.get_by_role("button", name="Train", exact=True).click()
        page.get_by_role("button", name="Stop").wait_for()
        [training] = multiprocessing.active_children()
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("progress")).to_be_hidden()
        wait_until(lambda: not training.is_alive())  # noqa: B023
        expect(page.locator(".training .problem").first).to_be_empty(timeout=1000)
    assert not project.status().models


def test_the_overview_trains_and_scores_a_model(project, serve, visit):
    project.hold_out("two")  # a smaller pool trains sooner
    url = serve("--no-proposals", "--size=64", "--steps=2").url
    person = visit(f"{url}#box/held-out")
    page = person.page
    person.box_truly()
    page.get_by_role("link", name="Training").click()
    expect(page.locator(".switch [aria-current]")).to_have_text("Training")
    person.box_truly()
    person.press("o")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("progress")).to_be_visible()
    expect(page.locator("progress")).to_be_hidden()
    expect(page.locator(".training .problem").first).to_be_empty(timeout=1000)
    expect(page.locator(".training")).to_contain_text("Model 1 is ready for trocar detect, with a held-out mAP50")

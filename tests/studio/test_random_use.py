"""Seeded random use, by one person and by two. Afterwards the export must equal what the screens show."""

import csv
import json
import random
from contextlib import suppress

import numpy as np
import pytest
from playwright.sync_api import expect
from project.projects import draw, tag
from studio.harness import CLASSES, FRAMES, runs, truth, wait_until
from studio.person import drawn_boxes

from trocar import TrocarError
from trocar.core.boxes import Boxes
from trocar.project.people import annotator_names
from trocar.project.store import Store

STEPS = 60
BOXED = [("two", frame) for frame in (3, 4, 5)]
UNDO = ["Control+z", "Control+z", "Control+Shift+z"]
BOX_KEYS = [
    *UNDO,
    *["Enter"] * 4,
    *"12dnsli",
    "p",
    "Tab",
    "Delete",
    "Shift+ArrowLeft",
    "ArrowUp",
    "ArrowUp",
    "ArrowDown",
]
TAG_KEYS = [*UNDO, *"111222xsqw  .,", "Tab", "Delete", "Shift+ArrowRight", "ArrowLeft", "ArrowRight", "ArrowUp"]


class RandomUser:
    """Boxes go on video `two` and tags on `one`, so that the export's tags are not also those that boxes imply."""

    def __init__(self, person, studio, rng):
        self.person, self.page, self.studio, self.rng = person, person.page, studio, rng
        self.release = None

    def step(self):
        if self.answer_dialog():
            return
        actions = {self.key: 14, self.drag: 6, self.jump: 2, self.pause: 5, self.delay: 1, self.reload: 0.5}
        self.rng.choices([*actions], [*actions.values()])[0]()

    def answer_dialog(self):
        choice = self.rng.randrange(2)
        answer = "(n) => [...document.querySelectorAll('dialog[open] .actions button')].at(-n)?.click() === undefined"
        return self.page.locator("dialog[open]").count() and self.page.evaluate(answer, choice)

    @property
    def is_tagging(self):
        return "#tag" in self.page.url

    def key(self):
        self.person.press(self.rng.choice(TAG_KEYS if self.is_tagging else BOX_KEYS))

    def drag(self):
        """By the window's coordinates, so it lands on whatever is there by then."""
        uniform = self.rng.uniform
        if self.is_tagging:
            y = self.rng.choice([544, 564, 584])
            points = [(uniform(230, 790), y) for _ in range(2)]
        else:
            points = [(uniform(30, 780), uniform(120, 560)) for _ in range(2)]
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        self.page.mouse.move(*points[self.rng.random() < 0.75], steps=2)
        self.page.mouse.up()

    def jump(self):
        video, frame = self.rng.choice(BOXED)
        place = self.rng.choice(["#tag/one", f"#box?video={video}&frame={frame}"])
        self.page.evaluate("(place) => location.assign(place)", place)
        self.pause()

    def pause(self):
        """Long enough to see the screen, if it comes."""
        ready = "dialog[open], aside[aria-busy=false], .timeline, .notice, main.browse"
        if not self.release:
            self.page.locator(ready).first.wait_for()

    def delay(self):
        if self.release:
            self.release = self.release()
        else:
            self.release = self.person.hold(self.rng.choice(["**/api/still?*", "**/api/pictures?*"]))

    def reload(self):
        self.page.reload()
        self.page.locator("nav a").first.wait_for()

    def settle(self):
        self.release = self.release and self.release()

        def is_settled():
            if self.answer_dialog():
                return False
            self.page.evaluate(
                "document.querySelector('.play')?.textContent === 'Pause' && document.querySelector('.play').click()"
            )
            return (
                self.page.locator("#saving").text_content() == "Saved" and not self.page.locator("main[inert]").count()
            )

        wait_until(is_settled)


def exported(project, folder):
    """The boxes by video and frame, and the tags of video `one` as frames × classes."""
    boxes, tags = {}, np.full((FRAMES, 2), -1)
    with suppress(TrocarError):  # a run may leave nothing to export
        project.export_labels(folder / "coco")
    with suppress(TrocarError):
        project.export_labels(folder / "tags", "tags")
    for file in (folder / "coco").rglob("*.json"):
        coco = json.loads(file.read_text())
        for image in coco.get("images", []):
            video, frame = image["file_name"].rpartition("/")[2].partition(".")[0].split("_")
            own = [each["bbox"] for each in coco["annotations"] if each["image_id"] == image["id"]]
            boxes[video, int(frame)] = sorted([x, y, x + w, y + h] for x, y, w, h in own if (w, h) != (192, 112))
    for file in (folder / "tags").rglob("tags.csv"):
        for row in csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines()):
            if row["video"] == "one":
                tags[int(row["frame"])] = [int(cell or -1) for cell in [*row.values()][-2:]]
    return boxes, tags


def shows_tags(person, tags):
    hidden = np.zeros(FRAMES, bool)
    shown = np.full((FRAMES, 2), -1)
    for start, stop in person.intervals(2):
        hidden[start:stop] = True
    for lane in range(2):
        for value, kind in enumerate(("absent", "present")):
            for start, stop in person.intervals(lane, kind):
                shown[start:stop, lane] = value
    shown[hidden] = -1
    return [[runs(table[:, lane] == value) for lane in range(2) for value in range(2)] for table in (shown, tags)]


def shows_frame(person, boxes):
    if not person.state().count():
        return None, None
    key, is_accepted = person.frame(), person.state().text_content().startswith("Accepted")
    shown = [box for box, _ in drawn_boxes(person.page.locator(".stage canvas"))] if is_accepted else None
    return shown, None if key not in boxes else [pytest.approx(box, abs=0.1) for box in boxes[key]]


def agree(compare):
    """A colleague's last edit reaches a screen with its next pulse."""
    with suppress(AssertionError):
        wait_until(lambda: (pair := compare())[0] == pair[1])
    shown, expected = compare()
    assert shown == expected


@pytest.mark.parametrize(("people", "seed"), [(1, 0), (1, 1), (2, 2), (2, 3)])
def test_the_export_equals_the_screens(project, studio, visit, tmp_path, people, seed):
    rng = random.Random(seed)
    project.hold_out("one")  # only so that the training queue has none of its frames
    draw(project, *BOXED[0], CLASSES[0], truth(*BOXED[0]))
    tag(project, "one", range(60, 80), CLASSES[1], True)
    users = [
        RandomUser(visit(studio.url + ["#box", "#tag/one"][seed % 2], f"person {n}"), studio, rng)
        for n in range(people)
    ]
    for step in range(STEPS * people):
        if step % 40 == 0:
            studio.predict("two", {frame: Boxes.of(truth("two", frame), 0, 0.8) for frame in range(0, FRAMES, 2)})
            for user in users:
                user.pause()
        if rng.random() < 0.02:
            studio.stop()
            rng.choice(users).key()
            studio.start()
        rng.choice(users).step()
    for user in users:
        user.settle()

    boxes, tags = exported(project, tmp_path)
    for user in users:  # as they were left, without a reload
        if user.is_tagging and user.page.locator(".timeline").count():
            agree(lambda: shows_tags(user.person, tags))  # noqa: B023
        elif "#box" in user.page.url:
            agree(lambda: shows_frame(user.person, boxes))  # noqa: B023

    checker = visit(f"{studio.url}#tag/one", "checker")
    checker.arrive(0)
    agree(lambda: shows_tags(checker, tags))
    checker.page.goto(f"{studio.url}#browse?state=accepted")
    tiles = checker.page.locator(".tile")
    expect(tiles).to_have_count(len(boxes))
    for tile, (key, expected) in zip(tiles.all(), sorted(boxes.items()), strict=True):
        assert tile.locator("p").first.get_attribute("title") == "{}, frame {}".format(*key)
        wait_until(lambda: tile.locator("canvas").evaluate("canvas => canvas.outlines !== undefined"))  # noqa: B023
        assert drawn_boxes(tile.locator("canvas")) == [(pytest.approx(box, abs=0.1), False) for box in expected]
    with Store(project.folder).reading() as db:
        assert len(annotator_names(db)) == people  # each of them got edits through

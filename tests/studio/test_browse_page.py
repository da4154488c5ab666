"""Finding work again, and the verdicts that it can lead back to."""

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.harness import FRAMES, labels_of, stored, truth, wait_until
from studio.person import drawn_boxes

from trocar.core.boxes import Boxes
from trocar.project.labels import write_boxes
from trocar.project.people import begin_edit
from trocar.project.store import Store
from trocar.studio.routes.browse import PAGE

RIGHT, WRONG, OTHER = [10, 10, 50, 50], [100, 10, 140, 50], [60, 60, 100, 100]


def verdicts(project):
    labels = labels_of(project, "one")
    return [sum(map(len, judged.values())) for judged in (labels.confirmed, labels.rejected)]


def page_of_crops(person, count):
    expect(person.page.locator(".crops[aria-busy=false]:not(.loading) .crop")).to_have_count(count)
    return person.page.locator(".crop")


def test_every_kind_of_work_is_found_after_a_reload_filtered_and_a_click_from_editing(project, url, visit):
    person, other = visit(url), visit(f"{url}#box/held-out", "second")
    boxed, skipped = person.box_truly(), person.frame()
    person.press("s")
    other.frame()
    other.press("2")
    held = other.box_truly()
    for each in (person, other):
        each.saved()
    person.press("g")
    person.page.reload()
    tiles = person.page.locator(".tile")
    expect(tiles).to_have_count(3)
    for name, option, found in (
        ("Person", "second", "held out"),
        ("Class", "square", "Boxed · first"),
        ("Side", "Held out", "Boxed · second"),
        ("Operation", "held", "Boxed · second"),
        ("State", "Skipped", "Skipped · first"),
    ):
        person.page.goto(f"{url}#browse")
        expect(tiles).to_have_count(3)
        person.page.get_by_label(name).select_option(label=option)
        expect(tiles).to_have_count(1)
        expect(tiles).to_contain_text(found)
    tiles.click()
    assert person.box_truly() == skipped
    person.see("No frames here")
    assert all(len(stored(project, key)) == 1 for key in (boxed, skipped, held))


def test_the_grid_grows_as_it_is_scrolled_and_box_goes_on_through_its_pages_and_back(project, url, visit):
    with Store(project.folder).writing() as db:
        frames = {frame: (Boxes.of(truth("one", frame)), np.ones(2, bool)) for frame in range(FRAMES)}
        write_boxes(db, begin_edit(db, "first"), 1, frames)
    person = visit(f"{url}#browse")
    tiles = person.page.locator(".tile")
    tiles.first.wait_for()
    assert tiles.count() < FRAMES
    tiles.nth(PAGE - 1).click()
    assert person.frame() == ("one", PAGE - 1)
    person.press("Enter")
    assert person.frame() == ("one", PAGE)
    person.page.get_by_role("link", name="Back to the grid").click()
    expect(person.page.locator(f".tile:focus [title='one, frame {PAGE}']")).to_be_in_viewport()
    person.page.get_by_role("link", name="Show from the first frame").click()
    person.page.get_by_title("one, frame 0").wait_for()
    wait_until(lambda: tiles.last.scroll_into_view_if_needed() or tiles.count() == FRAMES)
    wait_until(lambda: tiles.last.locator("canvas").evaluate("canvas => canvas.outlines"))
    assert drawn_boxes(tiles.last.locator("canvas")) == [(pytest.approx(truth("one", FRAMES - 1)), False)]


def test_a_double_click_marks_a_crop_wrong_and_every_verdict_can_be_undone_or_revisited(project, studio, visit):
    studio.predict("one", {frame: Boxes.of([RIGHT, WRONG], 0, [0.9, 0.5]) for frame in range(0, FRAMES, 2)})
    person = visit(f"{studio.url}#verify")
    crops = page_of_crops(person, 2)  # the other 98 look just like these
    crops.first.dblclick()
    person.saved()
    assert verdicts(project) == [0, 1]
    crops.first.click()
    person.saved()
    assert verdicts(project) == [0, 0]
    crops.first.click()
    person.page.get_by_role("button", name="The rest are right").dblclick()
    person.saved()
    assert verdicts(project) == [1, 1]

    person.page.goto(f"{studio.url}#overview")
    person.page.reload()
    person.see("Next step")
    person.undo()
    expect(page_of_crops(person, 2).first).to_have_attribute("aria-pressed", "true")
    assert verdicts(project) == [0, 1]
    person.page.goto(f"{studio.url}#browse?state=judged")
    person.page.locator(".tile").click()
    page_of_crops(person, 1).click()
    person.saved()
    assert verdicts(project) == [1, 0]


def test_verdicts_hold_in_review_though_the_model_has_not_learned_them(project, studio, visit):
    studio.predict("one", {0: Boxes.of([RIGHT, WRONG], 0, [0.2, 0.5])})
    person = visit(f"{studio.url}#verify")
    page_of_crops(person, 2).first.click()
    person.press("Enter")
    person.saved()
    assert labels_of(project, "one").rejected[0].xyxy.tolist() == [WRONG]
    person.press("r")
    assert person.frame() == ("one", 0)
    expect(person.boxes()).to_have_count(1)
    person.press("Enter")
    person.saved()
    assert stored(project, ("one", 0)).xyxy.tolist() == [RIGHT]


def test_a_spurious_box_beside_two_good_ones_is_worth_a_look(studio, visit):
    found = {frame: Boxes.of([RIGHT, OTHER], 0, 0.95) for frame in range(0, FRAMES, 5)}
    studio.predict("one", found | {60: Boxes.of([RIGHT, OTHER, WRONG], 0, [0.95, 0.95, 0.9])}, watched=True)
    person = visit(f"{studio.url}#review")
    wait_until(lambda: person.intervals(1))
    person.press("j")
    person.see("square: flicker")
    assert person.frame() == ("one", 60)

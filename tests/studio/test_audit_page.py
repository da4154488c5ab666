"""Working through the audit's list, and looking at a model's errors."""

import json

import pytest
from playwright.sync_api import expect
from project.projects import coco, presence
from studio.harness import CLASSES, SIZE, labels_of, stored, tagged, wait_until
from studio.person import drawn_boxes

from trocar.core.tags import ABSENT
from trocar.project.models import Score, record_evaluation
from trocar.project.store import Store
from trocar.workflows.audit.suspects import Suspect, list_file

A, B, SPECK = [10, 10, 50, 50], [100, 20, 140, 60], [5, 5, 7, 6]
SQUARE, OTHER = CLASSES


def import_boxes(project, tmp_path, video, frames):
    pictures = {f"{video}_{frame}.png": [(SQUARE, box) for box in boxes] for frame, boxes in frames.items()}
    project.import_labels(coco(tmp_path / f"{video}.json", pictures, CLASSES, SIZE))


def as_audited(project, split, *suspects):
    """Stand in for the audit's model."""
    (file := list_file(project.folder, split)).parent.mkdir(exist_ok=True)
    file.write_text(json.dumps([each.to_json() for each in suspects]))


def asks(person, words):
    expect(person.page.locator("main:not([inert]) .question[aria-busy=false]")).to_contain_text(words)


def test_the_studio_runs_the_audit_and_a_kept_label_does_not_come_up_again(project, url, visit, tmp_path):
    import_boxes(project, tmp_path, "one", {1: [A, A], 2: [SPECK, B]})
    person = visit(f"{url}#audit")
    person.click("Look for wrong labels")
    asks(person, "lies on another")
    person.page.get_by_role("button", name="Remove the box").dblclick()
    asks(person, "pixels across")
    person.press("Enter")
    person.see("2 of 2 done")
    assert [stored(project, ("one", frame)).xyxy.tolist() for frame in (1, 2)] == [[A], [SPECK, B]]
    assert len(project.audit().suspects) == 1
    person.page.reload()
    person.see("1 of 1 done")
    person.press("o")
    person.see("Next step")
    person.undo()
    asks(person, "pixels across")


def test_one_key_fixes_each_kind_and_undo_brings_it_back(project, url, visit, tmp_path):
    import_boxes(project, tmp_path, "one", {frame: [A] for frame in range(5)})
    project.import_labels(presence(tmp_path / "two.csv", square=dict.fromkeys(range(0, 100, 5), 1)))
    as_audited(
        project,
        "train",
        Suspect("one", 0, "missing box", OTHER, 0.9, "first", None, OTHER, B),
        Suspect("one", 1, "wrong class", SQUARE, 0.8, "second", A, OTHER, B),
        Suspect("one", 9, "loose box", SQUARE, 0.8, "that box has gone", A, SQUARE, B),
        Suspect("one", 2, "loose box", SQUARE, 0.7, "third", A, SQUARE, B),
        Suspect("two", 20, "wrong tag", SQUARE, 0.6, "fourth", frames=[10, 90], present=True),
        Suspect("one", 3, "loose box", SQUARE, 0.5, "fifth", A),
    )
    person = visit(f"{url}#audit")
    asks(person, "first")
    shown = drawn_boxes(person.page.locator(".stage canvas"))
    assert shown == [(pytest.approx(A), False), (pytest.approx(B), True)]
    for reason in ("first", "second", "third", "fourth"):
        asks(person, reason)
        person.press("y")
    asks(person, "fifth")
    fixed = [stored(project, ("one", frame)) for frame in range(3)]
    assert [(each.labels.tolist(), each.xyxy.tolist()) for each in fixed] == [([0, 1], [A, B]), ([1], [A]), ([0], [B])]
    assert tagged(project, 0, name="two") == [(0, 1), (5, 6), (95, 96)]
    assert tagged(project, 0, ABSENT, "two") == [(frame, frame + 1) for frame in range(10, 95, 5)]

    person.press("2")  # by hand, since the box in doubt is selected
    asks(person, "Done")
    person.press("Enter")
    person.see("No label is in doubt")
    assert stored(project, ("one", 3)).labels.tolist() == [1]
    for _ in range(3):
        person.undo()
    person.page.goto(f"{url}#audit")
    asks(person, "fourth")
    assert (len(tagged(project, 0, name="two")), stored(project, ("one", 3)).labels.tolist()) == (20, [0])


def test_a_held_out_frame_is_never_given_the_models_box(project, url, visit, tmp_path):
    import_boxes(project, tmp_path, "held", {0: [A]})
    as_audited(project, "test", Suspect("held", 0, "missing box", SQUARE, 0.9, "unboxed", None, SQUARE, B))
    person, before = visit(f"{url}#audit/held-out"), labels_of(project, "held").revision
    asks(person, "flatters its score")
    assert len(drawn_boxes(person.page.locator(".stage canvas"))) == 1
    person.press("y")
    person.see("Correct the boxes by hand")
    person.press("l")
    person.see("1 label left for later")
    assert labels_of(project, "held").revision == before


def test_each_kind_of_error_opens_as_a_grid_of_frames(project, url, visit, tmp_path):
    import_boxes(project, tmp_path, "held", {frame: [A] for frame in range(40)})
    found = [[(OTHER, A)], [(SQUARE, A), (SQUARE, B)], *[[]] * 38]
    results = coco(tmp_path / "found.json", {f"held_{n:06d}.jpg": each for n, each in enumerate(found)}, CLASSES, SIZE)
    results.write_text(results.read_text().replace('"bbox"', '"score": 0.9, "bbox"'))
    report = project.evaluate(predictions=results).report
    with Store(project.folder).writing() as db:
        record_evaluation(db, db.insert("models", recipe="default", last_revision=1), Score(0.1, 0.1, None, [], report))
    project.classes.rename(SQUARE, "hook")

    person = visit(f"{url}#results")
    page, tiles = person.page, person.page.locator(".tile")
    page.get_by_role("link", name="See its mistakes").click()
    expect(page.locator(".switch [aria-current]")).to_have_text("Missed (38)")
    wait_until(lambda: tiles.last.scroll_into_view_if_needed() or tiles.count() == 38)
    page.get_by_role("link", name="Wrong instrument (1)").click()
    expect(tiles).to_have_text([f"heldframe 0hook taken for {OTHER}"])
    page.get_by_role("link", name="Nothing there (1)").click()
    expect(tiles).to_have_text(["heldframe 1hook seen where none is"])
    wait_until(lambda: tiles.locator("canvas").evaluate("canvas => canvas.outlines"))
    assert drawn_boxes(tiles.locator("canvas")) == [(pytest.approx(B), True)]
    tiles.click()
    assert person.frame() == ("held", 1)

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.harness import CLASSES, FRAMES, labels_of, stored, truth, wait_until

from trocar.core.boxes import Boxes


def propose_everywhere(studio):
    for video in ("one", "two"):
        studio.predict(video, {frame: Boxes.of(truth(video, frame), 0, 0.8) for frame in range(FRAMES)})


def test_boxes_are_drawn_moved_resized_undone_and_accepted(project, url, visit):
    person = visit(url)
    key = person.frame()
    person.press("Enter")  # an empty frame takes N
    person.see("press N if there are no instruments")
    person.drag(20, 20, 60, 50)
    person.drag(40, 35, 40, 35)
    person.drag(40, 35, 50, 45)  # inside the selected one: to 30, 30, 70, 60
    person.drag(70, 60, 90, 80)  # a corner
    person.press("2")
    person.drag(120, 10, 197, 40)
    person.press("Tab", "Tab", "Delete", "Control+z", "Control+z", "Control+Shift+z")
    person.see("Redone")
    person.saved()
    assert stored(project, key) is None  # a draft is no label
    expect(person.boxes().first).to_contain_text(CLASSES[1])

    assert person.frame() == key
    person.press("Enter")
    empty = person.frame()
    person.press("n")
    skipped = person.frame()
    person.press("s")
    person.see("3 of 50 done")
    assert stored(project, key).xyxy == pytest.approx(np.array([[30, 30, 90, 80], [120, 10, 192, 40]]), abs=0.5)
    assert stored(project, key).labels.tolist() == [1, 1]
    assert len(stored(project, empty)) == 0
    assert stored(project, skipped) is None


def test_a_class_key_after_drawing_is_for_the_next_box_which_may_lie_inside_the_last(project, url, visit):
    person = visit(url)
    key = person.frame()
    person.press("1")
    person.drag(20, 20, 120, 100)
    person.press("2")
    person.drag(50, 40, 90, 80)
    person.press("Enter")
    person.saved()
    assert stored(project, key).labels.tolist() == [0, 1]
    assert stored(project, key).xyxy == pytest.approx(np.array([[20, 20, 120, 100], [50, 40, 90, 80]]), abs=0.5)


def test_undo_skip_and_pass_withdraw_the_labels_of_an_accepted_frame(project, url, visit):
    person = visit(url)
    key = person.box_truly()
    person.undo()  # straight after Enter
    assert (person.frame(), stored(project, key)) == (key, None)
    expect(person.state()).to_contain_text("Draft")
    person.redo()
    assert len(stored(project, key)) == 1
    for keys, state in ((["s"], "Skipped"), (["p", "Enter"], "Passed")):
        person.frame()
        person.press(*keys)
        wait_until(lambda: person.frame() != key)
        person.press("ArrowUp")
        expect(person.state()).to_contain_text(state)
        person.saved()
        assert stored(project, key) is None
        person.undo()
        expect(person.state()).to_have_text("Accepted")
        assert len(stored(project, key)) == 1


def test_undo_reaches_across_frames_modes_and_a_reload(project, url, visit):
    person = visit(url)
    first, second = person.box_truly(), person.frame()
    person.press("n")
    person.saved()
    person.page.goto(f"{url}#overview")
    person.page.reload()
    person.see("Next step")
    person.click("Undo")
    assert (person.frame(), stored(project, second)) == (second, None)
    person.undo()
    assert (person.frame(), stored(project, first)) == (first, None)
    person.undo()
    expect(person.boxes()).to_have_count(0)
    person.undo()
    person.see("Nothing to undo")
    assert project.status().queued_frames == 50


def test_a_run_of_nudges_is_one_edit(project, url, visit):
    person = visit(url)
    key = person.frame()
    person.press("d", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowDown")
    person.undo()
    person.frame()
    person.press("Enter")
    person.saved()
    assert stored(project, key).xyxy[0] == pytest.approx([76.8, 44.8, 115.2, 67.2])


def test_a_double_click_or_a_second_key_decides_one_frame(studio, visit):
    propose_everywhere(studio)
    person = visit(studio.url)
    for done, name in enumerate(("Accept", "No instruments", "Skip"), 1):
        person.frame()
        person.page.get_by_role("button", name=name).hover()
        for count in (1, 2):
            person.page.mouse.down(click_count=count)
            person.page.mouse.up(click_count=count)
            person.frame()  # however slow the second click is
        person.saved()
        person.see(f"{done} of 50 done")
    person.page.evaluate("""async () => {
      const enter = () => document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
      enter();
      const title = document.querySelector(".title");
      await new Promise((resolve) => new MutationObserver(resolve).observe(title, { childList: true }));
      enter();
    }""")
    person.frame()
    person.see("4 of 50 done")
    expect(person.state()).to_have_text("Not accepted yet")


def test_a_drag_moves_a_proposal_and_accepted_proposals_never_become_held_out_truth(project, studio, visit):
    propose_everywhere(studio)
    person = visit(f"{studio.url}#box?video=one&frame=0")
    person.frame()
    person.drag(30, 30, 35, 30)
    person.press("Enter")
    person.saved()
    assert stored(project, ("one", 0)).xyxy == pytest.approx(np.array([[15, 10, 55, 50]]), abs=0.5)

    project.hold_out("one")
    assert stored(project, ("one", 0)) is None
    person.page.goto(f"{studio.url}#box/held-out")
    assert person.frame() == ("one", 0)
    expect(person.boxes()).to_have_count(0)
    person.box_truly()
    person.saved()
    assert project.status().test.boxed_frames == 1


def test_a_new_class_stays_unknown_on_an_older_frame_until_enter(project, url, visit):
    person = visit(url)
    key = person.box_truly()
    person.frame()
    person.press("c")
    person.page.get_by_label("New classes").fill("later")
    person.press("Enter")
    expect(person.page.locator("dialog")).to_have_count(0)
    person.press("ArrowUp")
    person.see("Not checked for later")
    person.press("Tab", "Shift+ArrowRight")
    person.saved()
    assert labels_of(project, key[0]).covered[key[1]].tolist() == [True, True, False]
    person.press("Enter")
    person.saved()
    assert labels_of(project, key[0]).covered[key[1]].all()


def test_time_away_is_not_logged(project, url, visit):
    person = visit(url)
    person.frame()
    person.page.evaluate(
        "() => { const now = performance.now.bind(performance); performance.now = () => now() + 36e5 }"
    )
    for _ in range(3):
        person.box_truly()
    person.saved()
    assert 0 < project.status().train.minutes < 30


def test_looking_changes_nothing_and_every_button_does_what_it_says(project, url, visit):
    person = visit(f"{url}#box?video=one&frame=50")
    key = person.box_truly()
    person.frame()
    person.saved()
    before = labels_of(project, "one").revision
    person.page.set_viewport_size({"width": 1001, "height": 577})
    for name in ("Back", "Zoom in", "Next", "Back", "Just after"):
        person.click(name)
    person.see("after the frame · Esc returns")
    person.drag(5, 5, 5, 5)
    person.click("Keys")
    person.click("Close")
    assert person.frame() == key
    person.press("Enter")
    later = person.frame()
    expect(person.page.locator("dialog")).to_have_count(0)
    person.click("Later")
    assert key != later != person.frame()
    assert labels_of(project, "one").revision == before


def test_nothing_can_be_edited_until_the_picture_has_arrived(project, url, visit):
    person = visit(url)
    first = person.frame()
    release = person.hold("**/api/still?*")
    person.page.reload()
    person.see("of 50 done")
    person.drag(10, 10, 50, 50)
    person.press("d", "n", "s", "Enter")
    release()
    assert person.frame() == first
    expect(person.boxes()).to_have_count(0)
    assert project.status().queued_frames == 50


def test_a_draft_outlasts_its_tab(url, visit):
    person = visit(url)
    person.frame()
    person.press("ArrowDown")
    key = person.frame()
    person.press("d")
    person.saved()
    person.page.close()
    person = visit(url)
    assert person.frame() == key
    expect(person.boxes()).to_have_count(1)


def test_an_object_that_the_model_gives_two_names_is_proposed_under_the_surer(project, studio, visit):
    studio.predict(
        "one", {7: Boxes.of([[10, 10, 50, 50], [11, 10, 51, 50], [20, 20, 40, 40]], [0, 1, 0], [0.5, 0.7, 0.6])}
    )
    person = visit(f"{studio.url}#box?video=one&frame=7")
    key = person.frame()
    person.press("Enter")
    person.saved()
    assert sorted(stored(project, key).xyxy.tolist()) == [[11, 10, 51, 50], [20, 20, 40, 40]]

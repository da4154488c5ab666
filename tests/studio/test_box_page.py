import numpy as np
import pytest
from playwright.sync_api import expect
from studio.harness import CLASSES, forwarded, labels_of, make_project

from trocar.project.store import Store


def stored(project, key):
    return labels_of(project, key[0]).boxes.get(key[1])


def test_boxes_are_drawn_moved_resized_undone_and_accepted(project, url, visit):
    person = visit(url)
    key = person.frame()
    person.press("Enter")  # an empty frame takes N
    person.see("press N if there are no instruments")
    person.drag(20, 20, 60, 50)
    person.drag(40, 35, 50, 45)  # inside: to 30, 30, 70, 60
    person.drag(70, 60, 90, 80)  # a corner
    person.press("2")
    person.drag(120, 10, 197, 40)
    person.press("Delete")
    person.press("Control+z")
    person.press("Control+z")
    person.press("Control+Shift+z")
    person.saved()
    assert stored(project, key) is None  # a draft is no label
    expect(person.boxes().first).to_contain_text(CLASSES[1])

    person.press("Enter")
    empty = person.frame()
    person.press("n")
    skipped = person.frame()
    person.press("s")
    person.saved()
    assert stored(project, key).xyxy == pytest.approx(np.array([[30, 30, 90, 80], [120, 10, 192, 40]]), abs=0.5)
    assert stored(project, key).labels.tolist() == [1, 1]
    assert len(stored(project, empty)) == 0
    assert stored(project, skipped) is None
    assert project.status().queued_frames == 47


def test_undoing_no_instruments_puts_the_frame_back_in_the_queue(project, url, visit):
    person = visit(url)
    person.frame()
    person.press("n")
    person.frame()
    person.saved()
    assert project.status().queued_frames == 49
    person.press("ArrowUp")
    person.press("Control+z")
    person.saved()
    assert project.status().queued_frames == 50


def test_time_away_is_not_logged(project, url, visit):
    person = visit(url)
    person.frame()
    person.page.evaluate(
        "() => { const now = performance.now.bind(performance); performance.now = () => now() + 36e5 }"
    )
    person.press("Shift")
    person.page.wait_for_timeout(400)
    person.box_truly()
    person.saved()
    assert 0 < project.status().train.minutes < 30


def test_looking_changes_nothing(project, url, visit):
    person = visit(url)
    key = person.box_truly()
    person.frame()
    person.saved()
    before = Store(project.folder).file.read_bytes()
    person.page.set_viewport_size({"width": 901, "height": 577})
    for name in ("ArrowUp", "+", "]", "ArrowDown", "ArrowUp", "ArrowRight" if key[1] < 50 else "ArrowLeft"):
        person.press(name)
    person.see("the frame · Esc returns")
    person.drag(5, 5, 5, 5)
    assert person.frame() == key
    person.press("Enter")
    person.saved()
    assert Store(project.folder).file.read_bytes() == before


def test_nothing_can_be_edited_until_the_labels_have_arrived(project, url, visit):
    person, held = visit(url), []
    first = person.frame()
    person.page.route("**/api/frame?video=*", lambda route: held.append(route))
    person.page.reload()
    person.see("in the queue")
    person.drag(10, 10, 50, 50)
    for name in ("d", "n", "Enter"):
        person.press(name)
    person.page.unroute_all()
    assert person.frame() == first
    expect(person.boxes()).to_have_count(0)
    assert project.status().train.boxed_frames == 0


def test_a_stale_tab_is_refused_and_keeps_its_boxes(project, url, visit):
    old, new = visit(url), visit(url)
    key = old.frame()
    assert new.box_truly() == key
    new.saved()
    theirs = stored(project, key)
    old.drag(100, 10, 120, 30)
    old.drag(130, 40, 150, 60)
    old.press("Enter")
    old.see("was changed elsewhere")
    old.frame()
    old.press("ArrowUp")
    expect(old.boxes()).to_have_count(2)
    assert stored(project, key) == theirs
    old.page.get_by_role("button", name="Keep mine").click()
    old.saved()
    assert len(stored(project, key)) == 2


def test_taking_theirs_shows_their_boxes_and_later_edits_build_on_them(project, url, visit):
    old, new = visit(url), visit(url)
    key = old.frame()
    new.box_truly()
    new.saved()
    theirs = stored(project, key)
    old.drag(170, 10, 190, 30)
    old.drag(170, 60, 190, 80)
    old.page.get_by_role("button", name="Take theirs").click()
    old.saved()
    expect(old.boxes()).to_have_count(1)
    expect(old.page.locator(".state")).to_have_text("Accepted")
    assert stored(project, key) == theirs
    old.drag(175, 85, 190, 105)
    old.saved()
    assert len(stored(project, key)) == 2
    assert stored(project, key)[:1] == theirs


def test_a_class_is_renamed_under_open_drafts(project, url, visit):
    person, other = visit(url), visit(url, "second")
    keys = [each.frame() for each in (person, other)]
    for each in (person, other):
        each.press("d")
    person.press("c")
    person.page.get_by_label("Rename square").fill(CLASSES[1].upper())
    person.press("Enter")
    person.see("There is already a class called")
    person.page.get_by_label("Rename square").fill("<i>hook</i>")
    person.press("Enter")
    for each in (person, other):
        expect(each.boxes()).to_contain_text("<i>hook</i>")
        expect(each.page.locator("dialog")).to_have_count(0)
        each.press("Enter")
        each.saved()
    assert project.status().classes == ["<i>hook</i>", CLASSES[1]]
    assert [stored(project, key).labels.tolist() for key in keys] == [[0], [0]]


def test_the_page_works_through_a_forwarded_port(project, url, visit):
    with forwarded(url) as address:
        person = visit(address)
        key = person.box_truly()
        person.saved()
        person.press("t")
        person.page.get_by_role("button", name="Play", exact=True).click()
        expect(person.page.locator(".clock")).not_to_contain_text("00:00 /")
    assert len(stored(project, key)) == 1


def test_a_killed_server_loses_nothing_and_the_tab_carries_on(project, serve, visit):
    server = serve("--no-proposals")
    person = visit(server.url)
    first = person.box_truly()
    person.frame()
    person.saved()
    server.kill()
    assert len(stored(project, first)) == 1

    second = person.box_truly()
    person.see("Not saved, retrying")
    assert not person.page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    assert serve("--no-proposals", port=server.port).url == server.url
    person.saved()
    assert len(stored(project, second)) == 1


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


def test_three_annotators_get_different_frames_and_the_surgeon_gets_the_doubtful_one(project, url, visit):
    people = [visit(url, name) for name in ("first", "second", "third")]
    boxed = [person.box_truly() for _ in range(3) for person in people]
    doubtful = people[0].frame()
    people[0].press("p")
    for person in people:
        person.saved()
    assert len({*boxed, doubtful}) == 10
    assert project.status().train.boxed_frames == 9
    surgeon = visit(url, "fourth", surgeon=True)
    assert surgeon.frame() == doubtful
    surgeon.see("Passed to the surgeon by first")


class TestFromVideosAlone:
    @pytest.fixture
    def project(self, tmp_path, clips):
        project = make_project(tmp_path / "project", clips, classes=[])
        project.hold_out("held", undo=True)
        return project

    def test_classes_are_named_and_an_operation_held_out_on_the_page(self, project, url, visit):
        person = visit(f"{url}#overview")
        person.page.get_by_label("New classes").fill("hook, <b>bag</b>")
        person.press("Enter")
        person.page.get_by_role("button", name="Hold out held").click()
        person.see("Box frames")
        person.see("<b>bag</b>")
        assert project.status().classes == ["hook", "<b>bag</b>"]
        person.page.goto(f"{url}#box/held-out")
        assert person.frame()[0] == "held"

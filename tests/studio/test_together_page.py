"""Two people at once, and a server that goes away."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect
from studio.harness import CLASSES, FRAMES, excluded, stored, tagged, wait_until
from studio.person import drawn_boxes

from trocar.core.tags import ABSENT

FRAME = ("one", 5)


@pytest.fixture
def on_one_frame(url, visit):
    """The first does not hear of the second's changes, as if they came within the same second."""
    people = [visit(f"{url}#box?video=one&frame=5&from=browse", name) for name in ("first", "second")]
    assert [person.frame() for person in people] == [FRAME] * 2
    return *people, people[0].hold("**/api/frame?*")


@pytest.fixture
def on_one_clip(url, visit):
    people = [visit(f"{url}#tag/one", name) for name in ("first", "second")]
    for person in people:
        person.arrive(0)
    return people


def test_different_tools_on_one_stretch_both_stand_whoever_watches_and_whatever_class_is_added(project, on_one_clip):
    first, second = on_one_clip
    release = first.hold("**/api/pulse?*")
    second.press("c")
    second.page.get_by_label("New classes").fill("later")
    second.press("Enter")
    expect(second.page.locator(".track")).to_have_count(4)
    second.drag_lane(1, 30, 60)
    second.drag_lane(3, 90, 95)
    second.saved()
    first.press("1")
    first.play_to_the_end()
    release()
    second.seek(0)
    second.play_to_the_end()
    assert [tagged(project, label) for label in range(3)] == [[(0, FRAMES)], [(30, 60)], []]
    assert (tagged(project, 1, ABSENT), excluded(project)) == ([(0, 30), (60, FRAMES)], [(90, 95)])
    for person in on_one_clip:
        wait_until(lambda: [person.intervals(0), person.intervals(1)] == [[(0, FRAMES)], [(30, 60)]])  # noqa: B023


@pytest.mark.parametrize(("answer", "result"), [("Keep mine", (10, 40)), ("Take theirs", (10, 80))])
def test_two_ends_for_one_interval_are_a_clash_that_shows_both(project, on_one_clip, answer, result):
    first, second = on_one_clip
    second.drag_lane(0, 20, 50)
    wait_until(lambda: first.intervals(0) == [(20, 50)])
    release = first.hold("**/api/lanes?*")
    second.drag_lane(0, 50, 80)
    second.saved()
    first.drag_lane(0, 20, 10)  # another edge, so no clash
    first.saved()
    first.drag_lane(0, 50, 40)
    for words in ("Theirs: second", "00:00.4 to 00:03.2", "00:00.4 to 00:01.6"):
        expect(first.page.locator("dialog")).to_contain_text(words)
    release()
    first.click(answer)
    first.saved()
    assert tagged(project, 0) == [result]
    wait_until(lambda: first.intervals(0) == second.intervals(0) == [result])


def test_boxes_of_different_classes_on_one_frame_merge(project, on_one_frame):
    first, second, release = on_one_frame
    second.drag(10, 10, 50, 50)
    second.press("Enter")
    second.saved()
    first.press("2")
    first.drag(100, 10, 150, 50)
    first.saved()
    assert stored(project, FRAME).labels.tolist() == [0, 1]
    release()
    expect(first.boxes()).to_have_count(2)
    first.undo()
    assert stored(project, FRAME).labels.tolist() == [0]


def test_a_clash_shows_who_and_both_versions_and_undo_never_overwrites_theirs(project, on_one_frame):
    first, second, release = on_one_frame
    second.drag(10, 10, 50, 50)
    second.press("Enter")
    second.saved()
    theirs = stored(project, FRAME)
    first.drag(100, 10, 150, 50)
    first.see("second changed one, frame 5 too")
    shown = [drawn_boxes(canvas)[0][0] for canvas in first.page.locator("dialog canvas").all()]
    assert shown == [pytest.approx(box, abs=0.5) for box in ([10, 10, 50, 50], [100, 10, 150, 50])]
    first.press("Enter", "Escape", "Escape")  # keys that were meant for the work answer nothing
    release()
    first.click("Take theirs")
    expect(first.state()).to_have_text("Accepted by second")
    first.undo()
    first.see("Nothing to undo")
    assert stored(project, FRAME) == theirs


def test_keeping_mine_keeps_their_other_classes_and_can_be_undone(project, on_one_frame):
    first, second, release = on_one_frame
    second.drag(10, 10, 50, 50)
    second.press("2")
    second.drag(60, 60, 90, 90)
    second.press("Enter")
    second.saved()
    theirs = stored(project, FRAME)
    first.drag(100, 10, 150, 50)
    first.click("Keep mine")
    first.saved()
    assert stored(project, FRAME).xyxy[:, 0] == pytest.approx([100, 60], abs=0.5)
    release()
    first.undo()
    assert stored(project, FRAME) == theirs


def test_each_keeps_their_own_frames_and_clips_over_a_restart_and_a_switch_of_queues(studio, visit):
    first, tagger = visit(studio.url), visit(f"{studio.url}#tag", "third")
    drafted = first.frame()
    first.press("d", "ArrowDown")
    untouched = first.frame()
    first.saved()
    tagger.arrive(0)
    first.page.get_by_role("link", name="Held out").click()
    first.see("held out for scoring")
    studio.stop()
    studio.start()
    second = visit(studio.url, "second")
    for _ in range(4):
        assert second.frame() not in (drafted, untouched)
        second.press("ArrowDown")
    second.press("t")
    second.see("Every clip has been tagged or shown")
    first.page.get_by_role("link", name="Training").click()
    expect(first.state()).to_contain_text("Draft")
    assert first.frame() == drafted


def test_an_idle_surgeon_is_told_of_a_held_out_frames_question_and_the_answer_finds_its_way_back(url, visit):
    surgeon, person = visit(f"{url}#overview", "surgeon", surgeon=True), visit(f"{url}#box/held-out")
    key = person.frame()
    person.press("p")
    person.page.get_by_label("Your question").fill("<b>Hook</b> or scissors?")
    person.press("Enter")
    person.see("1 of 50 done")
    surgeon.page.get_by_role("link", name="1 frame for you").click()
    assert surgeon.frame() == key
    surgeon.see("Passed to the surgeon by first")
    surgeon.click("Answer")
    surgeon.page.get_by_label("Your answer").fill("Hook")
    surgeon.press("Enter")
    surgeon.see("surgeon: Hook")
    surgeon.box_truly()
    expect(surgeon.page.locator("#questions")).to_be_hidden()
    person.page.goto(f"{url}#browse?state=discussed")
    expect(person.page.locator(".tile .remark")).to_have_text(["first: <b>Hook</b> or scissors?", "surgeon: Hook"])


def test_more_frames_come_when_colleagues_hold_the_rest_or_the_page_says_why_not(project, url, visit):
    project.select(frames=1)
    first = visit(url)
    held = first.frame()
    second = visit(url, "second")
    second.click("Get more frames")
    assert second.frame() != held
    assert first.box_truly() == held

    project.hold_out("held", undo=True)
    project.hold_out_block("held", 3.96)
    first.page.goto(f"{url}#box/held-out")
    first.see("held out for scoring")
    first.box_truly()
    first.click("Get more frames")
    first.see("There are no more frames")


def test_a_class_is_renamed_under_open_drafts(project, url, visit):
    person, other = visit(url), visit(url, "second")
    keys = [each.frame() for each in (person, other)]
    for each in (person, other):
        each.press("d")
    person.press("c")
    person.page.get_by_label("Rename square").fill("<i>hook</i>")
    person.press("Enter")
    for each in (person, other):
        expect(each.boxes()).to_contain_text("<i>hook</i>")
        expect(each.page.locator("dialog")).to_have_count(0)
        each.press("Enter")
        each.saved()
    assert project.status().classes == ["<i>hook</i>", CLASSES[1]]
    assert [stored(project, key).labels.tolist() for key in keys] == [[0], [0]]


def test_enter_in_tag_recovers_when_the_server_returns(studio, visit):
    person = visit(f"{studio.url}#tag")
    person.arrive(0)
    name = person.page.locator(".title").text_content()[:3]
    studio.stop()
    person.press("Enter")
    person.see("This cannot be shown")
    person.see("Saved, but offline")
    studio.start()
    expect(person.page.locator(".title")).to_contain_text(({"one", "two"} - {name}).pop())


def test_an_edit_that_waits_goes_through_under_a_new_token(project, studio, visit):
    person = visit(studio.url)
    person.frame()
    studio.stop()
    key = person.box_truly()
    person.see("Not saved, retrying")
    studio.start("another")
    person.page.get_by_label("Paste the address").fill(studio.url)
    with person.page.expect_navigation():
        person.press("Enter")
    person.frame()
    assert len(stored(project, key)) == 1


def test_a_killed_server_loses_nothing_and_a_second_one_gives_the_firsts_address(project, serve, visit):
    server = serve("--no-proposals")
    person = visit(server.url)
    first = person.box_truly()
    person.frame()
    person.saved()
    command = [sys.executable, "-m", "trocar", "-p", project.folder, "annotate", "--no-browser"]
    second = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (second.stdout.strip(), "already running" in second.stderr) == (server.url, True)
    server.kill()
    assert len(stored(project, first)) == 1

    unsaved = person.box_truly()
    person.see("Not saved, retrying")
    assert not person.page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    assert serve("--no-proposals", port=server.port).url == server.url
    person.saved()
    assert len(stored(project, unsaved)) == 1

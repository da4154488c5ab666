"""The first run, and the classes dialog."""

import pytest
from playwright.sync_api import expect
from studio.harness import CLASSES, make_project, stored, truth, wait_until

from trocar import Project

MANY = [f"Fenestrated bipolar forceps, arm {number}" for number in range(1, 16)]


class TestFromVideosAlone:
    @pytest.fixture
    def project(self, tmp_path, clips):
        project = make_project(tmp_path / "project", clips, classes=[])
        project.hold_out("held", undo=True)
        return project

    def test_classes_what_to_box_and_the_split_come_before_the_first_frame(self, project, url, visit):
        person = visit(f"{url}#box")
        person.click("Continue")
        person.see("Name at least one class")
        person.page.get_by_label("New classes").fill("hook, <b>bag</b>")
        person.press("Enter")
        person.page.get_by_label("<b>bag</b>").fill("The bag, not its string")
        wait_until(lambda: person.brightest() > 200)
        person.drag(*truth("one", 49))
        person.click("Continue")
        expect(person.page.get_by_role("checkbox", name="held 1 video")).to_be_checked()
        assert not project.status().queued_frames
        person.click("Start boxing")
        assert person.frame()[0] != "held"
        person.press("2")
        person.see("The bag, not its string")
        wait_until(lambda: person.brightest(".guide canvas") > 200)
        status = project.status()
        assert (status.classes, status.train.boxes) == (["hook", "<b>bag</b>"], 0)
        assert [video.name for video in status.videos if video.split == "test"] == ["held"]


class TestWithOneVideo:
    @pytest.fixture
    def project(self, tmp_path, clips):
        project = Project(tmp_path / "project")
        project.add(clips[0])
        return project

    def test_its_end_is_held_out(self, url, visit):
        person = visit(url)
        person.page.get_by_label("New classes").fill("hook")
        person.press("Enter")
        person.see("What should a box go around?")
        person.click("Continue")
        person.see("one from 00:03 on")
        person.click("Start boxing")
        person.page.get_by_role("link", name="Held out").click()
        person.see("held out for scoring")
        assert person.frame()[1] >= 75


def test_classes_change_all_together_or_not_at_all(project, url, visit):
    person = visit(url)
    page = person.page
    person.frame()
    person.press("2")
    key = person.box_truly()
    person.press("c")
    page.get_by_label("Rename square").fill("cancelled")
    person.click("Cancel")
    person.press("c")
    page.get_by_label("Rename square").fill("hook")
    for added, problem in (("bag, HOOK", "There is already a class called hook"), ("x" * 81, "at most 80 characters")):
        page.get_by_label("New classes").fill(added)
        person.click("Save")
        person.see(problem)
        assert project.status().classes == CLASSES
    page.get_by_label("New classes").fill("bag")
    page.get_by_label(f"What becomes of {CLASSES[1]}").select_option(label="Merge into square")
    person.click("Save")
    expect(page.locator(".palette .name")).to_have_text(["hook", "bag"])
    assert stored(project, key).labels.tolist() == [0]
    person.frame()
    person.press("c")
    page.get_by_label("What becomes of hook").select_option("delete")
    person.see("Undo does not take back")
    person.click("Save")
    expect(page.locator(".palette .name")).to_have_text(["bag"])
    assert (project.status().train.boxes, len(project.snapshots.history()) >= 2) == (0, True)


class TestWithFifteenClasses:
    @pytest.fixture
    def project(self, tmp_path, clips):
        return make_project(tmp_path / "project", clips, classes=MANY)

    def test_a_small_screen_still_shows_the_video_the_boxes_and_which_class_is_which(self, project, url, visit):
        person = visit(url)
        page = person.page
        page.set_viewport_size({"width": 1366, "height": 650})
        person.frame()
        person.press("Shift+5", "d")
        expect(person.boxes()).to_contain_text(MANY[-1])
        expect(person.boxes()).to_be_in_viewport(ratio=1)
        swatches = page.locator(".palette .swatch")
        assert len(set(swatches.evaluate_all("all => all.map((each) => getComputedStyle(each).background)"))) == 15
        person.press("t")
        person.arrive(0)
        person.press("1", "Shift+5")
        assert page.locator(".stage").bounding_box()["height"] > 360
        expect(page.locator(".lane-name .end").nth(14)).to_be_in_viewport(ratio=1)
        expect(page.locator(".lane-name .end").nth(14)).to_contain_text("arm 15")
        person.press(*"234567", "1")
        expect(page.locator(".lane-name").last).to_be_in_viewport(ratio=0.9)  # out of body
        assert not page.locator(".palette .name").evaluate_all("all => all.some((n) => n.scrollWidth > n.clientWidth)")

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.harness import FRAMES, excluded, labels_of, tagged, wait_until

from trocar.core.boxes import Boxes
from trocar.core.tags import ABSENT, UNKNOWN
from trocar.project.splits import footage
from trocar.project.store import Store

OUTSIDE = 2
_IS_BLACK_THROUGHOUT = """canvas => {
  const row = canvas.getContext("2d").getImageData(0, 5, canvas.width, 1).data;
  return row.at(-40 + 3) === 255 && row.every((value, n) => n % 4 === 3 || value === 0);
}"""


@pytest.fixture
def person(url, visit):
    person = visit(f"{url}#tag/one")
    person.arrive(0)
    return person


def test_keys_make_intervals_and_only_what_was_played_is_known(project, person):
    person.seek(25)
    person.press("1")
    person.play_to_the_end()
    person.seek(60)
    person.press("1")
    person.saved()
    assert person.intervals(0) == tagged(project, 0) == [(25, 60)]
    assert (tagged(project, 0, ABSENT), tagged(project, 1, ABSENT)) == ([(60, FRAMES)], [(25, FRAMES)])


def test_an_open_interval_survives_jumps_steps_and_a_reload(project, person):
    person.seek(10)
    person.press("1")
    person.drag_lane(1, 80.5, 80.5)
    person.arrive(80)
    person.page.reload()
    person.arrive(80)
    person.seek(40)
    person.press(".", "1")
    person.saved()
    assert person.intervals(0) == tagged(project, 0) == [(10, 41)]
    assert tagged(project, 0, UNKNOWN) == [(0, 10), (41, FRAMES)]


def test_x_a_click_and_x_put_that_stretch_out_of_body_and_hide_it_until_asked(project, person):
    person.seek(20)
    person.press("x")
    person.drag_lane(0, 70.5, 70.5)
    person.press("x")
    person.saved()
    assert person.intervals(OUTSIDE) == excluded(project) == [(20, 70)]
    person.seek(40)
    person.see("Hidden")
    expect(person.page.locator(".stage canvas")).to_be_hidden()
    wait_until(lambda: person.brightest() == 0)
    person.click("Show out-of-body frames")
    wait_until(lambda: person.brightest() > 200)
    person.undo()
    assert person.intervals(OUTSIDE) == excluded(project) == []


def test_out_of_body_frames_are_hidden_in_the_filmstrip_and_while_scrubbing(project, person, url):
    person.page.set_viewport_size({"width": 1100, "height": 720})  # a lower window has no filmstrip
    person.page.reload()
    person.arrive(0)
    wait_until(lambda: person.brightest(".film") > 200)
    person.drag_lane(OUTSIDE, 0, FRAMES - 1)
    person.saved()
    wait_until(lambda: person.page.locator(".film").evaluate(_IS_BLACK_THROUGHOUT))
    person.page.goto(f"{url}#box?video=one&frame={FRAMES - 1}")
    person.frame()
    person.press("ArrowLeft")
    person.see("Out of body, so hidden")
    wait_until(lambda: person.brightest() == 0)


def test_a_key_acts_on_the_frame_asked_for_while_that_loads(project, person):
    release = person.hold("**/api/pictures?*")
    for frame in (30, 55):
        person.page.get_by_label("Position").fill(str(frame))
        person.press("1")
    release()
    person.saved()
    assert tagged(project, 0) == [(30, 55)]


def test_undo_leaves_unknown_what_was_unknown_and_paints_nothing(project, person):
    person.seek(50)
    person.press("2")
    person.undo()
    assert not labels_of(project, "one").intervals
    person.press("1")
    person.play_to_the_end()
    person.seek(10)
    person.undo()
    person.play_to_the_end()
    assert person.intervals(0) == tagged(project, 0) == []
    assert tagged(project, 0, ABSENT) == [(10, FRAMES)]
    person.redo()
    assert person.intervals(0) == tagged(project, 0) == [(50, FRAMES)]


def test_a_reload_while_playing_loses_nothing(project, person):
    person.press("1", " ")
    person.page.evaluate("""() => new Promise((resolve) => setInterval(() => {
      if (document.querySelector("[type=range]").valueAsNumber < 10) return;
      addEventListener("pagehide", () => (sessionStorage.seen = document.querySelector("[type=range]").value));
      resolve();
    }, 10))""")
    person.page.reload()
    person.arrive(seen := int(person.page.evaluate("sessionStorage.seen")))
    person.saved()
    assert person.intervals(0) == tagged(project, 0) == tagged(project, 1, ABSENT) == [(0, seen + 1)]


def test_intervals_are_drawn_resized_moved_split_and_removed_by_mouse_and_keys(project, person):
    def shows(*spans):
        person.saved()
        assert person.intervals(0) == tagged(project, 0) == [*spans]

    person.drag_lane(0, 20, 40)
    person.drag_lane(0, 40, 50)
    shows((20, 50))
    person.drag_lane(0, 30, 40)
    shows((30, 60))
    assert tagged(project, 0, ABSENT) == []  # nobody has watched where it was
    person.seek(45)
    person.press("s", "Shift+ArrowLeft")
    shows((29, 44), (46, 60))
    person.seek(10)
    person.press("q", "Tab", "Delete")
    shows((10, 44))
    person.undo()
    shows((10, 44), (46, 60))
    person.play_to_the_end()
    person.drag_lane(0, 50, 50)
    person.click("Remove")
    shows((10, 44))
    assert tagged(project, 0, ABSENT) == [(44, FRAMES)]
    person.see("00:03.5")
    person.click("Show less time")
    person.see("00:01.6")


def test_a_key_at_speed_allows_for_reaction_time(project, person):
    pressed_at = person.page.evaluate("""() => new Promise((resolve) => {
      const press = (key, code = key) =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, code, bubbles: true }));
      const watcher = new MutationObserver(() => {
        const frame = document.querySelector("[type=range]").valueAsNumber;
        if (frame < 40) return;
        watcher.disconnect();
        press("1", "Digit1");
        resolve(frame);
      });
      watcher.observe(document.querySelector(".playhead"), { attributes: true });
      ["ArrowUp", " "].forEach((key) => press(key));
    })""")
    person.saved()
    assert tagged(project, 0)[0][0] == pytest.approx(pressed_at - 0.3 * 2 * 25, abs=1)


def test_the_models_curves_are_offered_as_intervals_to_correct(project, studio, person):
    def found(frame):
        return Boxes.of([[0, 0, 9, 9]] * 2, [0, 1], [0.9 if frame < 50 else 0.1, 0.9 if frame >= 50 else 0.1])

    studio.predict("one", {frame: found(frame) for frame in range(5, FRAMES, 10)}, watched=True)
    wait_until(lambda: person.intervals(1, "suggested"))
    [(_, stop)], later = person.intervals(0, "suggested"), person.intervals(1, "suggested")
    assert stop == pytest.approx(50, abs=6)
    expect(person.page.locator(".track polyline")).to_have_count(2)
    assert not labels_of(project, "one").intervals
    person.drag_lane(0, stop, 30)
    person.press("a")
    person.saved()
    assert (tagged(project, 0), tagged(project, 1)) == ([(0, 30)], later)


def test_a_mask_that_is_drawn_first_is_shared_by_the_tick(project, person):
    person.drag_lane(OUTSIDE, 0, 20)
    person.seek(10)
    person.saved()
    person.press("m")
    person.see("Drag over them")
    wait_until(lambda: person.brightest("dialog canvas") > 200)  # not the black frame under the playhead
    person.drag(2, 2, 60, 20)
    person.see("Remove mask 1")
    person.page.get_by_label("every video").check()
    person.see("Remove mask 1 from all")
    person.click("Done")
    with Store(project.folder).reading() as db:
        for part in (*footage(db, "train"), *footage(db, "test")):
            assert not np.any(part.source.picture(50)[3:19, 3:59])


def test_speed_and_playback_carry_on_through_the_suggested_clips(url, visit):
    first, second = visit(f"{url}#tag"), visit(f"{url}#overview", "second")
    title = first.page.locator(".title")
    first.play_to_the_end()
    name = title.text_content()[:3]
    first.press("Enter")
    expect(title).to_contain_text(({"one", "two"} - {name}).pop())
    expect(first.page.locator(".speed")).to_have_text("8×")
    first.arrive(FRAMES - 1)
    second.press("t")
    second.see("Every clip has been tagged or shown")
    second.page.get_by_role("link", name="Held out").click()
    expect(second.page.locator(".title")).to_contain_text("held")

import numpy as np
from playwright.sync_api import expect
from studio.harness import FRAMES, labels_of

from trocar.core.tags import ABSENT, PRESENT, UNKNOWN
from trocar.project.splits import footage
from trocar.project.store import Store


def training_footage(project):
    with Store(project.folder).reading() as db:
        return next(footage(db, "train"))


def position(person):
    return person.page.get_by_label("Position")


def seek(person, row):
    position(person).fill(str(row))
    expect(person.page.locator(".clock")).to_contain_text(f"00:0{row // 25} /")


def play_to_the_end(person):
    person.press(" ")
    expect(person.page.locator(".clock")).to_have_text("00:03 / 00:03")
    expect(person.page.locator(".transport button")).to_have_text("Play")
    person.saved()


def test_keys_make_intervals_and_only_what_was_played_is_known(project, url, visit):
    person = visit(f"{url}#tag/one")
    seek(person, 25)
    for name in ("ArrowUp", "ArrowUp", "1"):
        person.press(name)
    play_to_the_end(person)
    seek(person, 60)
    for name in ("1", "2", "Control+z"):
        person.press(name)
    person.saved()
    tags = labels_of(project, "one").tags(np.arange(FRAMES))
    assert tags[:, 0].tolist() == [UNKNOWN] * 25 + [PRESENT] * 35 + [ABSENT] * 40
    assert tags[:, 1].tolist() == [UNKNOWN] * 25 + [ABSENT] * 75


def test_out_of_body_stretches_and_masks_reach_the_footage(project, url, visit):
    person = visit(f"{url}#tag/one")
    seek(person, 70)
    for name in ("ArrowUp", "ArrowUp", "x"):
        person.press(name)
    play_to_the_end(person)
    person.press("m")
    person.see("Drag over them")
    person.drag(2, 2, 60, 20)
    person.see("Remove mask 1")
    person.page.get_by_label("every video").check()
    person.see("Remove mask 1 from all")
    person.press("Escape")
    expect(person.page.locator("dialog")).to_have_count(0)
    part = training_footage(project)
    assert part.frames.tolist() == list(range(70))
    assert not part.source.picture(0)[3:19, 3:59].any()
    with Store(project.folder).reading() as db:
        assert not next(footage(db, "test")).source.picture(0)[3:19, 3:59].any()


def test_taking_theirs_reloads_the_lanes(project, url, visit):
    old, new = visit(f"{url}#tag/one"), visit(f"{url}#tag/one", "second")
    for person in (old, new):
        seek(person, 90)
    play_to_the_end(new)
    old.press("1")
    old.see("were changed elsewhere")
    expect(old.page.locator(".chip")).to_have_count(1)
    old.page.get_by_role("button", name="Take theirs").click()
    expect(old.page.locator(".chip")).to_have_count(0)
    old.saved()
    assert labels_of(project, "one").tags(np.array([90]))[0, 0] == ABSENT
    old.press("1")
    old.saved()
    assert labels_of(project, "one").tags(np.array([90]))[0, 0] == PRESENT


def test_suggested_clips_go_through_the_training_operations(url, visit):
    first, second = visit(f"{url}#tag"), visit(f"{url}#overview", "second")
    title = first.page.locator(".title")
    expect(title).to_contain_text("00:00")
    name = title.text_content()[:3]
    first.press("Enter")
    expect(title).to_contain_text(({"one", "two"} - {name}).pop())
    second.see("Next step")
    second.press("t")
    second.see("Every clip has been tagged or shown")

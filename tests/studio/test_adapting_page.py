"""Mending a model on an operation that was added after it was trained."""

import json

import pytest
from playwright.sync_api import expect
from studio.harness import photograph

from trocar.project.guides import Guide, write_guide
from trocar.project.store import Store
from trocar.runtime.card import CARD_FILE


@pytest.fixture
def project(trained, tmp_path):
    """Its barely trained model is unsure everywhere, so its card is made to say that it was sure in training."""
    file = trained.status().models[0].folder / CARD_FILE
    card = json.loads(file.read_text())
    card["training"]["confidence"] = 0.9
    file.write_text(json.dumps(card))
    with Store(trained.folder).writing() as db:
        write_guide(db, 1, Guide())
    trained.select(frames=3)
    trained.add(photograph(tmp_path / "one", "one", range(0, 100, 5)))
    return trained


def test_one_click_boxes_the_operation_that_the_model_is_poor_on_and_another_adapts_it(project, studio, visit):
    studio.stop()
    person = visit(f"{studio.start(size=64, steps=2).url}#results")
    person.see("probably poor on one")
    person.click("Box frames of one")
    person.see("0 of 10 done")
    assert (person.box_truly()[0], project.status().queued_frames >= 3 + 9) == ("one", True)
    for _ in range(9):
        assert person.frame()[0] == "one"
        person.press("s")
    person.page.get_by_role("link", name="Adapt the model").click()
    person.click("Adapt model 1")
    person.page.get_by_role("button", name="Stop").wait_for()
    person.press("g")
    expect(person.page.locator("#model")).to_contain_text("Adapting")
    person.see("Adapting has ended")
    first, second = project.status().models
    assert ("one" in first.operations, "one" in second.operations, second.map50 is None) == (False, True, False)
    assert project.model().card.training.adapted

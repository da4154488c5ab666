"""What the studio keeps between requests must follow changes that others make."""

import numpy as np
import trainer

from trocar.project.masks import add_mask
from trocar.project.store import Store
from trocar.workflows.annotation.library import Library


def test_footage_is_read_again_only_where_it_has_changed(tmp_path):
    project = trainer.labelled_project(tmp_path)
    library = Library(store := Store(project.folder))

    def training():
        with store.surveying() as db:
            return {part.video.name: part for part in library.footage(db, "train")}

    before = training()
    trainer.box(project, trainer.film(tmp_path, "b", 1))
    after = training()
    assert after["a"].labels is before["a"].labels
    assert (len(before["b"].labels.boxes), len(after["b"].labels.boxes)) == (0, 8)

    with store.writing() as db:
        add_mask(db, after["a"].video, (0, 0, *trainer.SIZE), shared=False)
    assert not np.any(training()["a"].source.picture(0))

    project.hold_out_block("a", 4)
    assert training()["a"].frames.max() < 100
    project.hold_out("b")
    assert list(training()) == ["a"]

import logging
import shutil

import pytest
import trainer

import trocar

logging.getLogger("torch.__trace").disabled = True  # pytest would capture it, and so slow each export down


@pytest.fixture(scope="session")
def _trained_once(tmp_path_factory):
    project = trainer.labelled_project(tmp_path_factory.mktemp("trained"))
    project.train(**trainer.QUICK)
    return project


@pytest.fixture
def trained(_trained_once, tmp_path):
    """A copy of `trainer.labelled_project` with one barely trained model. Its pictures are shared: leave them be."""
    return trocar.Project(shutil.copytree(_trained_once.folder, tmp_path / "project"))


@pytest.fixture
def footage(_trained_once):
    """The folder with the image folders `a`, `b` and `c` of `trained`."""
    return _trained_once.folder.parent

import pytest
from PIL import Image, ImageOps
from trainer import QUICK, box, film

from trocar.core.progress import silent
from trocar.project.refits import RefitScore
from trocar.project.store import Store
from trocar.training.options import TrainOptions
from trocar.workflows.annotation.learner import Learner
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.messages import LearnerRequest, Unscored


@pytest.mark.parametrize(("seed", "outcome"), [(0, Unscored), (9, RefitScore)], ids=["a copy", "other surgery"])
def test_the_studios_curve_gets_a_point_only_past_the_leakage_check(trained, tmp_path, seed, outcome):
    truth = film(tmp_path, "mirrored", seed)
    for file in (tmp_path / "mirrored").iterdir():
        ImageOps.mirror(Image.open(file)).save(file)
    trained.add(tmp_path / "mirrored", test=True)
    box(trained, truth)
    learner = Learner(Library(Store(trained.folder)), TrainOptions(**QUICK))
    learner.refit(silent)
    assert [type(news) for news in learner.tasks(LearnerRequest()) if isinstance(news, Unscored | RefitScore)] == [
        outcome
    ]

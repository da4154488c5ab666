import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trainer
from PIL import Image

import trocar
from trocar.core.progress import silent
from trocar.project.store import Store
from trocar.training.papers.config import PRESETS
from trocar.workflows.study import sweep
from trocar.workflows.study.annotator import frames_to_box, minutes_spent, reveal
from trocar.workflows.study.design import Allowance, Design, Sampler
from trocar.workflows.study.folds import divide, gather

STUDIES = Path(__file__).parents[2] / "studies"
QUICK = "size = 64, steps = 2"


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """Operations `a`, `b` and `c` are boxed throughout, `t` has only tags, and `h` is held out."""
    folder = tmp_path_factory.mktemp("labelled")
    project = trocar.Project(folder / "project")
    truth = {name: trainer.film(folder, name, seed) for seed, name in enumerate("abcth")}
    project.add(*(folder / name for name in "abct"))
    project.add(folder / "h", test=True)
    trainer.box(project, truth["a"] | truth["b"] | truth["c"] | truth["h"])
    trainer.tag(project, "t", truth["t"])
    return project


def write(folder, text):
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"


def division_of(project, folder, text=""):
    [division] = divide(Store(project.folder), Design.read(write(folder, f"budgets.frames = [1]\n{text}")))
    return division


def pay(project, division, unit, amount, strategy="random", seed=0, rounds=1):
    sampler, allowance = Sampler(strategy=strategy, rounds=rounds), Allowance(unit=unit, amount=amount)
    return frames_to_box(project.folder, division.train, sampler, allowance, True, seed, silent)


def test_only_what_is_paid_for_is_revealed(labelled, tmp_path):
    division = division_of(labelled, tmp_path)
    frames = pay(labelled, division, "frames", 3, "uniform")
    assert [len(each) for each in frames] == [1, 1, 1, 0]

    parts = [reveal(part, chosen, tags=True) for part, chosen in zip(division.train, frames, strict=True)]
    boxes = 0
    for truth, part, chosen in zip(division.train, parts, frames, strict=True):
        knowledge = (each.labels.frame_labels(part.frames) for each in (truth, part))
        for frame, whole, known in zip(part.frames, *knowledge, strict=True):
            assert known.tags.tolist() == whole.tags.tolist()
            assert known.boxes == (whole.boxes if frame in chosen else trocar.Boxes.of())
            assert known.boxed.any() == (frame in chosen)
            boxes += len(known.boxes.objects)
    assert minutes_spent(parts, tags=False) == pytest.approx(10 * boxes / 60, abs=0.01)
    assert minutes_spent(parts, tags=True) == pytest.approx((10 * boxes + 29) / 60, abs=0.01)

    blind = reveal(division.train[3], frames[3], tags=False)
    assert not any(known.is_tagged for known in blind.labels.frame_labels(blind.frames))


def test_budgets_of_every_kind(labelled, tmp_path):
    division = division_of(labelled, tmp_path)
    assert [each.tolist() for each in pay(labelled, division, "fraction", 0.25, "uniform")] == [[0, 100]] * 3 + [[]]
    one, two = ([len(each) for each in pay(labelled, division, "sequences", count, seed=1)] for count in (1, 2))
    assert (sorted(one), sorted(two)) == ([0, 0, 0, 8], [0, 0, 8, 8])
    assert two[one.index(8)] == 8
    spent = minutes_spent(
        list(map(reveal, division.train, pay(labelled, division, "minutes", 10), [False] * 4, strict=False)), False
    )
    assert 8 < spent < 11
    assert sum(len(set(each)) for each in pay(labelled, division, "fraction", 0.5, "coverage", rounds=5)) == 12


def test_a_fold_never_trains_on_what_it_tests_or_the_project_holds_out(labelled, tmp_path):
    division = division_of(
        labelled, tmp_path, 'folds = [{test = ["b"]}]\nframes.a = {start = 25, stop = 150, step = 50}'
    )
    assert [[part.video.name for part in side] for side in (division.train, division.test)] == [["a", "c", "t"], ["b"]]
    assert division.train[0].frames.tolist() == list(division.train[0].labels.boxes) == [25, 75, 125]


def test_a_study_shares_stages_resumes_and_reports(labelled, tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "cpu", replace(PRESETS["cpu"], min_score=0.001))  # two steps find little
    text = f"""
        strategies = ["uniform"]
        budgets.frames = [4]
        stability = true
        recipes = [{{recipe = "teacher-boxes", {QUICK}}}, {{recipe = "teacher-mil", name = "Mil", epochs = 1, {QUICK}}}]
    """
    trained = []

    def progress(items, description, total):
        if description.startswith("Training") and total:
            if "refiner" in description and "stopped" not in trained:
                trained.append("stopped")
                raise KeyboardInterrupt
            trained.append(description.split()[2])
        return items

    project, out = trocar.Project(labelled.folder, progress), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        project.study(write(tmp_path, text), out=out)
    assert "1 of its 2 trials" in (out / "report.html").read_text(encoding="utf-8")

    study = project.study(write(tmp_path, text), out=out, pictures=True)
    assert trained == ["teacher", "stopped", "refiner", "student"]
    boxes, refined = study.trials
    assert (boxes.recipe, boxes.boxed_frames, boxes.tagged_frames) == ("teacher-boxes", 4, 0)
    assert (refined.recipe.split()[::2], refined.tagged_frames) == (["Mil,", "preset"], 28)
    assert refined.minutes - boxes.minutes == pytest.approx(28 / 60, abs=0.011)
    assert len({(each.video, frame) for each in boxes.stability for frame in each.frames}) == 24 - 4
    assert "image/jpeg" in study.report.read_text(encoding="utf-8")
    assert len(list(csv.reader((out / "results.csv").open(encoding="utf-8-sig")))) == 3
    assert "teacher-boxes: size = 64, steps = 2" in study.report.read_text(encoding="utf-8")
    assert not labelled.status().models

    monkeypatch.setattr(sweep, "run_trial", None)
    again = project.study(write(tmp_path, text.replace("Mil", "Other")), out=out)
    assert (again.trials[0], again.trials[1].recipe[:5]) == (boxes, "Other")
    assert "image/jpeg" not in again.report.read_text(encoding="utf-8")


def test_changed_labels_are_not_answered_from_earlier_trials(trained, footage, tmp_path):
    design = Design.read(write(tmp_path, "budgets.frames = [2]"))

    def digest():
        return next(sweep._cells(Store(trained.folder), design)).digest

    before = digest()
    assert digest() == before
    trainer.box(trained, {"c_000000.png": trocar.Boxes.of([(1, 1, 9, 9)])})
    assert digest() != before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("budgets.frames = [", "not valid TOML"),
        ("budgets = {}", "at least one budget"),
        ("budgets.fraction = [10]", "budgets.fraction.1: Input should be less than or equal to 1"),
        ("budgets.frames = [1]\nseed = 1", "seed: a study has no such key"),
        ('budgets.frames = [1]\nrecipes = ["yolo"]', "recipes.1.recipe: Input should be 'default'"),
        ('budgets.frames = [1]\nrecipes = ["teacher", "teacher"]', "teacher twice; give one a `name`"),
        ('budgets.frames = [1]\nrecipes = [{recipe = "teacher", bare = true}]', "study.toml: --bare does not apply"),
        ("budgets.sequences = [1]", "drawn at random"),
        ('budgets.sequences = [4]\nstrategies = ["random"]', "4 sequences, but the fold 'held out' has only 3"),
        ("budgets.frames = [25]", "25 frames, but the fold 'held out' has only 24"),
        ('budgets.frames = [1]\nstrategies = ["uncertainty"]', "rounds = 4"),
        ('budgets.frames = [1]\nfolds = [{test = ["z*"]}]', "No operation matches 'z\\*'.* a, b, c, t, h"),
        ('budgets.frames = [1]\nfolds = [{test = ["t"]}]', "no boxed frames to test on"),
        ("budgets.frames = [1]\nframes.z = {stop = 1}", "No video matches 'z'"),
    ],
)
def test_a_mistake_in_the_file_is_named(labelled, tmp_path, text, message):
    with pytest.raises(trocar.TrocarError, match=message):
        labelled.study(write(tmp_path, text), out=tmp_path / "out")


def test_the_shipped_studies_read():
    assert len([Design.read(file) for file in STUDIES.glob("*.toml")]) >= 2


def test_the_endovis2018_study_finds_its_sequences_in_isinets_layout(tmp_path):
    rng = np.random.default_rng(0)
    for sequence in (*range(1, 8), *range(9, 17)):
        side = tmp_path / "data" / ("val" if sequence in (2, 5, 9, 15) else "train")
        mask = np.pad(np.full((8, 8), 1 + sequence % 7, np.uint8), 12)
        for frame in range(2):
            for folder, picture in (("images", rng.integers(0, 255, (32, 32, 3), np.uint8)), ("annotations", mask)):
                (side / folder).mkdir(parents=True, exist_ok=True)
                Image.fromarray(picture).save(side / folder / f"seq_{sequence}_frame{frame:03d}.png")
    design = Design.read(STUDIES / "weak-supervision-paper.toml")
    [division] = divide(gather(tmp_path / "data", design.data, tmp_path / "out"), design)
    assert (len(division.train), len(division.test), len(division.classes)) == (11, 4, 7)
    assert division.train[0].times.tolist() == [0, 1]

import csv
from dataclasses import replace

import pytest
from pages import Page

from trocar.metrics.stability import Lipschitz, Stability
from trocar.metrics.summary import Method, Spread, paired_difference, recipe_contrasts, spread
from trocar.metrics.trials import Trial
from trocar.reports.study import Comparison, write_study

BASE = Trial("uniform", "10%", "boxes", "a", 0, 14, 20, 0, 3.5, 0.2, 0.5, 0.9, 0.6, {"grasper": 0.5}, [])


def runs(*maps, **fields):
    return [replace(BASE, seed=seed, map=value, **fields) for seed, value in enumerate(maps)]


def curve(k50, video="clip", name="grasper"):
    slopes = [Lipschitz("consecutive", "seconds", {50: k50, 90: 2, 95: 3, 99: 4}, 2, 0, 0)]
    return Stability(video, name, [1, 2, 3, 90], [0.5, 0.7, 0.6, 0.6], slopes)


def written(folder, trials, title="Study", **options):
    page = Page(write_study(folder, title, trials, **options).read_text(encoding="utf-8"))
    return page, (folder / "tables.md").read_text(encoding="utf-8")


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_spread_is_the_sample_deviation_of_what_was_measured():
    assert spread([None]) is None
    assert spread([3, None]) == Spread(3, None, 1, 1)
    assert spread([-2, 0, None, 2]) == Spread(0, 2, 3, 1)


def test_differences_pair_on_fold_and_seed():
    ours = runs(5, 9, 100) + runs(1, None, fold="b") + runs(100, fold="c")
    theirs = runs(2, 0, fold="b") + runs(4, 6)
    assert paired_difference(ours, theirs[::-1], "map") == Spread(1, 2, 3, 2)  # of 1, 3 and -1


def test_a_single_run_is_paired_with_every_seed_of_its_fold():
    random, uniform = runs(1, 3, 5), runs(2) + runs(100, fold="b")
    assert paired_difference(random, uniform, "map") == Spread(1, 2, 3, 2)
    assert paired_difference(uniform, random, "map") == Spread(-1, 2, 3, 1)


def test_a_recipe_is_set_against_the_first_and_the_one_before():
    methods = [Method("other", "z"), *(Method("uniform", name) for name in "abcd")]
    assert [a.recipe + b.recipe for a, b in recipe_contrasts(methods)] == ["ba", "ca", "cb", "da", "dc"]


def test_an_unfinished_study(tmp_path):
    trials = runs(0.1, 0.2, 0.3) + runs(0.4, budget="20%") + runs(0.2, 0.15, 0.5, recipe="tags")
    page, markdown = written(tmp_path, trials + runs(None, strategy="random"), notes=["Unfinished."])
    assert "| uniform | boxes | 20.0 ± 10.0 (n = 3) | 40.0 (n = 1) | 30.0 |" in markdown
    assert "| random | boxes | – | – | – |" in markdown
    assert "| uniform | tags minus boxes | +8.3 ± 12.6 (2 of 3 up) | – | – |" in markdown
    assert "| boxes | random minus uniform | +0.0 ± 0.0 (0 of 3 up) | – | – |" in markdown
    assert "tags minus boxes +8.3 ± 12.6 2 of 3 up" in page.text
    assert "Unfinished." in page.text
    assert len(set(page.images("image/svg+xml"))) == 4
    rows = read_csv(tmp_path / "results.csv")
    assert [row["map"] for row in rows] == ["0.1", "0.2", "0.3", "0.4", "0.2", "0.15", "0.5", ""]
    assert rows[0]["ap50_grasper"] == "0.5"


@pytest.mark.parametrize("trials", [[], [BASE], [replace(BASE, map=None, map50=None, recall=None)]])
def test_a_study_with_little_in_it_has_no_empty_parts(tmp_path, trials):
    page, _ = written(tmp_path, trials)
    assert f"{len(trials)} trial" in page.text
    assert not any(part in page.text for part in ("Differences", "Stability", "side by side", "Read this first"))
    assert {file.name for file in tmp_path.glob("[!.]*")} == {"report.html", "results.csv", "tables.md"}


def test_stability_names_its_pairing_and_distance(tmp_path):
    trials = [replace(BASE, stability=[curve(1)])]
    trials += [replace(BASE, strategy="random", seed=seed, stability=[curve(seed)]) for seed in range(3)]
    page, markdown = written(tmp_path, trials)
    assert "### Consecutive frames, distance in seconds · grasper · boxes · 10%" in markdown
    assert "| random | 0.600 ± 0.000 | 1.000 ± 1.000 | 2.000 ± 0.000 |" in markdown
    assert "grasper in clip, by boxes uniform random 10%" in page.text
    assert [float(row["k50"]) for row in read_csv(tmp_path / "stability.csv")] == [1, 0, 1, 2]
    written(tmp_path, [BASE])
    assert not (tmp_path / "stability.csv").exists()


def test_pictures_come_with_a_warning(tmp_path):
    page, _ = written(tmp_path, [BASE], comparison=Comparison(["boxes", "tags"], [("v frame 3", [b"left", b"right"])]))
    assert page.images("image/jpeg") == [b"left", b"right"]
    assert "Share it only" in page.text


def test_names_stay_text(tmp_path):
    name = "=1|<blink>\n[a](b)"
    trial = replace(BASE, strategy=name, recipe=name, fold=name, ap50={name: 1}, stability=[curve(1, name, name)])
    page, markdown = written(tmp_path, [trial], name, notes=[name], comparison=Comparison([name], [(name, [b"x"])]))
    assert "blink" not in {tag for tag, _ in page.elements}
    assert "<blink>" not in markdown
    assert r"| =1\|\<blink\> \[a\](b) |" in markdown
    for file in ("results.csv", "stability.csv"):
        (row,) = read_csv(tmp_path / file)
        assert row["recipe"] == f"'{name}"
        assert not any(cell.startswith("=") for cell in (*row, *row.values()))

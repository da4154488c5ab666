import re

import cv2
import numpy as np
import pytest
from clips import write_clip
from PIL import Image
from project.projects import BOX, coco, write

from trocar import Project
from trocar.cli.scoring import print_evaluation
from trocar.core.errors import ProjectError
from trocar.core.progress import silent
from trocar.media.fingerprint import fingerprints
from trocar.project.models import adopt_model, in_present_terms
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.runtime.card import ModelCard, SeenVideo, Training
from trocar.workflows.evaluation import leakage
from trocar.workflows.evaluation.leakage import check_split

BLACK, TITLE_CARD = 9000, 9001


def texture(seed, size):
    return cv2.resize(np.random.default_rng(seed).integers(40, 256, (9, 12, 3), np.uint8), size)


def through_a_scope(number, size):
    """Another view for each number, within the same black rim."""
    x, y = np.meshgrid(np.linspace(-1.4, 1.4, size[0]), np.linspace(-1, 1, size[1]))
    return texture(number, size) * ((x**2 + y**2 < 1) & (number != BLACK))[..., None]


def in_a_trainer(number, size):
    """One backdrop for all, on which every other number puts a small tool of its own."""
    picture, (width, height) = texture(0, size), size
    if number % 2:
        corners = np.random.default_rng(number).random((3, 2)) * (width, height)
        cv2.polylines(picture, [corners.astype(np.int32)], isClosed=False, color=(255, 255, 255), thickness=width // 48)
    return picture


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def film(project, tmp_path):
    def add_clip(name, numbers, size=(96, 64), draw=through_a_scope, **options):
        return project.add(write_clip(tmp_path / f"{name}.mp4", numbers, 1, size, draw=draw), **options).videos[0]

    return add_clip


def check(project, seen=()):
    with (store := Store(project.folder)).reading() as db:
        train, test = list(footage(db, "train")), list(footage(db, "test"))
    check_split(store, train, test, silent, [video.content_hash for video in seen])


def card_of(project, *videos):
    """What a model trained on these videos says of itself."""
    seen = [SeenVideo(name=v.name, operation=v.operation, content_hash=v.content_hash, withheld=[]) for v in videos]
    return ModelCard.model_construct(classes=project.status().classes, training=Training.model_construct(videos=seen))


def today(project, card):
    with Store(project.folder).reading() as db:
        return in_present_terms(db, card)


@pytest.mark.parametrize("draw", [through_a_scope, in_a_trainer])
@pytest.mark.parametrize("numbers", [range(20), range(12, 50)], ids=["whole", "partly"])
def test_a_renamed_and_rescaled_copy_is_refused(project, film, draw, numbers):
    film("other", range(100, 120), draw=draw)
    film("original", range(20), draw=draw)
    film("copy", numbers, (192, 108), draw, test=True)
    with pytest.raises(ProjectError, match=r"held-out copy frame \d+ looks like original frame \d+"):
        check(project)


ALTERATIONS = {
    "bars": lambda p: np.pad(p, [(3, 3), (0, 0), (0, 0)]),
    "black square": lambda p: np.pad(p, [(32, 32), (0, 0), (0, 0)]),
    "grey square": lambda p: np.pad(p, [(32, 32), (0, 0), (0, 0)], constant_values=114),
    "2% crop": lambda p: p[3:-3, 4:-4],
    "5% crop": lambda p: p[6:-6, 10:-10],
    "corner crop": lambda p: p[12:, 18:],
    "square crop": lambda p: p[:, 32:-32],
    "mirror": lambda p: p[:, ::-1],
    "upside down crop": lambda p: p[6:-6, 10:-10][::-1, ::-1],
}


@pytest.mark.parametrize("draw", [through_a_scope, in_a_trainer])
@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_a_padded_cropped_or_mirrored_copy_is_refused_and_other_surgery_is_not(project, film, draw, alteration):
    def altered(number, size):
        return cv2.resize(ALTERATIONS[alteration](draw(number, (192, 128))), size)

    film("original", range(20), (192, 128), draw)
    film("other", range(100, 120), (160, 128), altered, test=True)
    check(project)
    film("copy", range(20), (160, 128), altered, test=True)
    with pytest.raises(ProjectError, match=r"held-out copy frame (\d+) looks like original frame \1,"):
        check(project)


def test_a_copy_is_found_among_more_pictures_than_one_query_is_compared_with(project, film):
    for number in range(30):
        film(f"op{number}", range(100 * number, 100 * number + 100), (48, 32), texture)
    film("copy", range(1700, 1710), draw=lambda number, size: texture(number, size)[:, ::-1].copy(), test=True)
    with pytest.raises(ProjectError, match="looks like op17"):
        check(project)


def test_parts_of_one_operation_on_two_sides_make_the_score_optimistic(project, film, tmp_path, capsys):
    film("case1_a", range(5))
    film("case1_b", range(10, 400), test=True)
    project.import_labels(coco(tmp_path / "a.json", {f"case1_b_{n}.png": [("hook", BOX)] for n in range(0, 390, 60)}))
    result = project.evaluate(predictions=write(tmp_path / "found.json", "[]"))
    print_evaluation(result)
    assert result.to_json()["optimistic"]
    assert result.to_json()["per_class"]["hook"]["precision"] is None
    for shown in (capsys.readouterr().out, str(result.to_json()), result.report.read_text(encoding="utf-8")):
        assert "case1_b is scored and training drew on case1_a" in shown
        assert "7 blocks of time in 1 operation" in shown


def test_a_model_of_videos_that_the_project_never_had_is_said_to_be_unchecked(project, film):
    film("a", range(5), test=True)
    [caveat] = check_split(Store(project.folder), [], [], silent, ["ab" * 32]).caveats
    assert "1 video that this project does not have" in caveat


def test_a_study_checks_each_of_its_folds(project, film, tmp_path):
    film("a", range(5))
    film("b", range(5), (128, 96))
    for name, size in ("a", (96, 64)), ("b", (128, 96)):
        project.import_labels(coco(tmp_path / "a.json", {f"{name}_0.png": [("hook", BOX)]}, size=size))
    with pytest.raises(ProjectError, match="same surgery"):
        project.study(write(tmp_path / "s.toml", 'budgets.frames = [1]\nfolds = [{test = ["b"]}]'))


@pytest.mark.parametrize("numbers", [[7], [3, 7, 11]])
@pytest.mark.parametrize("held_out", ["film", "set"])
def test_darker_stills_under_other_numbers_are_refused(project, film, tmp_path, numbers, held_out):
    film("film", range(20))
    (tmp_path / "set").mkdir()
    for place, number in enumerate(numbers):
        darker = (through_a_scope(number, (160, 120)) * 0.8).astype(np.uint8)
        Image.fromarray(darker).save(tmp_path / "set" / f"{place}.jpg", quality=60)
    project.add(tmp_path / "set")
    check(project)
    project.hold_out(held_out)
    with pytest.raises(ProjectError, match="same surgery"):
        check(project)


@pytest.mark.parametrize("draw", [through_a_scope, in_a_trainer])
def test_what_operations_have_in_common_is_no_match(project, film, draw):
    common = [TITLE_CARD] * 4 + [BLACK] * 4
    film("a", [*common, *range(20)], draw=draw)
    film("b", [*common, *range(100, 120)], draw=draw, test=True)
    check(project)


def test_stills_on_whole_seconds_are_found_in_a_video_that_is_only_sampled(project, film, tmp_path, monkeypatch):
    monkeypatch.setattr(leakage, "_EVEN_FRAMES", 2)
    project.add(write_clip(tmp_path / "long.mp4", 60, 5, draw=through_a_scope))
    film("stills", [15, 40], (128, 96), test=True)
    with pytest.raises(ProjectError, match=r"stills frame (0 looks like long frame 15|1 looks like long frame 40)"):
        check(project)


@pytest.fixture
def long_film(project, tmp_path, monkeypatch):
    """Two pictures a second, each unlike the last, so that only the very same moment matches."""
    monkeypatch.setattr(leakage, "_SKIMMED_FROM_FRAMES", 500)

    def add_clip(name, numbers, size=(96, 64), **options):
        project.add(write_clip(tmp_path / f"{name}.mp4", numbers, 2, size, gop=20, draw=texture), **options)

    return add_clip


@pytest.mark.parametrize(
    "numbers", [range(7, 807), range(603, 1403), range(413, 437)], ids=["shifted", "a quarter", "twelve seconds"]
)
def test_a_trimmed_copy_of_a_long_video_is_found_though_its_keyframes_are_others(project, long_film, numbers):
    long_film("original", range(800))
    long_film("copy", numbers, (128, 96), test=True)
    with pytest.raises(ProjectError, match="looks like original") as refusal:
        check(project)
    in_copy, in_original = map(int, re.findall(r"frame (\d+)", str(refusal.value)))
    assert numbers[in_copy] == in_original


def test_long_videos_are_only_skimmed_and_a_shared_title_card_is_no_match(project, long_film, monkeypatch):
    long_film("a", [TITLE_CARD] * 9 + [*range(991)])
    long_film("b", [TITLE_CARD] * 9 + [*range(2000, 2991)], test=True)
    looked_at = []
    monkeypatch.setattr(leakage, "fingerprints", lambda all_: fingerprints(looked_at.append(1) or p for p in all_))
    check(project)
    assert 0 < len(looked_at) < 2000 / 3


@pytest.mark.parametrize("name", ["c1_mp4-{n}_jpg.rf.3fa9{n}.png", "c1_2024013109300{n}.png"])
def test_stills_with_very_large_numbers_are_compared_too(project, film, tmp_path, name):
    film("original", range(20), test=True)
    (tmp_path / "stills").mkdir()
    for n in range(1, 6):
        Image.fromarray(through_a_scope(n, (96, 64))).save(tmp_path / "stills" / name.format(n=n))
    project.add(tmp_path / "stills")
    with pytest.raises(ProjectError, match="looks like c1"):
        check(project)


def test_a_block_may_lie_in_its_own_video_but_not_in_another(project, film):
    film("a", range(40))
    film("start", range(10), (128, 96))
    project.hold_out_block("a", 30)
    check(project)
    film("end", range(30, 40), (128, 96), operation="a")
    with pytest.raises(ProjectError, match="looks like end"):
        check(project)


def test_fingerprints_are_made_when_needed_and_only_once(project, film, tmp_path):
    film("a", range(5))
    film("b", range(10, 15), test=True)
    assert not (project.folder / "cache").exists()
    check(project)
    (tmp_path / "a.mp4").unlink()
    check(project)


def test_scoring_checks_first(project, film, tmp_path):
    film("a", range(5))
    film("b", range(5), (128, 96), test=True)
    with pytest.raises(ProjectError, match="same surgery"):
        project.evaluate(predictions=write(tmp_path / "found.json", "[]"))


@pytest.mark.parametrize("steps", ["hold-out", "remove", "check remove delete"])
def test_taking_the_original_out_of_training_does_not_clear_a_model_that_saw_it(project, film, tmp_path, steps):
    seen = [film("a", range(9))]
    film("b", range(9), (128, 96), test=True)
    (tmp_path / "model").mkdir()
    with Store(project.folder).writing() as db:
        adopt_model(db, tmp_path / "model", "default", 0, ["a"])
    if "check" in steps:
        with pytest.raises(ProjectError, match="a is in training"):
            check(project, seen)
    project.videos.remove("a") if "remove" in steps else project.hold_out("a")
    if "delete" in steps:
        (tmp_path / "a.mp4").unlink()
    check(project)
    with pytest.raises(ProjectError, match="a taught this model"):
        check(project, seen)


def test_only_what_is_scored_and_what_taught_the_model_make_a_score_optimistic(project, film):
    first, second, other = (film(name, range(n, n + 5)) for name, n in (("op1_a", 0), ("op1_b", 10), ("other", 20)))
    project.hold_out("op1_a", "op1_b", "other")
    with (store := Store(project.folder)).reading() as db:
        test = list(footage(db, "test"))

    def is_optimistic(scored):
        videos = [part.video for part in test if part.video.name == scored.name]
        return check_split(store, [], test, silent, [first.content_hash], videos).optimistic

    assert (is_optimistic(second), is_optimistic(other)) == (True, False)


@pytest.mark.parametrize("steps", ["group", "group remove", "join remove group"])
def test_regrouping_does_not_make_a_surgery_unseen(project, film, steps):
    card = card_of(project, film("a", range(3)))
    second_part, other = film("b", range(10, 13)), film("c", range(20, 23))
    project.videos.group("a", "b", operation="a" if "join" in steps else "case")
    if "remove" in steps:
        project.videos.remove("a")
        project.videos.group("b", operation="renamed")
    operations = {video.name: video.operation for video in project.status().videos}
    assert not card.has_seen(operations["b"], second_part.content_hash, 0)
    assert today(project, card).has_seen(operations["b"], second_part.content_hash, 0)
    assert not today(project, card).has_seen(operations["c"], other.content_hash, 0)


def test_a_model_follows_renamed_classes(project, film, tmp_path):
    video = film("a", range(3))
    project.import_labels(coco(tmp_path / "a.json", {"a_0.png": [("hook", BOX)]}, ["hook", "bag", "pouch"]))
    card = card_of(project, video)
    project.classes.rename("hook", "cautery")
    project.classes.merge("pouch", into="bag")
    assert today(project, card).classes == ["cautery", "bag", "bag"]

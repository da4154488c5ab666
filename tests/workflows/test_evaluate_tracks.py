"""HOTA, IDF1 and MOTA equal what TrackEval's own reader makes of the MOT files that Trocar writes."""

import sys

import clips
import numpy as np
import pytest
from trainer import SIZE

from trocar.core.boxes import Boxes
from trocar.demo.scene import CLASSES, Scene
from trocar.project.labels import write_boxes
from trocar.project.people import begin_edit
from trocar.project.store import Store
from trocar.runtime.model import Model

trackeval = pytest.importorskip("trackeval")

FRAMES = 60


def truth(frame):
    return Boxes.of([[10 + frame, 10, 40 + frame, 40], [110, 50, 150, 90]], [0, 1], tracks=[4, 9])


def test_trackevals_reader_gives_the_figures_of_evaluate(trained, tmp_path, monkeypatch):
    def draw(frame, _):
        picture = Scene(5, SIZE).render(0)[0].copy()
        picture[:16, :16] = 20 + 3 * frame
        return picture

    def flawed(model, pictures, min_score=None):
        """It loses the moving tool for a few seconds, and is a little off the other."""
        frames = [int(np.clip(round((picture[4:12, 4:12].mean() - 20) / 3), 0, FRAMES)) for picture in pictures]
        found = [Boxes.of(truth(n).xyxy + np.array([[0], [n % 5]]), [0, 1], 0.9) for n in frames]
        return [boxes[int(15 < n < 45) :] for n, boxes in zip(frames, found, strict=True)]

    monkeypatch.setattr(Model, "detect", flawed)
    trained.hold_out("c", undo=True)
    [video] = trained.add(clips.write_clip(tmp_path / "clip.mp4", FRAMES, 10, SIZE, draw=draw), test=True).videos
    with Store(trained.folder).writing() as db:
        boxed = {frame: (truth(frame), np.ones(len(CLASSES), bool)) for frame in range(FRAMES)}
        write_boxes(db, begin_edit(db, "someone"), video.id, boxed)
    trained.export_labels(tmp_path / "truth", "mot")
    trained.detect("clip", out=(found := tmp_path / "trackers" / "ours" / "data" / "clip.txt"), track=True)

    folder = next((tmp_path / "truth").rglob("clip/gt")).parents[1]
    config = {"GT_FOLDER": str(folder), "TRACKERS_FOLDER": str(found.parents[2]), "SKIP_SPLIT_FOL": True}
    dataset = trackeval.datasets.MotChallenge2DBox(config | {"SEQ_INFO": {"clip": None}, "PRINT_CONFIG": False})
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "clip"), "pedestrian")
    theirs = {}
    for metric in (trackeval.metrics.HOTA, trackeval.metrics.CLEAR, trackeval.metrics.Identity):
        theirs |= metric().eval_sequence(data)
    for result in (trained.evaluate(), trained.evaluate(predictions=found)):
        ours = result.to_json()["tracking"]
        assert 0.3 < ours["hota"] < 0.9
        expected = [theirs["HOTA"].mean(), theirs["IDF1"], theirs["MOTA"], theirs["IDSW"]]
        assert [ours[key] for key in ("hota", "idf1", "mota", "id_switches")] == pytest.approx(expected, abs=1e-3)
        assert "HOTA" in result.report.read_text(encoding="utf-8")

    monkeypatch.setitem(sys.modules, "trackeval.metrics", None)
    without = trained.evaluate(predictions=found)
    assert (without.tracking, without.scores.map50) == (None, result.scores.map50)
    assert "pip install --no-deps trackeval" in without.caveats[-1]

"""Write the sample of the newest store version, with a row in every table. Once that is released, its sample stays.

PYTHONPATH=tests python -m released.make_store
"""

import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from clips import write_sequence
from project.projects import BOX, OTHER_BOX, coco, confirm, draft, draw, presence, protect, tag, voc
from released.samples import write_media

from trocar import Project
from trocar.core.boxes import Boxes
from trocar.core.tags import TagInterval
from trocar.project import history
from trocar.project.audit_decisions import write_decision
from trocar.project.guides import Example, Guide, write_guide
from trocar.project.labels import merge_classes, write_tags, write_verdict
from trocar.project.leases import replace_leases
from trocar.project.models import Score, adopt_model, record_evaluation
from trocar.project.people import Work, begin_edit
from trocar.project.queue import QueuedFrame, replace_queue, write_draft
from trocar.project.refits import RefitScore, record_refit
from trocar.project.store import MIGRATIONS, Store
from trocar.project.videos import list_videos
from trocar.workflows.annotation.editing import Edit, save_edit, undo
from trocar.workflows.annotation.library import Library


def work_of_version_1(project, store):
    """The same as in `store-1-worked.sql`, all on the video `clip`."""
    project.add("clip.y4m")
    project.add("stills", test=True)
    week = {"clip_5.png": [("grasper", BOX), ("hook", OTHER_BOX)], "clip_6.png": [("grasper", BOX)]}
    project.import_labels(coco(Path("week1.json"), week, ["grasper", "hook"]))
    project.import_labels(coco(Path("week2.json"), week | {"clip_7.png": [("hook", BOX)]}, ["grasper", "hook"]))
    project.import_labels(presence(Path("clip-tool.csv"), hook={10: 1, 15: 0, 20: 0}, hok={10: 0, 15: 1, 20: 0}))
    draw(project, "clip", 6, "grasper", OTHER_BOX)
    tag(project, "clip", range(25, 26), "hook", True)
    tag(project, "clip", range(25, 26), "hok", False)
    confirm(project, "clip", 21, "hok")
    with store.writing() as db:
        clip = list_videos(db)[0]
        write_verdict(db, begin_edit(db, "tester"), clip.id, 22, Boxes.of(BOX, 0), right=False)
        replace_queue(db, "train", [QueuedFrame("clip", 29, 1.5)])
        write_draft(db, begin_edit(db, "annotator"), clip, 12, Boxes.of([BOX, BOX, OTHER_BOX], [1, 0, 2]), "begun")
    project.classes.merge("hok", into="hook")
    project.classes.rename("hook", "L-hook")
    with store.writing() as db:
        merge_classes(db, ["hook"])
        boxes = Boxes.of([BOX, OTHER_BOX], [2, 1], [1, 0.5], [False, True], [3, -1])
        write_draft(db, begin_edit(db, "annotator"), clip, 13, boxes, "passed")
        write_draft(db, begin_edit(db, "annotator"), clip, 14, Boxes.of(), "skipped")
    protect(project, "clip", (0, 0, 9, 9), range(2), shared=True)
    protect(project, "clip", (90, 60, 96, 64))
    project.hold_out_block("clip", 8)


def work_of_version_2(project, store):
    """On the held-out stills `case`, and on a sequence that is then removed."""
    tips = {"case_000000.bmp": [("grasper", BOX, 12, 14, 2)]}
    project.import_labels(coco(Path("tips.json"), tips, ["grasper"], points={"grasper": ["tip"]}))
    project.import_labels(voc(Path("case_000075.xml"), ("hook", BOX)))

    write_sequence(Path("removed"), "gone", range(100, 104), suffix=".bmp")
    project.add("removed", test=True)
    project.import_labels(presence(Path("gone-tool.csv"), **{"out of body": {100: 0, 101: 1, 102: 0}}))
    protect(project, "gone", OTHER_BOX)
    draft(project, "gone", 100, "hook")
    project.videos.remove("gone")

    library, work = Library(store), Work("annotator", 6)
    box = {"xyxy": BOX, "label": 0, "points": {"tip": (11, 13, 1)}}
    frame = {"kind": "frame", "video": "case", "frame": 25, "remark": "Is this the tip?", "confirms": True}
    frame |= {"before": {"state": "waiting", "boxes": []}, "after": {"state": "accepted", "boxes": [box]}}
    lanes = {"kind": "intervals", "video": "case", "lanes": [{"lane": 1, "before": [], "after": [(0, 1)]}]}
    Path("model").mkdir()
    with store.writing() as db:
        for name, change in (("boxed", frame), ("undone", lanes)):
            save_edit(db, library, Edit(edit=name, classes=[1, 2, 4], change=change), work, None)
        undo(db, library, work)
        stills = list_videos(db)[1]
        write_tags(db, begin_edit(db, "tester"), stills.id, [TagInterval(2, False, range(1))], implied=True)
        write_decision(db, begin_edit(db, "tester"), stills, "75 wrong class hook (10.0, 10.0, 30.0, 30.0)")
        history.write_receipt(db, "request", '{"worth": 1}')
        replace_leases(db, "train frames", "annotator", ['[["clip", 29], false]'])
        write_guide(db, 1, Guide("The jaws, without the shaft.", Example("clip", 5, (*BOX,))))
        record_refit(db, RefitScore(1.5, 0.25))
        number = adopt_model(db, Path("model"), "default", 3, ["clip"])
        record_evaluation(db, number, Score(0.25, 0.5, 0.75, ["Few frames."], Path("reports/model-001.html")))


if __name__ == "__main__":
    sample = Path(__file__).absolute().with_name(f"store-{len(MIGRATIONS)}.sql")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_media(Path())
        for do in (work_of_version_1, work_of_version_2):
            do(Project(), Store(Path()))
        with closing(sqlite3.connect(Store(Path()).file)) as db:
            lines = [*db.iterdump(), f"PRAGMA user_version = {len(MIGRATIONS)};"]
    sample.write_text("\n".join(lines) + "\n", encoding="utf-8")

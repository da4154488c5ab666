"""How quickly Browse answers in a project with 50,000 boxed frames, under each of its filters.

    python benchmarks/browse.py [FRAMES]

The frames are those of one video with seven classes, and every filter is asked for afresh. The slowest filters are
those that match nothing, since they read every row. Pictures are not included: they load after the answer.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient
from footage import film

from trocar import Project
from trocar.core.boxes import Boxes
from trocar.project.labels import merge_classes, write_boxes
from trocar.project.people import begin_edit
from trocar.project.store import Store
from trocar.studio.app import create_app
from trocar.studio.state import State
from trocar.training.options import TrainOptions

CLASSES = 7
REPEATS = 5


def box_frames(store: Store, count: int) -> None:
    """Two boxes on each, and none of the last class."""
    rng, covered = np.random.default_rng(0), np.ones(CLASSES, np.bool_)
    frames = {n: (Boxes.of([[9, 9, 99, 99]] * 2, rng.integers(0, CLASSES - 1, 2)), covered) for n in range(count)}
    with store.writing() as db:
        merge_classes(db, [f"class {label}" for label in range(CLASSES)])
        write_boxes(db, begin_edit(db, "benchmark"), 1, frames)
        begin_edit(db, "idle")


def milliseconds(client: TestClient, query: dict[str, object]) -> dict[str, float]:
    """The slowest of a few, by the clock and in processor time."""
    walls, processors = [], []
    for _ in range(REPEATS):
        wall, processor = time.perf_counter(), time.process_time()
        client.get("/api/browse", params=query).raise_for_status()
        walls.append(time.perf_counter() - wall)
        processors.append(time.process_time() - processor)
    return {"ms": round(1000 * max(walls), 1), "cpu_ms": round(1000 * max(processors), 1)}


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 50_000
    filters = {
        "everything": {},
        "last_page": {"after": f"1:{count - 20}"},
        "common_class": {"class_id": 1},
        "class_without_boxes": {"class_id": CLASSES},
        "person_without_frames": {"person": "idle"},
        "class_and_person": {"class_id": 1, "person": "idle"},
        "skipped": {"state": "skipped"},
        "held_out_end": {"split": "test"},
    }
    with tempfile.TemporaryDirectory() as scratch:
        project, store = Project(scratch), Store(Path(scratch))
        video, _ = film(Path(scratch), minutes=count // 1500 + 1)
        project.add(video)
        project.hold_out_block(project.status().videos[0].name, 0.99 * count / 25)
        box_frames(store, count)
        app = create_app(State(store, TrainOptions(), proposals=False), "token")
        with TestClient(app, base_url="http://127.0.0.1", headers={"X-Token": "token"}) as client:
            client.post("/api/pulse", json={"annotator": "benchmark"})  # as a page has before it asks
            figures = {name: milliseconds(client, query) for name, query in filters.items()}
        print(json.dumps({"boxed_frames": count} | figures, indent=2))


if __name__ == "__main__":
    main()

"""Every feature through the command line, the Python API and the studio's server, on hours of video.

    python benchmarks/commands.py HOURS

Each hour is an operation of synthetic 854×480 video with a tag a second. It brings 5 frames to box, 2,000 more for the
large import, and 10 held-out seconds. The model takes ten steps, so only its speed means anything. The commands and the
API each get a project of their own. A command's memory reads no lower than this script's own. It needs the `dev` extra.
"""

import json
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx
from footage import CLIP_FRAMES, FPS, SIZE, film
from process import trocar
from studio import annotate

from trocar import Project
from trocar.core.boxes import Boxes
from trocar.demo.scene import CLASSES
from trocar.formats.coco import CocoPicture, write_coco
from trocar.project.labels import labels_by_id
from trocar.project.naming import picture_name
from trocar.project.store import Store

FRAMES_PER_HOUR = 3600 * FPS
BOXED_PER_HOUR, IMPORTED_PER_HOUR, HELD_OUT_SECONDS_PER_HOUR = 5, 2000, 10


class Feature(NamedTuple):
    name: str
    arguments: Sequence[object]
    call: Callable[[Project], object] | None = None


@dataclass(frozen=True)
class Archive:
    videos: Path
    held_out: Path
    labels: Path
    many_boxes: Path

    @classmethod
    def make(cls, folder: Path, hours: int) -> Archive:
        hour, truth = film(folder, 60)
        held_out, held_out_truth = film(folder, hours * HELD_OUT_SECONDS_PER_HOUR / 60, seed=1)
        archive = cls(folder / "videos", held_out, folder / "labels", folder / "many.json")
        names = [f"case{number}" for number in range(hours)]
        rows = [["Frame", *CLASSES]] + [
            [n, *(int(label in truth[n % CLIP_FRAMES].labels) for label in range(len(CLASSES)))]
            for n in range(0, FRAMES_PER_HOUR, FPS)
        ]
        archive.videos.mkdir()
        archive.labels.mkdir()
        for number, name in enumerate(names):
            with shutil.copy(hour, archive.videos / f"{name}.mp4").open("ab") as file:
                file.write(bytes(8 + number))  # padding that players ignore, for another content hash
            (archive.labels / f"{name}-tool.txt").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))

        def boxed(videos: Sequence[str], boxes: Sequence[Boxes], frames: range) -> list[CocoPicture]:
            return [CocoPicture(picture_name(v, n), SIZE, boxes[n % CLIP_FRAMES]) for v in videos for n in frames]

        few = boxed(names, truth, range(0, FRAMES_PER_HOUR, FRAMES_PER_HOUR // BOXED_PER_HOUR + 2 * FPS))
        tested = boxed([held_out.stem], held_out_truth, range(0, hours * HELD_OUT_SECONDS_PER_HOUR * FPS, 2 * FPS))
        write_coco(archive.labels / "boxes.json", CLASSES, few + tested, "")
        many = boxed(names, truth, range(1, FRAMES_PER_HOUR, FRAMES_PER_HOUR // IMPORTED_PER_HOUR))
        write_coco(archive.many_boxes, CLASSES, many, "")
        return archive


def features(data: Archive, hours: int, out: Path) -> Iterator[Feature]:
    """In an order in which each finds what it needs."""
    count, (first, second, *_) = 10 * hours, CLASSES
    select, csv, mp4 = ["select", "--frames", count], out / "found.csv", out / "found.mp4"
    yield Feature("add", ["add", data.videos], lambda p: p.add(data.videos))
    yield Feature("add --test", ["add", data.held_out, "--test"], lambda p: p.add(data.held_out, test=True))
    yield Feature("select, untagged", select, lambda p: p.select(frames=count))
    yield Feature("import", ["import", data.labels], lambda p: p.import_labels(data.labels))
    coverage = [*select, "--strategy", "coverage"]
    yield Feature("select, coverage", coverage, lambda p: p.select(frames=count, strategy="coverage"))
    yield Feature("select, first", select)  # from two hours there are boxes enough for the teacher, and its minutes
    yield Feature("select", select)
    yield Feature("export queue", ["export", "queue", out / "queue"], lambda p: p.export_queue(out / "queue"))
    yield Feature("export labels", ["export", "labels", out / "coco"], lambda p: p.export_labels(out / "coco"))
    yield Feature("train", ["train", "--steps", 10, "--pool", 10], lambda p: p.train(steps=10, pool=10))
    yield Feature("evaluate, first", ["evaluate"], lambda p: p.evaluate())
    yield Feature("evaluate", ["evaluate"], lambda p: p.evaluate())
    yield Feature("detect", ["detect", data.held_out, "--out", csv], lambda p: p.detect(data.held_out, out=csv))
    overlay = ["detect", data.held_out, "--track", "--out", mp4]
    yield Feature("detect, tracked overlay", overlay, lambda p: p.detect(data.held_out, out=mp4, track=True))
    yield Feature("export model", ["export", "model", out / "onnx"], lambda p: p.export_model(out / "onnx"))
    yield Feature("import, large", ["import", data.many_boxes], lambda p: p.import_labels(data.many_boxes))
    yield Feature("status, first", ["status"], lambda p: p.status())
    yield Feature("status", ["status"], lambda p: p.status())
    yield Feature("describe", ["describe"], lambda p: p.describe())
    yield Feature("hold-out", ["hold-out", "case0"], lambda p: p.hold_out("case0"))
    yield Feature("hold-out --undo", ["hold-out", "case0", "--undo"], lambda p: p.hold_out("case0", undo=True))
    yield Feature("group", ["group", "case0", "--operation", "a"], lambda p: p.videos.group("case0", operation="a"))
    yield Feature("relink", ["relink", data.videos], lambda p: p.videos.relink(data.videos))
    merge = ["classes", "merge", first, "--into", second]
    yield Feature("classes merge", merge, lambda p: p.classes.merge(first, into=second))
    yield Feature("imports --undo", ["imports", "--undo", 2], lambda p: p.imports.undo(2))
    yield Feature("remove", ["remove", "case0"], lambda p: p.videos.remove("case0"))


def requests(project: Project) -> Iterator[tuple[str, str, dict[str, object]]]:
    """What the studio's pages ask: a name, a route, and a body."""
    who, frame = {"annotator": "benchmark"}, {"video": "case0", "frame": 7}
    with Store(project.folder).reading() as db:
        classes = [*labels_by_id(db)]

    def edit(kind: str, **change: object) -> dict[str, object]:
        return who | {
            "seconds": 1,
            "receipt": kind,
            "edit": kind,
            "classes": classes,
            "change": change | {"kind": kind},
        }

    waiting, accepted = ({"state": state, "boxes": []} for state in ("waiting", "accepted"))
    yield "pulse", "POST pulse", who
    yield "overview, first", "GET overview", {}
    yield "overview", "GET overview", {}
    yield "next in the queue", "POST queue/take", who | {"split": "train", "count": 3}
    yield "picture", "GET still", frame
    yield "boxes", "GET frame", frame
    yield (
        "save boxes",
        "POST edits",
        edit("frame", **frame, before=waiting, after=accepted, confirms=True) | {"winner": "mine"},
    )
    yield "next clip", "POST clips/take", who
    yield "lanes", "POST lanes", {"video": "case0"}
    yield (
        "save tags",
        "POST edits",
        edit("intervals", video="case0", lanes=[{"lane": 0, "before": [], "after": [[8, 20]]}]),
    )
    yield "footage", "GET footage", {"video": "case0"}
    yield "review", "POST review", frame | {"paused": True}
    yield "crops", "POST crops/take", who | {"label": 0}
    yield "browse", "GET browse", {}


def studio_seconds(project: Project) -> Iterator[tuple[str, float]]:
    with annotate(project.folder, "--no-proposals") as url:
        home, token = url.split("?token=")
        with httpx.Client(base_url=f"{home}api/", headers={"X-Token": token}, timeout=600, trust_env=False) as client:
            for name, route, body in requests(project):
                method, path = route.split()
                answer = client.request(method, path, **{"params" if method == "GET" else "json": body})
                yield name, answer.raise_for_status().elapsed.total_seconds()


def measure(folder: Path, hours: int) -> dict[str, dict[str, float]]:
    data, typed, called = Archive.make(folder, hours), folder / "typed", Project(folder / "called")
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for name, arguments, _ in features(data, hours, folder):
        run = trocar(typed, *arguments)
        figures[name] |= {"command": run.seconds, "mb": run.megabytes}
        if name == "describe":  # when the project is at its fullest
            copy = Project(shutil.copytree(typed, folder / "served"))
            figures |= {f"studio: {asked}": {"request": round(took, 3)} for asked, took in studio_seconds(copy)}
    for name, _, call in features(data, hours, called.folder):
        if call:
            start = time.perf_counter()
            call(called)
            figures[name]["api"] = round(time.perf_counter() - start, 2)
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for feature, figure in measure(Path(scratch), int(sys.argv[1])).items():
            print(json.dumps({"feature": feature} | figure))

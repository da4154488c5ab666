"""Seconds for each command, as a whole process, on a short and on a long synthetic recording.

    python benchmarks/commands.py [MINUTES...]

Training is left to the accuracy benchmarks: the model here takes two steps, and only its speed means anything.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from footage import CLIP_FRAMES, FPS, SIZE, film

from trocar import Project
from trocar.demo.scene import CLASSES
from trocar.formats.coco import CocoPicture, write_coco
from trocar.workflows.naming import picture_name


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: int


def timed(*arguments: object) -> Run:
    """Run Python. It may keep bytecode, which an installed package has."""
    environment, start = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        line = [sys.executable, *map(str, arguments)]
        with subprocess.Popen(line, stdout=output, stderr=messages, env=environment) as process:
            _, failed, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if failed:
            sys.exit(messages.read())
        return Run(output.read(), round(seconds, 2), round(used.ru_utime + used.ru_stime, 2), used.ru_maxrss // 1024)


def trocar(project: Path, *arguments: object) -> Run:
    return timed("-m", "trocar", "-p", project, *arguments)


def measure(folder: Path, minutes: float) -> dict[str, float]:
    seconds = {}

    def run(name: str, *arguments: object) -> str:
        output, seconds[name], *_ = trocar(folder, *arguments)
        return output

    (video, truth), (held_out, held_out_truth) = film(folder, minutes), film(folder, 1, seed=1)
    truths, project = {video.stem: truth, held_out.stem: held_out_truth}, Project(folder)
    run("--help", "--help")
    run("add", "add", video)
    project.add(held_out, test=True)
    run("select frame-diff", "select", "--frames", 100, "--strategy", "frame-diff")
    queue = [(each["video"], each["frame"]) for each in json.loads(run("select", "select", "--frames", 100, "--json"))]
    queue += [(name, frame) for name, frame, _ in project.select(frames=50, test=True)]

    pictures = [CocoPicture(picture_name(name, n), SIZE, truths[name][n % CLIP_FRAMES]) for name, n in queue]
    write_coco(folder / "boxes.json", CLASSES, pictures, "")
    rows = [["Frame", *CLASSES]] + [
        [n, *(int(label in truth[n % CLIP_FRAMES].labels) for label in range(len(CLASSES)))]
        for n in range(0, round(60 * minutes * FPS), FPS)
    ]
    (tags := folder / f"{video.stem}-tool.txt").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    run("import", "import", folder / "boxes.json", tags)
    run("status", "status")
    run("select coverage", "select", "--frames", 100, "--strategy", "coverage")
    run("describe", "describe")
    run("export labels", "export", "labels", folder / "export")

    project.train(steps=2, pool=0)
    run("evaluate, first", "evaluate")
    run("evaluate, again", "evaluate")
    run("detect one minute", "detect", held_out, "--out", folder / "found.csv")
    run("detect one minute, tracked", "detect", held_out, "--track", "--out", folder / "found.csv")
    run("detect one minute, overlay", "detect", held_out, "--out", folder / "found.mp4")
    run("export model", "export", "model", folder / "deployed")
    return seconds


if __name__ == "__main__":
    for length in map(float, sys.argv[1:] or ["9", "90"]):
        with tempfile.TemporaryDirectory() as scratch:
            print(json.dumps({"minutes": length} | measure(Path(scratch), length)), flush=True)

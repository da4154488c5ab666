"""Whether default settings learn objects far smaller than a patch: five 15-pixel beans a frame, at 1080p.

    python benchmarks/small_objects.py DIR

The scene is synthetic, so this checks the handling of small boxes and is no claim about surgery.
Run again with the same DIR, it carries on where it stopped.
"""

import argparse
import json
import time
from pathlib import Path

from held_out_operations import keep_to_the_cpu_schedule

from trocar import Project
from trocar.cli.terminal import progress
from trocar.core.arrays import Size
from trocar.demo.annotator import Annotator
from trocar.demo.scene import Scene

TRAINING, HELD_OUT = ("train-1", "train-2", "train-3"), ("test-1", "test-2")
SECONDS, BOXED_FRAMES, SCORED_FRAMES = 8, 50, 100


def main(folder: Path) -> None:
    names = (*TRAINING, *HELD_OUT)
    scenes = {name: Scene(10 + n, Size(1920, 1080), beans=5, bean_pixels=15) for n, name in enumerate(names)}
    annotator, project = Annotator(scenes, folder), Project(folder, progress)
    if not project.status().test.boxed_frames:
        for name in names:
            project.add(annotator.film(name, SECONDS, progress), test=name in HELD_OUT)
        project.import_labels(*(annotator.tag(name, step=1) for name in TRAINING))
        queue = project.select(frames=BOXED_FRAMES) + project.select(frames=SCORED_FRAMES, test=True)
        project.import_labels(annotator.box(queue))

    start = time.perf_counter()
    project.train()
    seconds = round(time.perf_counter() - start)
    scores, architecture = project.evaluate().scores, project.model().card.architecture
    ap50 = {name: round(100 * (each.ap50 or 0), 1) for name, each in scores.per_class.items()}
    print(json.dumps({"ap50": ap50, "size": architecture.long_side, "stride": architecture.stride, "seconds": seconds}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--cpu-schedule", action="store_true", help=keep_to_the_cpu_schedule.__doc__)
    options = parser.parse_args()
    if options.cpu_schedule:
        keep_to_the_cpu_schedule()
    main(options.folder)

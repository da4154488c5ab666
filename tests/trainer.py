"""Small projects on the generated scene, and training settings that take seconds."""

from PIL import Image

import trocar
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.demo.scene import CLASSES, Scene
from trocar.formats.coco import CocoPicture, write_coco

SIZE = Size(160, 96)
QUICK = {"size": 64, "steps": 4}


def film(folder, name, seed, frames=range(0, 200, 25)):
    """Write stills such as `name/name_000025.png`, and return their truth by file name."""
    scene, truth = Scene(seed, SIZE), {}
    (folder / name).mkdir(parents=True, exist_ok=True)
    for frame in frames:
        picture, truth[f"{name}_{frame:06d}.png"] = scene.render(frame / 25)
        Image.fromarray(picture).save(folder / name / f"{name}_{frame:06d}.png")
    return truth


def box(project, truth, classes=CLASSES):
    path = project.folder / "boxes.json"
    write_coco(path, classes, [CocoPicture(name, SIZE, boxes) for name, boxes in truth.items()], "")
    project.import_labels(path)


def tag(project, name, truth):
    rows = [
        [int(file[-10:-4]), *(int(label in boxes.objects.labels) for label in range(len(CLASSES)))]
        for file, boxes in truth.items()
    ]
    path = project.folder / f"{name}-tool.txt"
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [["Frame", *CLASSES], *rows]))
    project.import_labels(path)


def every_other(truth):
    return dict(list(truth.items())[::2])


def labelled_project(folder, held_out_seed=2):
    """Operation `a` is half boxed and tagged, `b` is unlabelled, and `c` is held out and boxed."""
    project = trocar.Project(folder / "project")
    a, _, c = film(folder, "a", 0), film(folder, "b", 1), film(folder, "c", held_out_seed)
    project.add(folder / "a", folder / "b")
    project.add(folder / "c", test=True)
    box(project, every_other(a) | c)
    tag(project, "a", a)
    tag(project, "c", c)
    return project


def emptied(truth):
    return dict.fromkeys(truth, Boxes.of())

from trocar import Project
from trocar.core.arrays import Size
from trocar.core.progress import silent
from trocar.demo.annotator import Annotator
from trocar.demo.scene import Scene
from trocar.project.point_names import read_schema
from trocar.project.store import Store


def test_a_second_demo_can_film_and_label_over_the_first(tmp_path):
    project = Project(tmp_path)
    for _ in range(2):
        annotator = Annotator({"a": Scene(0, Size(96, 64))}, tmp_path)
        project.add(annotator.film("a", 1, silent))
        project.import_labels(annotator.tag("a", step=5), annotator.box(project.select(frames=2, strategy="uniform")))
    assert project.status().train.boxed_frames == 4
    with Store(tmp_path).reading() as db:
        assert read_schema(db).names == ("tip",)

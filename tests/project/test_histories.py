"""Random histories of a project, compared after every step with a simple model of what it should hold."""

from copy import deepcopy
from itertools import count
from random import Random

import numpy as np
from clips import write_clip
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from project.expected import Expected, Labelling
from project.projects import coco, contents, draft, draw, presence, protect, tag, voc

from trocar import Project
from trocar.core.keypoints import VISIBLE
from trocar.core.tags import UNKNOWN
from trocar.project.labels import VideoLabels, class_names
from trocar.project.masks import read_masks
from trocar.project.people import begin_edit
from trocar.project.queue import read_draft
from trocar.project.splits import set_excluded, stretches
from trocar.project.store import Store
from trocar.project.videos import find_videos, list_videos

VIDEOS, FRAMES, NAMES = ("u", "v"), range(3), ("a", "b", "c")
BOXES = [(10, 10, 30, 30), (40, 20, 70, 50), (0, 0, 9, 9)]

picks = st.integers(0, 59)
frames = st.sampled_from(FRAMES)
boxes = st.sets(st.sampled_from(BOXES), max_size=2).map(sorted)
tips = st.none() | st.integers(1, 3)
names = st.lists(st.sampled_from(NAMES), min_size=1, max_size=2, unique=True)


def picked(among, pick):
    return sorted(among)[pick % len(among)]


class History(RuleBasedStateMachine):
    def __init__(self, clips, folder):
        super().__init__()
        self.clips, self.folder, self.fresh = clips, folder, count()
        self.project, self.expected, self.snapshots = Project(folder / "project"), Expected(set(VIDEOS)), {}
        self.project.add(*clips.values())

    def video(self, pick):
        return picked(self.expected.present, pick)

    def imported(self, path, event, **options):
        event.number = self.project.import_labels(path, overwrite=event.overwrites, **options).number
        if event.number:  # else it repeats another, and changes nothing
            self.expected.events.append(event)
        else:
            before, self.expected.events = self.expected.play(), [*self.expected.events, event]
            event.number = -1
            assert self.values(self.expected.play()) == self.values(before)
            self.expected.events.pop()

    def destroying(self, command):
        """Run a command that takes a snapshot first."""
        before = deepcopy(self.expected)
        command()
        self.snapshots[self.project.snapshots.history()[-1].number] = before

    @initialize(seed=st.integers())
    def start_with_imports_and_edits_that_overlap(self, seed):
        rng = Random(seed)
        for name in (*NAMES, *rng.choices(NAMES, k=2)):
            drawn = {frame: [[rng.choice(BOXES)]] for frame in rng.sample(FRAMES, 2)}
            self.import_boxes(0, [name], drawn, overwrite=rng.random() < 0.25, tip=rng.choice([None, 1, 2, 3]))
            kind = rng.choice(["box", "box", "tag", "draft"])
            self.edit(
                0,
                rng.randrange(3),
                rng.choice(FRAMES),
                rng.sample(BOXES, rng.randrange(2)),
                kind,
                rng.choice([None, 4]),
            )

    @rule(
        pick=picks,
        names=names,
        drawn=st.dictionaries(frames, st.tuples(boxes, boxes), min_size=1),
        overwrite=st.booleans(),
        tip=tips,
    )
    def import_boxes(self, pick, names, drawn, overwrite, tip):
        video, by_class = self.video(pick), {self.expected.class_called(name): name for name in names}
        stated = {(video, frame, class_): drawn[frame][n] for frame in drawn for n, class_ in enumerate(by_class)}
        pictures = {
            f"{video}_{frame}.png": [
                (name, box, *((tip, 1, VISIBLE) if tip else ()))
                for class_, name in by_class.items()
                for box in stated[video, frame, class_]
            ]
            for frame in drawn
        }
        points = {name: ["tip"] for name in names if tip}
        file = coco(self.folder / "boxes.json", pictures, list(by_class.values()), points=points)
        self.imported(file, Labelling(0, set(by_class), boxes=stated, overwrites=overwrite, tip=tip))

    @rule(pick=picks, frame=frames, name=st.sampled_from(NAMES), box=st.sampled_from(BOXES))
    def import_boxes_that_list_no_classes(self, pick, frame, name, box):
        video, class_ = self.video(pick), self.expected.class_called(name)
        event = Labelling(0, {class_}, boxes={(video, frame, class_): [box]}, assumes_the_rest_absent=True)
        self.imported(voc(self.folder / f"{video}_{frame}.xml", (name, box)), event)

    @rule(
        pick=picks,
        name=st.sampled_from([*NAMES, "out of body"]),
        tags=st.tuples(*[st.booleans()] * len(FRAMES)),
        overwrite=st.booleans(),
    )
    def import_tags(self, pick, name, tags, overwrite):
        video, event = self.video(pick), Labelling(0, set(), overwrites=overwrite)
        if name in NAMES:
            event.classes = {class_ := self.expected.class_called(name)}
            event.tags = {(video, frame, class_): present for frame, present in enumerate(tags)}
        else:
            event.outside = {(video, frame): True for frame in FRAMES if tags[frame]}
        self.imported(presence(self.folder / f"{video}-tool.csv", **{name: dict(enumerate(map(int, tags)))}), event)

    @precondition(lambda self: any(event.number for event in self.expected.labellings()))
    @rule(pick=picks)
    def undo(self, pick):
        number = picked([event.number for event in self.expected.labellings() if event.number], pick)
        self.destroying(lambda: self.project.imports.undo(number))
        self.expected.undo(number)

    @precondition(lambda self: self.expected.names)
    @rule(
        pick=picks, class_pick=picks, frame=frames, drawn=boxes, kind=st.sampled_from(["box", "tag", "draft"]), tip=tips
    )
    def edit(self, pick, class_pick, frame, drawn, kind, tip):
        video, class_ = self.video(pick), picked(self.expected.names, class_pick)
        name, event = self.expected.names[class_], Labelling(None, {class_})
        if kind == "box":
            event.tip = tip if class_ in self.expected.play().with_tips else None
            keypoints = np.full((len(drawn), 1, 3), (tip, 1, VISIBLE)) if event.tip else None
            draw(self.project, video, frame, name, *drawn, keypoints=keypoints)
            event.boxes[video, frame, class_] = drawn
        elif kind == "tag":
            tag(self.project, video, range(frame, frame + 1), name, bool(drawn))
            event.tags[video, frame, class_] = bool(drawn)
        else:
            draft(self.project, video, frame, name)
            event.drafts[video, frame] = class_
        self.expected.events.append(event)

    @precondition(lambda self: self.expected.names)
    @rule(pick=picks)
    def rename(self, pick):
        class_, name = picked(self.expected.names, pick), f"renamed{next(self.fresh)}"
        self.project.classes.rename(self.expected.names[class_], name)
        self.expected.names[class_] = name

    @precondition(lambda self: len(self.expected.names) > 1)
    @rule(pick=picks, other=picks)
    def merge(self, pick, other):
        names = self.expected.names
        gone = picked(names, pick)
        kept = picked(names.keys() - {gone}, other)
        self.destroying(lambda: self.project.classes.merge(names[gone], into=names[kept]))
        self.expected.merge(gone, kept)

    @rule(pick=picks, undo=st.booleans())
    def hold_out(self, pick, undo):
        self.project.hold_out(video := self.video(pick), undo=undo)
        (self.expected.held_out.discard if undo else self.expected.held_out.add)(video)

    @rule(pick=picks, start=frames, length=st.integers(1, 2), outside=st.booleans())
    def exclude(self, pick, start, length, outside):
        video, span = self.video(pick), range(start, start + length)
        with Store(self.project.folder).writing() as db:
            set_excluded(db, *find_videos(list_videos(db), video), span, outside, begin_edit(db, "tester"))
        self.expected.events.append(Labelling(None, set(), outside={(video, frame): outside for frame in span}))

    @rule(pick=picks, mask=st.sampled_from(BOXES), shared=st.booleans())
    def mask(self, pick, mask, shared):
        protect(self.project, video := self.video(pick), mask, shared=shared)
        self.expected.masks.add((None if shared else video, mask))

    @rule(pick=picks)
    def remove_or_add_again(self, pick):
        if missing := set(VIDEOS) - self.expected.present:
            self.project.add(self.clips[video := missing.pop()])
            self.expected.present.add(video)
        else:
            self.destroying(lambda: self.project.videos.remove(self.video(pick)))
            self.expected.remove(self.video(pick))

    @precondition(lambda self: self.snapshots)
    @rule(pick=picks)
    def restore(self, pick):
        number = picked({each.number for each in self.project.snapshots.history()} & self.snapshots.keys(), pick)
        self.destroying(lambda: self.project.snapshots.restore(number))
        self.expected = self.expected.restored(deepcopy(self.snapshots[number]))

    def values(self, labels):
        """Boxes, tags, drafts and tips, with classes by name."""
        names = self.expected.names
        boxes, tags = (
            {(video, frame, names[class_]): value for (video, frame, class_), (value, _) in held.items()}
            for held in (labels.boxes, labels.tags)
        )
        return (
            {key: sorted(each) for key, each in boxes.items()},
            tags,
            {key: names[class_] for key, class_ in labels.drafts.items()},
            {
                (*key[:2], names[key[2]], box): tip
                for key, (held, _) in labels.boxes.items()
                for box in held
                if (tip := labels.tip(key, box))
            },
        )

    @invariant()
    def the_labels_are_as_expected(self):
        boxes, tags, drafts, tips = {}, {}, {}, {}
        with Store(self.project.folder).reading() as db:
            names = class_names(db)
            for video in list_videos(db):
                labels = VideoLabels.read(db, video.id)
                for frame, row in zip(FRAMES, labels.tags(np.array(FRAMES)), strict=True):
                    tags |= {(video.name, frame, names[n]): row[n] for n in np.flatnonzero(row != UNKNOWN)}
                    if begun := read_draft(db, video, frame):
                        drafts[video.name, frame] = names[begun.boxes.labels.item()]
                for frame, found in labels.boxes.items():
                    for row, _ in np.argwhere(found.keypoints[..., 2]):
                        key = video.name, frame, names[found.labels[row]], tuple(found.xyxy[row].tolist())
                        tips[key] = found.keypoints[row, 0, 0]
                    for n in np.flatnonzero(labels.covered[frame]):
                        boxes[video.name, frame, names[n]] = sorted(map(tuple, found.xyxy[found.labels == n].tolist()))
        assert names == list(self.expected.names.values())
        assert (boxes, tags, drafts, tips) == self.values(self.expected.play())

    @invariant()
    def the_split_masks_and_stretches_are_as_expected(self):
        expected = self.expected
        with Store(self.project.folder).reading() as db:
            assert {video.name for video in list_videos(db)} == expected.present
            for video in list_videos(db):
                assert (video.split == "test") == (video.name in expected.held_out)
                masks = {mask for owner, mask in expected.masks if owner in (None, video.name)}
                assert {mask.rectangle for mask in read_masks(db, video)} == masks
                outside = {frame for span in stretches(db, video, "excluded") for frame in span}
                assert outside == expected.outside(video.name)

    def teardown(self):
        contents(self.project)


def test_any_history_leaves_what_the_model_says(tmp_path):
    clips = {name: write_clip(tmp_path / f"{name}.mp4", range(10 * n, 10 * n + 4)) for n, name in enumerate(VIDEOS)}
    folders = (tmp_path / str(run) for run in count())
    seeded = settings(
        max_examples=15,
        stateful_step_count=40,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: History(clips, next(folders)), settings=seeded)

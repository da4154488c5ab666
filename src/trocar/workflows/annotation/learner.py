"""The process behind the proposals: it refits the teacher's head, and predicts in order of urgency."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np
import torch

from trocar.core.arrays import Floats, Size
from trocar.core.boxes import Boxes
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.detector import SCORING_FLOOR
from trocar.core.errors import LeakageError, MediaError
from trocar.core.frames import FrameId, FrameLabels
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.progress import Progress, silent
from trocar.core.tags import ABSENT
from trocar.metrics.scores import score
from trocar.models.device import Device
from trocar.models.teacher import Teacher
from trocar.project.cache import CachedArray, hold
from trocar.project.effort import Effort
from trocar.project.frames import LabelledFrame, decode, labelled_frames
from trocar.project.labels import class_names, labels_by_id
from trocar.project.point_names import read_schema
from trocar.project.refits import RefitScore
from trocar.project.splits import Footage
from trocar.project.store import CACHE_FOLDER, Store
from trocar.runtime.proposals import Proposals
from trocar.sampling.uncertainty import margin_uncertainty
from trocar.training.config import QUICK
from trocar.training.features import feature_samples
from trocar.training.input_config import InputConfig
from trocar.training.options import TrainOptions
from trocar.training.pool import placed_keypoints
from trocar.training.pseudo_labels.labeller import PseudoLabeller
from trocar.training.run import seeded_run
from trocar.training.samples import Sample
from trocar.training.teacher import fit_teacher
from trocar.workflows.annotation.child import Channel
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.messages import LearnerRequest, Prediction, Refitted, Unscored
from trocar.workflows.annotation.refit_subset import boxed_sample, judged_frames, pool_sample
from trocar.workflows.evaluation.leakage import check_split, prepare_check

_PREDICTIONS_PER_REFIT = 4  # at least, or a quick annotator would cause nothing but refits
_WARM_STEPS = 60
_COLD_STEPS = (60, 400)
_COLD_STEPS_PER_FRAME = 4


def serve(store: Store, settings: TrainOptions, channel: Channel) -> None:
    """Work through the tasks, and start again from the most urgent whenever the request changes."""
    torch.set_num_threads(max(1, torch.get_num_threads() - 1))  # a core stays free for pictures and saves
    torch.manual_seed(settings.seed)
    learner, refit = Learner(Library(store), settings), None
    while True:
        request: LearnerRequest = channel.inbox.get()
        if not channel.inbox.empty():
            continue
        owed = 0
        if request.refit != refit:
            refit, owed = request.refit, _PREDICTIONS_PER_REFIT
            channel.send(learner.refit(channel.progress))
        for done, news in enumerate(learner.tasks(request)):
            if news:
                channel.send(news)
            if done >= owed and not channel.inbox.empty():
                break


class Learner:
    def __init__(self, library: Library, settings: TrainOptions) -> None:
        self._library, self._settings, self._device = library, settings, Device.best()
        self._features = hold(library.store.folder / CACHE_FOLDER)  # every refit needs them again
        self._basis: object = None
        self._fits = 0

    def refit(self, progress: Progress) -> Refitted:
        """Carry on from the last head, unless that has seen frames or pictures which training may no longer use."""
        with self._library.store.surveying() as db:
            self._classes, class_ids = class_names(db), tuple(labels_by_id(db))
            self._point_names = read_schema(db).names
            self._train, self._test = self._library.footage(db, "train"), self._library.footage(db, "test")
        boxed, self._pool = boxed_sample(self._train), pool_sample(self._train)
        self._predicted: set[FrameId] = set()
        self._scored = False
        sizes = self._input_config(boxed)
        keypoints = placed_keypoints(self._train) if self._train else NO_KEYPOINTS
        pictures = [(part.pictures_key, len(part.frames)) for part in self._train]
        basis = (class_ids, self._point_names, keypoints, sizes.boxes, pictures)
        if basis != self._basis:
            self._basis, self._fits, self._teacher = basis, 0, self._new_teacher(sizes, keypoints)
        if not any(len(each.known.boxes.objects) for each in boxed):
            return Refitted(0, class_ids)

        self._labeller = PseudoLabeller.for_frames((each.known for each in boxed), len(self._classes))
        tagged = self._cached_samples([each for each in self._pool if each.known.is_tagged])
        steps = _WARM_STEPS if self._fits else int(np.clip(_COLD_STEPS_PER_FRAME * len(boxed), *_COLD_STEPS))
        samples = self._samples(boxed, progress)
        if not any(len(sample.known.boxes.objects) for sample in samples):
            raise MediaError("None of the frames with boxes can be read. Restore their files.")
        if self._fits:  # verdicts teach through the last head's labels, which they correct
            judged = self._cached_samples(judged_frames(self._train))
            drawn = np.random.default_rng(self._fits).permutation(len(judged))[: len(samples)]
            samples += [
                replace(judged[n], known=self._labeller.label(self._propose(judged[n]), judged[n].known)) for n in drawn
            ]
        with seeded_run(self._settings.seed + self._fits, progress, self._library.store.folder) as run:
            fit_teacher(
                self._teacher, samples, [], tagged, QUICK.with_teacher(steps=self._settings.steps or steps), run
            )
        self._fits += 1
        return Refitted(self._fits, class_ids, self._point_names)

    def tasks(self, request: LearnerRequest) -> Iterator[Prediction | RefitScore | Unscored | None]:
        """Short pieces of work that are not done yet. Before the first fit, that is features alone."""
        for frames in request.watched if self._fits else ():
            with suppress(MediaError):  # the page is told when it asks for the picture
                for each, picture in decode(self._unpredicted(frames)):  # too many to keep the features of
                    features = self._teacher.stored_features(self._teacher.pixels([picture]), self._device)
                    [proposals] = self._teacher.propose_from_features(features, Size.of(picture), self._device)
                    yield self._predict(each, proposals, watched=True)
        yield from self._predict_cached(self._unpredicted(request.upcoming))
        if self._fits:
            yield from self._score()
            yield from self._predict_cached([each for each in self._pool if each.key not in self._predicted])

    def _input_config(self, boxed: Sequence[LabelledFrame]) -> InputConfig:
        """As training would choose, so that the two share their cached features."""
        frames = [(each.known.boxes, each.video.size) for each in boxed] or [(Boxes.of(), Size(1, 1))]
        return InputConfig.for_boxes(frames, max(1, len(self._classes)), self._settings.size)

    def _new_teacher(self, sizes: InputConfig, keypoints: KeypointSchema) -> Teacher:
        classes = max(1, len(self._classes))
        teacher = Teacher(QUICK.teacher.backbone, classes, sizes.teacher_size, sizes.boxes, True, keypoints)
        return self._device.place(teacher).eval()

    def _cached_samples(self, wanted: Sequence[LabelledFrame]) -> list[Sample[Floats]]:
        """A refit must not wait for the features of unboxed frames. They join once idle time has paid for them."""
        folder, kind = self._library.store.folder, self._teacher.features_key
        return self._samples(
            [one for one in wanted if CachedArray.at(folder, kind, one.pictures_key, one.frame).exists()]
        )

    def _unpredicted(self, keys: Sequence[FrameId]) -> list[LabelledFrame]:
        """Those that are training frames, in the order given."""
        parts: dict[str, Footage] = {part.video.name: part for part in self._train}
        found = [
            each
            for video, group in groupby(sorted(set(keys) - self._predicted), lambda key: key.video)
            if video in parts
            for each in labelled_frames(parts[video], [key.frame for key in group])
        ]
        return sorted(found, key=lambda each: keys.index(each.key))

    def _predict_cached(self, wanted: Sequence[LabelledFrame]) -> Iterator[Prediction | None]:
        for each in wanted:
            for sample in self._samples([each]):
                yield self._predict(each, self._propose(sample), watched=False) if self._fits else None

    def _predict(self, each: LabelledFrame, proposals: Proposals, watched: bool) -> Prediction:
        self._predicted.add(each.key)
        found = proposals.detections(self._labeller.config.doubtful)
        boxes = self._labeller.label(proposals, self._for_teacher(each.known)).boxes
        # What is too doubtful to train on is still worth showing: to delete a box is quicker than to draw one.
        boxes = boxes[~boxes.ignore | ((boxes.scores >= DEFAULT_THRESHOLD) & (each.known.tags[boxes.labels] != ABSENT))]
        proposed = replace(boxes, ignore=np.zeros_like(boxes.ignore))
        names = self._teacher.keypoints.names, self._point_names
        found, proposed = found.keypoints_renamed(*names), proposed.keypoints_renamed(*names)
        return Prediction(each.key, found, proposed, float(margin_uncertainty(found.scores).max(initial=0)), watched)

    def _score(self) -> Iterator[RefitScore | Unscored | None]:
        if self._scored:
            return
        frames, boxed = [], boxed_sample(self._test)
        try:
            for part in (*self._test, *self._train) if boxed else ():
                prepare_check(self._library.store, part)
                yield None
            check_split(self._library.store, self._train, self._test if boxed else [], silent)
        except (LeakageError, MediaError) as error:
            self._scored = True
            yield Unscored(str(error))
            return
        for each in boxed:
            for sample in self._samples([each]):
                frames.append(each.scored(self._propose(sample).detections(SCORING_FLOOR)))
                yield None
        self._scored = True
        if frames and (map50 := score(frames, self._classes, DEFAULT_THRESHOLD, resamples=0).map50) is not None:
            yield RefitScore(Effort.of(self._train).minutes, map50)

    def _samples(self, wanted: Sequence[LabelledFrame], progress: Progress = silent) -> list[Sample[Floats]]:
        """None if a file cannot be read: one unplugged disk must not end the proposals for all other videos."""
        folder, samples = self._library.store.folder, []
        for _, group in groupby(wanted, lambda each: each.video):
            with suppress(MediaError):
                samples += [*feature_samples(folder, self._teacher, list(group), progress).values()]
        return [replace(sample, known=self._for_teacher(sample.known)) for sample in samples]

    def _for_teacher(self, known: FrameLabels) -> FrameLabels:
        """It has columns only for the points that some box has."""
        return replace(known, boxes=known.boxes.keypoints_renamed(self._point_names, self._teacher.keypoints.names))

    def _propose(self, sample: Sample[Floats]) -> Proposals:
        return self._teacher.propose_from_features(sample.load()[None], sample.size, self._device)[0]

"""Online tracking, for live input: it never looks ahead. Recordings have `offline_tracking`."""

from dataclasses import dataclass
from itertools import count

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.runtime.association import FLOOR, MEMORY, Candidate, Linker, Tracklet

_FADED = 0.5
"""The share of the threshold under which a track's mean score hides it."""
_TRUST = 1.0
"""For how many seconds weak boxes alone keep a track on show. Glare can score half the threshold for long."""
_LONGEST_GUESS = 0.1
"""How many of its own lengths an object is carried on beyond a dropped frame. A fast one has probably left."""
_SWING = 0.1
"""For how many seconds the detector must insist on another class before the object gets it, and a new number."""
_LEAD = 0.02
"""And by how much, in score × seconds, so that a near tie changes nothing."""


@dataclass
class _Identity:
    """What a tracklet is shown as."""

    label: int
    last_sure: float
    """When a box of its class last reached the threshold."""
    last_agreed: float
    """When the detector last did not insist on another class."""
    lead: float = 0
    """By how much other classes have won since."""
    number: int = NO_TRACK
    """Given when it is first shown."""


class Tracker:
    """Turns one video's detections into steady boxes, each with a track's number and that track's one class.

        tracker = Tracker(model.threshold)
        for time, picture in video:
            boxes = tracker.update(model(picture, tracker.floor), time)

    A box that scores `threshold` starts a track, and weaker ones carry it on. The rest are seconds: a track is shown
    once it has lasted `confirm`, stays on show for `bridge` without a box, and keeps its number for `memory`.
    """

    def __init__(
        self,
        threshold: float = DEFAULT_THRESHOLD,
        *,
        confirm: float = 0.06,
        bridge: float = 0.3,
        memory: float = MEMORY,
    ) -> None:
        self.threshold, self.confirm, self.bridge, self.memory = threshold, confirm, bridge, memory
        self._numbers = count(1)
        self.reset()

    @property
    def floor(self) -> float:
        """The least score that it has a use for. Ask the detector for boxes down to this."""
        return FLOOR * self.threshold

    def reset(self) -> None:
        """Begin another video. No number is used twice."""
        self._linker = Linker(self.threshold, self.memory)
        self._identities: dict[Tracklet, _Identity] = {}

    def update(self, boxes: Boxes, time: float) -> Boxes:
        """The boxes to show at `time`, best first. They may overhang the picture."""
        linker, step = self._linker, time - self._linker.time
        sparse = step > 2 * self.confirm
        for tracklet, seen in linker.update(boxes, time).items():
            self._identify(tracklet, seen, time, min(step, self.memory))
        linker.tracklets = [
            each for each in linker.tracklets if self._is_confirmed(each) or time - each.last_seen <= self.confirm
        ]
        self._identities = {each: self._identities[each] for each in linker.tracklets}
        shown = [(each, identity) for each, identity in self._identities.items() if self._is_shown(each, time, sparse)]
        shown.sort(key=lambda pair: -pair[0].scores.max())
        for _, identity in shown:
            if identity.number == NO_TRACK:
                identity.number = next(self._numbers)
        return Boxes.of(
            [tracklet.box(time) for tracklet, _ in shown],
            [identity.label for _, identity in shown],
            [tracklet.scores.max() for tracklet, _ in shown],
            tracks=[identity.number for _, identity in shown],
            keypoints=[linker.keypoints_of(identity.label, each.keypoints(time)[None])[0] for each, identity in shown]
            or None,
        )

    def _identify(self, tracklet: Tracklet, seen: Candidate, time: float, step: float) -> None:
        best = int(seen.scores.argmax())
        identity = self._identities.setdefault(tracklet, _Identity(best, time, time))
        identity.lead += step * float(seen.scores[best] - seen.scores[identity.label])
        if best == identity.label or seen.scores[best] < self.threshold:
            identity.last_agreed, identity.lead = time, 0
        elif identity.number == NO_TRACK or (time - identity.last_agreed > _SWING and identity.lead > _LEAD):
            identity = self._identities[tracklet] = _Identity(best, time, time)
        if seen.scores[identity.label] >= self.threshold:
            identity.last_sure = time

    def _is_confirmed(self, tracklet: Tracklet) -> bool:
        return tracklet.last_seen - tracklet.first_seen >= self.confirm

    def _is_shown(self, tracklet: Tracklet, time: float, sparse: bool) -> bool:
        """Where frames are far apart, waiting for the next would hide a new object for long, or for good."""
        identity, unseen = self._identities[tracklet], time - tracklet.last_seen
        if not self._is_confirmed(tracklet):
            return (sparse or identity.number != NO_TRACK) and not unseen
        trusted = time - identity.last_sure <= max(_TRUST, self.bridge)
        bridged = unseen <= self.bridge and (unseen - self.confirm) * tracklet.pace <= _LONGEST_GUESS
        return bridged and trusted and bool(tracklet.scores.max() >= _FADED * self.threshold)

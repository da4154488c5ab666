"""A simple model of a project: a list of events, played from the start on plain dictionaries."""

from dataclasses import dataclass, field


@dataclass
class Labelling:
    """An import or, without a number, a person's edit. Boxes and tags are keyed by video, frame and class."""

    number: int | None
    classes: set[int]
    boxes: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    drafts: dict = field(default_factory=dict)
    """By video and frame, the class of the drafted box."""
    outside: dict = field(default_factory=dict)
    """By video and frame, whether it is out of body."""
    overwrites: bool = False
    assumes_the_rest_absent: bool = False
    tip: int | None = None
    """Where each of its boxes has its one keypoint."""


@dataclass
class Merge:
    gone: int
    kept: int


@dataclass
class Expected:
    present: set[str]
    held_out: set[str] = field(default_factory=set)
    masks: set = field(default_factory=set)
    """Pairs of a video, or None for all, and a rectangle."""
    events: list = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)
    """Of the present classes."""
    meanings: dict[str, int] = field(default_factory=dict)
    """The present class of every name that one has had."""
    made: int = 0

    def class_called(self, name):
        if name not in self.meanings:
            self.made += 1
            self.meanings[name], self.names[self.made] = self.made, name
        return self.meanings[name]

    def merge(self, gone, kept):
        self.events.append(Merge(gone, kept))
        self.meanings = {name: kept if meant == gone else meant for name, meant in self.meanings.items()}
        del self.names[gone]

    def remove(self, video):
        self.present.remove(video)
        for event in self.labellings():
            for labels in (event.boxes, event.tags, event.drafts):
                for key in [key for key in labels if key[0] == video]:
                    del labels[key]
            if event.number is None and not (event.boxes or event.tags or event.drafts):
                event.classes = set()

    def undo(self, number):
        self.events = [event for event in self.events if isinstance(event, Merge) or event.number != number]
        needed = self.play().classes
        self.names = {class_: name for class_, name in self.names.items() if class_ in needed}
        self.meanings = {name: class_ for name, class_ in self.meanings.items() if class_ in needed}

    def restored(self, earlier):
        """Whatever is hidden now stays hidden."""
        videos = {video for event in self.labellings() for video, _ in event.outside}
        lacking = {(video, frame): True for video in videos for frame in self.outside(video) - earlier.outside(video)}
        earlier.events.append(Labelling(None, set(), outside=lacking))
        earlier.masks |= self.masks
        return earlier

    def labellings(self):
        return [event for event in self.events if isinstance(event, Labelling)]

    def play(self):
        labels = Labels()
        for event in self.events:
            labels.merge(event) if isinstance(event, Merge) else labels.apply(event)
        for key in labels.assumed:
            may_be_there = labels.tags.get(key, (key[::2] in labels.ever_tagged,))[0]
            if key not in labels.boxes and not may_be_there:
                labels.boxes[key] = (frozenset(), False)
        return labels

    def outside(self, video):
        by_imports_then_people = sorted(self.labellings(), key=lambda event: event.number is None)
        marks = {key: mark for event in by_imports_then_people for key, mark in event.outside.items()}
        return {frame for (its_video, frame), mark in marks.items() if mark and its_video == video}


@dataclass
class Labels:
    """Boxes and tags are each paired with whether they are a person's."""

    classes: set = field(default_factory=set)
    boxes: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    drafts: dict = field(default_factory=dict)
    assumed: set = field(default_factory=set)
    ever_tagged: set = field(default_factory=set)
    """Pairs of a video and a class that some tag has found in it."""
    log: list = field(default_factory=list)
    """The key, boxes and event of all that was said of boxes, whether it holds or not."""
    sources: dict = field(default_factory=dict)
    """By key and box, the place in the log of the one that holds."""
    with_tips: set = field(default_factory=set)
    """The classes whose point some import names."""

    def tip(self, key, box):
        """Its own, or else the latest that the box was given, as far back as a person's word on that class."""
        if key[2] not in self.with_tips:
            return None
        tip = self.log[self.sources[key][box]][2].tip
        for its_key, boxes, event in reversed(self.log):
            if its_key == key and boxes:
                tip = tip or (event.tip if box in boxes else None)
                if event.number is None:
                    break
        return tip

    def apply(self, event):
        personal = event.number is None
        prevails = personal or event.overwrites
        for key, tag in event.tags.items():
            if prevails or not self.tags.get(key, (None, False))[1]:
                self.tags[key] = (tag, personal)
        for key, boxes in event.boxes.items():
            self.log.append((key, boxes, event))
            if key[:2] in self.drafts and not prevails:
                continue
            if event.assumes_the_rest_absent:
                self.assumed |= {(*key[:2], other) for other in self.classes - event.classes}
            objection = self.boxes[key][1] if key in self.boxes else self.tags.get(key) == (not boxes, True)
            if prevails or not objection:
                self.boxes[key] = (frozenset(boxes), personal)
                self.sources[key] = dict.fromkeys(boxes, len(self.log) - 1)
                self.drafts.pop(key[:2], None)
        self.ever_tagged |= {key[::2] for key, present in event.tags.items() if present}
        self.drafts |= event.drafts
        self.classes |= event.classes
        self.with_tips |= event.classes if event.tip and not personal else set()

    def merge(self, event):
        def moved(key):
            return (*key[:2], event.kept) if key[2] == event.gone else key

        for key in [key for key in self.boxes if key != moved(key)]:
            (boxes, personal), other = self.boxes.pop(key), self.boxes.get(moved(key), (frozenset(), False))
            self.boxes[moved(key)] = (boxes | other[0], personal or other[1])
            places = [*self.sources.pop(key).items(), *self.sources.get(moved(key), {}).items()]
            self.sources[moved(key)] = dict(sorted(places, reverse=True))  # of twins, the earlier
        self.log = [(moved(key), *rest) for key, *rest in self.log]
        self.with_tips = {event.kept if class_ == event.gone else class_ for class_ in self.with_tips}
        for key in [key for key in self.tags if key != moved(key)]:
            self.tags[moved(key)] = max(self.tags.pop(key), self.tags.get(moved(key), (False, False)))
        self.ever_tagged = {moved((video, 0, class_))[::2] for video, class_ in self.ever_tagged}
        self.assumed = {moved(key) for key in self.assumed}
        self.drafts = {key: event.kept if class_ == event.gone else class_ for key, class_ in self.drafts.items()}
        self.classes = {event.kept if class_ == event.gone else class_ for class_ in self.classes}

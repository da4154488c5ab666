"""Boxes for the pool's frames that lie close to boxed ones."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from trocar.core.frames import FrameLabels
from trocar.core.progress import Progress
from trocar.project.frames import LabelledFrame, decode
from trocar.training.pseudo_labels.optical_flow import LONGEST_BRIDGE, REACH, FlowFrame, carry


def propagate(pool: Sequence[LabelledFrame], progress: Progress) -> dict[LabelledFrame, FrameLabels]:
    """What is known of each unboxed frame that gains a carried box, given a pool in order of video and frame."""
    ending_at = {stretch[-1]: stretch for run in _runs(pool) for stretch in _stretches(run)}
    wanted = list(dict.fromkeys(chain(*ending_at.values())))
    if not wanted:
        return {}
    carried: dict[LabelledFrame, FrameLabels] = {}
    flows: dict[LabelledFrame, FlowFrame] = {}
    for each, picture in progress(decode(wanted), "Carrying boxes", len(wanted)):
        flows[each] = FlowFrame.of(picture, each.time, each.known)
        if stretch := ending_at.get(each):
            readable = [flows[each] for each in stretch if each in flows]
            if len(readable) == len(stretch) and len({flow.size for flow in readable}) == 1:
                carried.update(zip(stretch, carry(readable), strict=True))
            flows = {each: flows[each]}
    return {each: known for each, known in carried.items() if len(known.boxes) > len(each.known.boxes)}


def _runs(pool: Sequence[LabelledFrame]) -> list[list[LabelledFrame]]:
    """Split the pool wherever it lacks a frame, since that frame may be excluded or held out."""
    runs: list[list[LabelledFrame]] = []
    for each in pool:
        if runs and _follows(runs[-1][-1], each):
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs


def _follows(before: LabelledFrame, after: LabelledFrame) -> bool:
    source = before.source
    return (
        after.source is source
        and 0 < after.time - before.time <= REACH
        and source.frames.searchsorted(after.frame) - source.frames.searchsorted(before.frame) == 1
    )


def _stretches(run: Sequence[LabelledFrame]) -> Iterator[Sequence[LabelledFrame]]:
    """From each boxed frame to the next if that is close, and otherwise the few frames beside each."""
    boxed = {place for place, each in enumerate(run) if each.known.boxed.any()}
    for start, stop in pairwise(sorted({0, *boxed, len(run) - 1})):
        gap = run[start : stop + 1]
        if {start, stop} <= boxed and gap[-1].time - gap[0].time <= LONGEST_BRIDGE:
            stretches = [gap]
        else:
            ends = [run[place] for place in (start, stop) if place in boxed]
            stretches = [[each for each in gap if abs(each.time - end.time) <= REACH] for end in ends]
        yield from filter(_has_work, stretches)


def _has_work(stretch: Sequence[LabelledFrame]) -> bool:
    known = [each.known for each in stretch]
    return any(each.boxes.objects for each in (known[0], known[-1])) and not all(each.boxed.any() for each in known)

"""Where everything in the scene is at a given time.

A place is a complex number `x + iy` in picture widths. Time runs in rounds, each drawn from the seed and its own
number, so no frame depends on an earlier one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trocar.core.arrays import Floats

VISIT = 2.5
"""Seconds for which the right hand keeps one tool."""
ROUND = 3 * VISIT
ROLL = 3.5
"""Seconds that a loose bean takes to roll to its next place."""
LIFT, LAND = 2.9, 4.7
"""When in a round the left hand lifts its bean and sets it down."""


class Bean(NamedTuple):
    place: complex
    angle: float


class Hand(NamedTuple):
    tool: str
    tip: complex
    angle: float
    nearness: float
    """Apparent size, 1 on the pad."""
    twist: float
    """Rotation about the shaft, in radians."""
    gape: float
    """From 0 for shut jaws to 1 for wide open."""


@dataclass(frozen=True)
class Motion:
    """The choreography of one operation."""

    seed: int
    height: float
    beans: int
    grip: float
    """The gape of a grasper that holds a bean."""

    def at(self, time: float) -> tuple[list[Bean], list[Hand]]:
        """Each round the left hand carries one bean to a new place, while the others roll to theirs."""
        rng = np.random.default_rng(self.seed)
        number, clock = divmod(time + rng.uniform(0, ROUND), ROUND)
        left_port, right_port = np.array([-0.1, 1.1]) + 1j * self.height * rng.uniform(0.85, 1.2, 2)
        # The left hand is away as a round turns over. A grasper in mid-round leaves that stretch without any.
        first, last = rng.permutation(["scissors", "hook"]).tolist()
        tool = (first, "grasper", last)[int(clock // VISIT)]

        before, after = (self._resting(self._round(number + step)) for step in (0, 1))
        rng = self._round(number).spawn(1)[0]
        starts = rng.uniform(0, ROUND - ROLL, self.beans)
        beans = [
            Bean(_glide(clock, {t: old.place, t + ROLL: new.place}), _glide(clock, {t: old.angle, t + ROLL: new.angle}))
            for t, old, new in zip(starts, before, after, strict=True)
        ]
        taken = int(number) % self.beans
        beans[taken], left = self._carry(rng, clock, left_port, before[taken], after[taken])
        return beans, [left, self._roam(rng, clock, right_port, tool)]

    def sway(self, time: float) -> Floats:
        """The drift of a hand-held camera in x, y, roll and zoom, each between -1 and 1."""
        rates, phases = np.random.default_rng(self.seed).uniform((0.4, 0), (1.3, 2 * np.pi), (2, 4, 2)).T
        drift: Floats = np.sin(rates * time + phases).mean(axis=1)
        return drift

    def _carry(self, rng: Generator, clock: float, port: complex, old: Bean, new: Bean) -> tuple[Bean, Hand]:
        hover, detour, parting = self._places(rng, 0.25, 0.5, 3)
        midway = (LIFT + LAND) / 2
        path = {LIFT: old.place, midway: detour, LAND: new.place}
        target = _glide(clock, {1.6: hover, LIFT - 0.4: old.place, **path, LAND + 0.4: new.place, 6.0: parting})
        return Bean(_glide(clock, path), _glide(clock, {LIFT: old.angle, LAND: new.angle})), Hand(
            "grasper",
            _glide(clock, {0.8: port, 1.6: target, 5.8: target, 6.6: port}),
            float(np.angle(target - port)),
            _glide(clock, {0.8: 1.25, LIFT: 1.0, midway: 1.2, LAND: 1.0, 6.6: 1.25}),
            _glide(clock, {0.8: rng.uniform(-1, 1), LIFT: 0.0, LAND: 0.0, 6.6: rng.uniform(-1, 1)}),
            _glide(clock, {1.4: 0.0, LIFT - 0.5: 1.0, LIFT: self.grip, LAND: self.grip, LAND + 0.4: 1.0, 6.0: 0.0}),
        )

    def _roam(self, rng: Generator, clock: float, port: complex, tool: str) -> Hand:
        beats = np.linspace(0, ROUND, 10)
        target = _glide(clock, dict(zip(beats, self._places(rng, 0.42, 0.76, len(beats)), strict=True)))
        return Hand(
            tool,
            _glide(clock % VISIT, {0: port, 0.65: target, VISIT - 0.65: target, VISIT: port}),
            float(np.angle(target - port)),
            _glide(clock, dict(zip(beats, rng.uniform(0.95, 1.25, len(beats)), strict=True))),
            _glide(clock, dict(zip(beats, rng.uniform(-0.8, 0.8, len(beats)), strict=True))),
            0.55 + 0.45 * np.sin(rng.uniform(4, 7) * clock),
        )

    def _round(self, number: float) -> Generator:
        return np.random.default_rng([self.seed, int(number) % 2**32, 1])

    def _resting(self, rng: Generator) -> list[Bean]:
        """Where the beans lie as a round begins: each in a strip of its own, which keeps them apart."""
        edges = 0.16 + 0.66 * (rng.permutation(self.beans)[:, None] + (0.15, 0.85)) / self.beans
        return [Bean(self._places(rng, left, right, 1)[0], rng.uniform(-np.pi, np.pi)) for left, right in edges]

    def _places(self, rng: Generator, left: float, right: float, count: int) -> list[complex]:
        return [complex(rng.uniform(left, right), self.height * rng.uniform(0.3, 0.72)) for _ in range(count)]


def _glide[Value: (float, complex)](clock: float, keys: dict[float, Value]) -> Value:
    """Ease from each key time's value to the next one's."""
    values = list(keys.values())
    position = float(np.interp(clock, list(keys), range(len(keys))))
    step = min(int(position), len(keys) - 2)
    share = position - step
    return values[step] + (values[step + 1] - values[step]) * share**2 * (3 - 2 * share)

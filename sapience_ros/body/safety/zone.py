"""The stop zone: a base neither closes on what is near, nor drives where its lidar cannot see."""

from __future__ import annotations

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sapience_ros.body.motors import Scale, Twist
from sapience_ros.body.readings import Reading
from sapience_ros.body.safety.footprint import Footprint
from sapience_ros.body.safety.guard import Guard
from sapience_ros.body.safety.settings import DEFAULT_BRAKING, StopZone
from sapience_ros.body.sensors.scan import Points, Scan, within
from sapience_ros.brain.jit import Doubles

SAFETY_FACTOR = 1.5  # on the way to a standstill, for the driver's own delay and a slippery floor
SWEEP_STEP_M, MOST_SWEEP_STEPS = 0.02, 64
RIM_STEPS = 32
DIRECTIONS = 72
INSTANT_S = 1e-4
UNSEEN_RAD = math.radians(7.5)  # a direction is unseen if no ray this near to it says anything
COARSEST_STEP_RAD = math.radians(45)
EDGE_M, CORRIDOR_M, SWING_RAD = 0.05, 0.5, 0.2
RECOVERY_CLEARANCE_M = 0.03
RECOVERY_SPEED_SHARE, FASTEST_RECOVERY = 0.5, 0.15


class Ground(NamedTuple):
    """The directions, from the lidar, of the ground that one way of moving takes the base onto."""

    near: Points  # no ray that points there may be unknown
    far: Points  # and these must also lie in the field of view


def _velocity(command: Doubles) -> complex:
    return complex(command[0], command[2] if len(command) > 2 else 0)


def _direction(velocity: complex) -> complex:
    """Return the nearest of a few directions, so that their ground can be kept."""
    if not velocity.imag:
        return math.copysign(1, velocity.real)
    return cmath.rect(1, round(cmath.phase(velocity) / math.tau * DIRECTIONS) * math.tau / DIRECTIONS)


@lru_cache(maxsize=4 * DIRECTIONS)
def _ground(footprint: Footprint, lidar: complex, turns: bool, way: complex) -> Ground:
    """`way` is the sign of a turn, or else the direction of travel."""
    outline, along = footprint.outline, footprint.outline / way
    near = outline * np.exp(1j * way * SWING_RAD) if turns else outline + way * EDGE_M
    near = near[footprint.distances(near) > 1e-6]
    far = near if turns else way * (along.real.max() + CORRIDOR_M + 1j * along.imag)
    return Ground(*(np.exp(1j * np.angle(places - lidar)) for places in (np.append(near, far), far)))


class ZoneGuard(Guard):
    """Judges a command, which is a forward, a turning and perhaps a sideways speed, by the newest scan."""

    def __init__(self, reading: Reading, zone: StopZone, base: Twist, period_s: float) -> None:
        super().__init__(zone.sensor, reading)
        self.zone, self.base, self.period_s = zone, base, period_s
        self.scale = scale = Scale(base)
        self._travelling = [0, 2] if base.sideways else [0]  # the axes that move its centre
        self.footprint = zone.shape()
        self.reach_m = self.footprint.reach_m
        braking = zone.braking or min([DEFAULT_BRAKING, *filter(None, scale.acceleration[self._travelling])])
        self._braking = braking, min(braking / self.reach_m, scale.acceleration[1] or math.inf)

    def unseen(self, command: Doubles, now_s: float) -> list[int]:
        """Return the axes on which a command would take the base onto ground that the lidar does not see."""
        scan: Scan = self.reading.memory["scan"]
        velocity = _velocity(command)
        way_m = abs(velocity) * self._stopping_s(command, now_s)
        too_fast = velocity and self.reach_m + abs(scan.beams.origin) + way_m > scan.most
        axes = [*self._travelling] if too_fast else []
        unknown, angle = (
            np.isnan(scan.ranges),
            max(UNSEEN_RAD, 0.75 * min(scan.beams.step, COARSEST_STEP_RAD)),
        )
        if not unknown.any() and scan.beams.step < angle > math.tau - scan.beams.step * unknown.size:
            return axes
        for turns, speed in ((False, 0 if too_fast else velocity), (True, complex(command[1]))):
            if not speed:
                continue
            near, far = _ground(self.footprint, scan.beams.origin, turns, _direction(speed))
            dark = within(near, scan.beams.rays[unknown], angle) & ~within(
                near, scan.beams.rays[~unknown], angle
            )
            in_view = (turns and self.zone.turn_unseen) or within(far, scan.beams.rays, angle).all()
            if dark.any() or not in_view:
                axes += [1] if turns else self._travelling
        return axes

    def blocks(self, command: Doubles, now_s: float) -> bool:
        """Whether a command closes on something within the margin, or could not stop short of something."""
        speed, turning = _velocity(command), float(command[1])
        seconds = self._stopping_s(command, now_s)
        points = self._points(max(self.zone.margin_m, abs(speed) * seconds))
        if not points.size or not (speed or turning):
            return False
        now = self.footprint.distances(points)
        next_instant = self.footprint.distances(points - INSTANT_S * (speed + 1j * turning * points))
        if ((now < self.zone.margin_m) & (next_instant < now - 1e-12)).any():
            return True
        # While it brakes, the turning may end first, so straighter ways count too.
        steps = math.ceil((abs(speed) + abs(turning) * self.reach_m) * seconds / SWEEP_STEP_M)
        times = np.linspace(0, seconds, min(steps, MOST_SWEEP_STEPS) + 1)[1:]
        turns = np.outer([0, 0.5, 1] if speed and turning else [1], turning * times)
        places = speed * times * np.sinc(turns / math.tau) * np.exp(0.5j * turns)
        seen = (points - places.reshape(-1, 1)) * np.exp(-1j * turns.reshape(-1, 1))
        close = np.abs(seen) < self.reach_m
        depth = np.broadcast_to(np.minimum(now, 0) - 1e-9, seen.shape)[close]
        return bool((self.footprint.distances(seen[close]) < depth).any())

    def way_out(self, now_s: float) -> Doubles | None:
        """Return a slow command that leaves what is near, or None once clear or if there is none."""
        clear_m = self.zone.margin_m + RECOVERY_CLEARANCE_M
        points = self._points(clear_m)
        near = points[self.footprint.distances(points) < clear_m]
        if not near.size:
            return None
        away = float(np.angle(-near.sum()))
        ahead = min(RECOVERY_SPEED_SHARE * self.scale.highest[0], FASTEST_RECOVERY)
        back = max(RECOVERY_SPEED_SHARE * self.scale.lowest[0], -FASTEST_RECOVERY)
        ways: list[tuple[float, ...]]
        if abs(away) <= math.pi / 2:
            ways = [(ahead, 2 * away), (0, 2 * away), (ahead, 0)]
        else:
            ways = [(0, 2 * away), (back, 0), (0, -2 * away)]
        if self.base.turning_radius_m:  # it cannot turn on the spot, so it swings its nose away as it backs
            ways = [*(way for way in ways if way[0] > 0), (back, 2 * away), (back, 0), (ahead, 2 * away)]
        elif self.base.sideways:
            slide = cmath.rect(min(RECOVERY_SPEED_SHARE * self.base.sideways.top, FASTEST_RECOVERY), away)
            ways = [(slide.real, 0, slide.imag), *((*way, 0) for way in ways)]
        for way in ways:
            command = self.base.steerable(np.clip(way, self.scale.lowest, self.scale.highest))
            if command.any() and not self.unseen(command, now_s) and not self.blocks(command, now_s):
                return command
        return None

    def _stopping_s(self, command: Doubles, now_s: float) -> float:
        """Return the time at a command's speed that covers the way from the scan to a standstill."""
        speed, turning = _velocity(command), float(command[1])
        braking_s = max(abs(speed) / self._braking[0], abs(turning) / self._braking[1])
        age_s = round(max(self.reading.age_s(now_s), 0), 3)
        return float(SAFETY_FACTOR * (age_s + self.period_s + braking_s / 2))

    def _points(self, beyond_m: float) -> Points:
        """Return what the scan shows up to at least some way beyond the rim."""
        scan: Scan = self.reading.memory["scan"]
        lidar = scan.beams.origin
        chosen = scan.ranges <= max(self.reach_m + abs(lidar) + beyond_m, scan.least)
        if not np.count_nonzero(chosen):
            return np.empty(0, complex)
        points = scan.points(chosen)
        if not (too_near := scan.ranges <= scan.least).any():
            return points
        # What is too near to measure may be touching the rim, so it is put there too, along its ray.
        lengths = np.linspace(0, self.reach_m + abs(lidar), RIM_STEPS)
        along = lidar + np.outer(scan.beams.rays[too_near], lengths)
        inside = self.footprint.distances(along.ravel()).reshape(along.shape) <= 0
        last_inside = along[np.arange(len(along)), (inside * lengths).argmax(axis=1)]
        outline = self.footprint.outline
        at_rim = outline[np.abs(last_inside[:, None] - outline).argmin(axis=1)]
        return np.append(points[~too_near[chosen] | (self.footprint.distances(points) > 0)], at_rim)

"""What a laser scan shows, in the base's frame. The stop zone and the brain's sectors both start here.

Places in the plane are complex numbers: the real part is ahead, and the imaginary part to the left.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.body.mount import Mount
from sapience_ros.body.sensors.base import Memory, Message, SensorFaultError
from sapience_ros.brain.jit import Doubles

Points = NDArray[np.complex128]
Mask = NDArray[np.bool_]

LEAST_KNOWN_SHARE = 0.05
ERROR_CODES_M = 0.02  # Hokuyo lidars send their error codes as ranges under this
APPROACH_M, APPROACH_RAD = 0.5, math.radians(20)  # where a thing was, one scan before it got too near
BINS = 36
SWEEP_BINS = 3  # how far a wall can move round between two scans
WALL_BINS = 3
WALL_RANGE_SHARE = 0.9  # beyond this share of `range_max`, a wall may just be leaving the range


class Beams(NamedTuple):
    """The directions of a lidar's rays, in the base's frame."""

    origin: complex
    headings: Doubles  # from 0 to 2π
    rays: Points  # of length 1
    step: float


class Scan(NamedTuple):
    """One scan. A range is NaN where nothing is known, infinite where all is clear, and at least `least`."""

    beams: Beams
    ranges: Doubles
    least: float
    most: float

    def points(self, chosen: Mask) -> Points:
        """Return where some rays, all of finite range, ended."""
        return np.asarray(self.beams.origin + self.ranges[chosen] * self.beams.rays[chosen])


@lru_cache(maxsize=16)
def beams_of(mount: Mount, count: int, first: float, step: float) -> Beams:
    """Return the rays of a lidar on a mount."""
    headings = mount.headings(first + step * np.arange(count))
    return Beams(complex(mount.x_m, mount.y_m), headings % math.tau, np.exp(1j * headings), abs(step))


def distances(ranges: Doubles, least: float, most: float) -> Doubles:
    """Read ranges by REP 117: NaN and 0 are unknown, and beyond `most` is infinitely far.

    Negative infinity, or a positive reading under `least`, is as near as the sensor can tell.
    """
    if not most > max(0.0, least):
        raise SensorFaultError(f"it is blind: it says that it sees from {least:g} m to {most:g} m")
    values = np.fmax(ranges, max(0.0, least))
    values[ranges > most] = np.inf
    if not ranges.min() > 0:
        values[~(ranges > 0) & (ranges != -np.inf)] = np.nan
    return values


def within(rays: Points, others: Points, angle: float) -> Mask:
    """Return which of some directions have one of the `others` within an angle."""
    if not others.size:
        return np.zeros(len(rays), bool)
    ring = others[np.argsort(np.angle(others))]
    after = np.searchsorted(np.angle(ring), np.angle(rays))
    nearest = np.maximum((rays / ring[after % len(ring)]).real, (rays / ring[after - 1]).real)
    return np.asarray(nearest >= math.cos(angle))


def read_scan(message: Message, mount: Mount, memory: Memory) -> Scan:
    """Return what a `LaserScan` shows, and keep it as `memory["scan"]`."""
    raw = np.asarray(message.ranges, np.float64)
    if not raw.size or not math.isfinite(message.angle_min + message.angle_increment):
        raise ValueError("the scan has no beams, or no angles")
    beams = beams_of(mount, raw.size, float(message.angle_min), float(message.angle_increment))
    least, most, last = max(0.0, float(message.range_min)), float(message.range_max), memory.get("scan")
    scan = Scan(beams, distances(raw, least, most), least, most)
    if not raw.min() >= least:
        scan.ranges[_error_codes(raw, scan, last)] = np.nan
    if np.count_nonzero(scan.ranges > least) <= LEAST_KNOWN_SHARE * raw.size:
        raise SensorFaultError("it is blind: nearly every ray reads the minimum, or nothing")
    _doubt_vanished_walls(scan, last, memory)
    memory["scan"] = scan
    return scan


def _error_codes(raw: Doubles, scan: Scan, last: Scan | None) -> Mask:
    """Return the rays that read under the minimum range with nothing there.

    Something is there if neighbouring rays agree, and it either came closer first or reads like a distance.
    """
    under = (raw > 0) & (raw < scan.least)
    near = scan.ranges <= scan.least
    real = under & (np.roll(near, 1) | np.roll(near, -1))
    if last and real.any():
        approached = last.beams.rays[last.ranges < last.least + APPROACH_M]
        real &= (raw > ERROR_CODES_M) | within(scan.beams.rays, approached, APPROACH_RAD)
    return np.asarray(under & ~real)


def _doubt_vanished_walls(scan: Scan, last: Scan | None, memory: Memory) -> None:
    """Mark as unknown the rays that read clear where a wall just was, as those of a covered lidar do.

    Each direction stays in doubt until it has a return again.
    """
    returns, doubted = np.isfinite(scan.ranges), memory.pop("doubted", False)
    silent_rad = (returns.size - np.count_nonzero(returns)) * scan.beams.step
    if doubted is False and silent_rad < 2 * SWEEP_BINS * math.tau / BINS and returns.any():
        return
    bins = _bins(scan)
    answered = _marked(bins[returns])
    if last:
        walls = _marked(_bins(last)[last.ranges < WALL_RANGE_SHARE * last.most])
        # A wall may have moved on to a return nearby, or out of the field of view.
        out_of_view = ~_spread(_marked(bins), int(scan.beams.step * BINS / math.tau))
        vanished = walls & ~_spread(answered | out_of_view, SWEEP_BINS)
        if vanished.sum() >= WALL_BINS or (not returns.any() and walls.sum() >= 0.5 * _marked(bins).sum()):
            doubted = doubted | _spread(vanished, SWEEP_BINS) | (walls & ~answered)
    doubted = doubted & ~answered
    if doubted.any():
        memory["doubted"] = doubted
        if not returns.any():
            raise SensorFaultError(
                "it is blind: every ray reads clear just after walls were near; is it covered?"
            )
        scan.ranges[doubted[bins]] = np.nan
        memory.remark("covered", "some rays read clear just after walls were near, and count as unknown")
    elif not returns.any():
        memory.remark(
            "empty", "no ray has a return: either the robot is in the open, or the lidar is covered"
        )


def _bins(scan: Scan) -> NDArray[np.int64]:
    return (scan.beams.headings * (BINS / math.tau)).astype(np.int64) % BINS


def _marked(bins: NDArray[np.int64]) -> Mask:
    return np.bincount(bins, minlength=BINS) > 0


def _spread(marked: Mask, bins: int) -> Mask:
    shifts = np.arange(-min(bins, BINS), min(bins, BINS) + 1)
    return np.asarray(marked[(np.arange(BINS)[:, None] + shifts) % BINS].any(axis=1))

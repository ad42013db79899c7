"""Speed against accuracy, after Nakahira and others (2021): x' = x + w + u, with |w| ≤ 1.

A controller that hears of w with a net delay T, and sends R bits a step, has a worst error of
max(0, T) + 1 / (2^R - 1). A nerve of a given size has R = λT.
"""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.body.simulator import LinkSettings
from sapience_ros.brain.jit import Doubles
from sapience_ros.experiments.trial import Plan, Result, Table, dots, panels
from sapience_ros.worlds.links import Link, quantise

RUNS, STEPS = 4000, 40
BITS_PER_STEP, WARNING = 3, 100  # λ, and the steps ahead at which a trail is seen


def bound(delay: float, bits: float) -> float:
    """Return the least worst-case error that theory allows."""
    return float(max(delay, 0) + 1 / (2**bits - 1))


def disturbances(seed: int, steps: int) -> Doubles:
    """Return many runs of w: noise, then a push at the limit held to the end, where worst cases lie."""
    random = np.random.default_rng(seed)
    pushes = random.uniform(-1, 1, (steps, RUNS))
    return np.where(np.arange(steps)[:, None] > random.integers(steps // 4, size=RUNS), 1.0, pushes)


def errors(pushes: Doubles, delay: float, bits: float) -> Doubles:
    """Return x on each step of each run. The controller keeps what its last command left undone.

    A command acts for one step from the moment that it lands.
    """
    link: Link[Doubles] = Link(LinkSettings(delay_s=max(delay, 0) / 100), np.random.default_rng(0))
    reach = 2**bits / (2**bits - 1)
    (place, owed, rest), places = np.zeros((3, RUNS)), []
    for step, push in enumerate(pushes):
        link.send(push, step / 100)
        place = place + push + rest
        for landed_s, heard in link.arrivals((step + 0.999) / 100):
            command = -quantise(owed + heard, -reach, reach, bits)
            owed, rest = owed + heard + command, command * (100 * landed_s - step)
            place = place + command - rest
        places.append(place)
    return np.array(places)


def worst(delay: float, bits: float) -> float:
    """Return the largest error that was met."""
    return float(np.abs(errors(disturbances(0, STEPS), delay, bits)).max())


def _nerves() -> list[tuple[float, float]]:
    """Return the delay and bits of nerves of one size, with 2 to 64 bins."""
    return [(math.log2(bins) / BITS_PER_STEP, math.log2(bins)) for bins in range(2, 65)]


def speed_accuracy(plan: Plan) -> Result:
    """Sweep the delay, the bits, and both; and find the best nerve."""
    sweeps: dict[str, tuple[str, list[tuple[float, float, float]]]] = {
        "delay alone": ("T, with R = 7", [(delay, delay, 7) for delay in range(-4, 3)]),
        "bits alone": ("R, with T = 0", [(bits, 0, bits) for bits in range(1, 8)]),
        "both": ("R, with T = R - 5", [(bits, bits - 5, bits) for bits in range(1, 8)]),
        "one nerve": (
            f"T, with R = {BITS_PER_STEP} T",
            [(delay, delay, bits) for delay, bits in _nerves()[:15]],
        ),
    }
    table: Table = {}
    figure, axes = panels(2, 2)
    for panel, (name, (label, points)) in zip(axes, sweeps.items(), strict=True):
        met, theory = np.transpose([(worst(delay, bits), bound(delay, bits)) for _, delay, bits in points])
        table[name] = {"largest gap to theory, %": round(100 * float(np.abs(met / theory - 1).max()), 2)}
        if name in ("both", "one nerve"):
            _, delay, bits = points[met.argmin()]
            table[name] |= {"best T": round(delay, 2), "best R": round(bits, 2)}
        panel.plot([point[0] for point in points], theory, label="theory")
        panel.plot([point[0] for point in points], met, "ko", label="worst met")
        panel.set(title=name.capitalize(), xlabel=label, ylabel="error")
    axes[0].legend()
    return Result(table, figure)


def bumps_and_trails(plan: Plan) -> Result:
    """Let a reflex answer bumps late, and a planner follow a trail that it sees coming."""
    nerves = _nerves()
    fast = min(nerves, key=lambda nerve: bound(*nerve))
    fine = min(nerves, key=lambda nerve: bound(nerve[0] - WARNING, nerve[1]))
    alike = min(nerves, key=lambda nerve: bound(*nerve) + bound(nerve[0] - WARNING, nerve[1]))
    table: Table = {}
    for name, (reflex, planner) in {
        "different layers": (fast, fine),
        "the best identical ones": (alike, alike),
    }.items():
        bumps = errors(disturbances(1, 100), *reflex)
        trail = errors(disturbances(2, 100), planner[0] - WARNING, planner[1])
        table[name] = {
            part: round(float(np.abs(x).max()), 3)
            for part, x in {"bumps alone": bumps, "trail alone": trail, "both": bumps + trail}.items()
        }
    figure, (panel,) = panels(1)
    dots(
        panel, {f"{name}, {part}": x for name, row in table.items() for part, x in row.items()}, "Worst error"
    )
    return Result(table, figure)

"""Local control of a chain of unstable units, by System Level Synthesis.

x' = A x + u + w, where A has 0.8 on its diagonal and 0.3 beside it. Each unit recovers its own
disturbance ŵ, and hears those of its two neighbours on each side, one step late. It plays

    u(t) = -0.8 ŵ(t) - A N ŵ(t - 1)        ŵ(t) = x(t) - N ŵ(t - 1)        N = A - 0.8 I

A disturbance then reaches the two neighbours and is gone.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.body.simulator import LinkSettings
from sapience_ros.brain.jit import Doubles
from sapience_ros.experiments.trial import Plan, Result, Table, panels
from sapience_ros.worlds.links import Link

OWN, COUPLING = 0.8, 0.3


def _neighbours(values: Doubles) -> Doubles:
    return COUPLING * np.convolve(values, [1, 0, 1], "same")


def simulate(pushes: Doubles, *, controller: str) -> tuple[Doubles, float]:
    """Return x on each step, and the mean of x² + u² for each unit and step."""
    link: Link[Doubles] = Link(LinkSettings(delay_s=0.1), np.random.default_rng(0))
    state, states, effort = np.zeros(pushes.shape[1]), [], 0.0
    for step, push in enumerate(pushes):
        states.append(state := state + push)
        spread = sum((_neighbours(heard) for _, heard in link.arrivals(step / 10)), np.zeros_like(state))
        link.send(own := state - spread, step / 10)
        command = -OWN * (own + spread) * (controller != "no control")
        if controller == "hearing neighbours":
            command -= _neighbours(spread)
        effort += float(command @ command)
        state = OWN * state + _neighbours(state) + command
    return np.array(states), (float(np.square(states).sum()) + effort) / pushes.size


def run(plan: Plan) -> Result:
    """Kick the middle unit, and then shake every unit of ever longer chains."""
    kick = np.zeros((12, 41))
    kick[0, 20] = 1
    table: Table = {}
    figure, axes = panels(2, 2)
    for panel, controller in zip(axes, ("hearing neighbours", "own state only", "no control"), strict=False):
        states = np.abs(simulate(kick, controller=controller)[0])
        table[controller] = {"units that a kick reaches": int((states > 1e-9).any(axis=0).sum())}
        image = panel.imshow(np.log10(states + 1e-12), vmin=-6, vmax=0, aspect="auto", cmap="Greys")
        panel.set(title=f"A kick, {controller}", xlabel="unit", ylabel="step")
        figure.colorbar(image, label="log10 |x|")
        if controller != "no control":
            random, sizes = np.random.default_rng(0), (10, 100, 1000)
            costs = [simulate(random.normal(size=(2000, size)), controller=controller)[1] for size in sizes]
            table[controller] |= {
                f"cost a unit, {n:,} units": round(c, 3) for n, c in zip(sizes, costs, strict=True)
            }
            axes[3].semilogx(sizes, costs, "o-", label=controller)
    axes[3].set(xlabel="units", ylabel="x² + u², a unit", ylim=(0, 3))
    axes[3].legend()
    return Result(table, figure)

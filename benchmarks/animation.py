"""Draws the README's animation: `python -m benchmarks.animation`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.cli.evaluation import Attempt, attempt
from sapience_ros.worlds import arena
from sapience_ros.worlds.tasks import RobotTask

TRAINING_TICKS, SHOWN_TICKS, TICKS_A_FRAME = 6000, 600, 8
GIF = Path(__file__).parents[1] / "docs/images/learning.gif"


def moments(brain: Brain) -> list[tuple[Attempt, int]]:
    """Return the attempt under way, and how far, on each tick."""
    task, shown = RobotTask(brain, load_robot("arena"), 0, fresh=True), list[tuple[Attempt, int]]()
    while len(shown) < SHOWN_TICKS:
        result = attempt(task)
        shown += [(result, tick) for tick in range(result.ticks)]
    return shown


def main() -> None:
    """Show a new brain's first minute beside a trained one's, on the same attempts."""
    robot = load_robot("arena")
    task = RobotTask(trained := Brain(robot.shape()), robot, 0)
    while trained.ticks < TRAINING_TICKS:
        task.tick()
    sides = {"Its first minute": moments(Brain(robot.shape())), "After ten minutes": moments(trained)}
    figure, writer = Figure((5.2, 2.8), layout="constrained"), PillowWriter(fps=12)
    panels, side = figure.subplots(1, 2), arena.HALF_SIDE_M
    with writer.saving(figure, GIF, dpi=90):
        for tick in range(0, SHOWN_TICKS, TICKS_A_FRAME):
            for axes, (title, shown) in zip(panels, sides.items(), strict=True):
                result, age = shown[tick]
                axes.clear()
                axes.set(
                    title=title, xlim=(-side, side), ylim=(-side, side), xticks=[], yticks=[], aspect="equal"
                )
                for x, y in arena.PILLARS:
                    axes.add_patch(Circle((x, y), arena.PILLAR_RADIUS_M, color="0.6"))
                axes.add_patch(Circle(result.goal, 0.25, color="tab:green", alpha=0.5))
                axes.add_patch(Circle(result.path[age], arena.ROBOT_RADIUS_M))
                axes.plot(*np.transpose(result.path[: age + 1]))
            writer.grab_frame()


if __name__ == "__main__":
    main()

"""The report's picture of a robot's paths before and after learning, in the built-in simulator."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from sapience_ros.body.robot import Robot
from sapience_ros.brain.brain import Brain
from sapience_ros.cli.evaluation import attempt, require_playable
from sapience_ros.runs.acting import acting_brain
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.worlds import arena
from sapience_ros.worlds.tasks import RobotTask

PATHS = 8


def _draw_paths(axes: Axes, title: str, brain: Brain, robot: Robot) -> None:
    task = RobotTask(brain, robot, seed=0, fresh=True)
    if isinstance(world := task.simulation.world, arena.Arena):
        side = arena.HALF_SIDE_M
        axes.add_patch(Rectangle((-side, -side), 2 * side, 2 * side, fill=False))
        for x, y in world.pillars:
            axes.add_patch(Circle((x, y), arena.PILLAR_RADIUS_M, color="0.6"))
    results = [attempt(task) for _ in range(PATHS)]
    for number, result in enumerate(results):
        axes.plot(*np.transpose(result.path), color=f"C{number}", marker="o", markevery=[0], markersize=4)
        if result.outcome < 0:
            axes.plot(*result.path[-1], "x", color=f"C{number}", markersize=9)
        if result.goal is not None:
            axes.plot(*result.goal, "*", color=f"C{number}", markersize=11)
    if any(result.outcome for result in results):
        title += f": {sum(result.outcome > 0 for result in results)} of {PATHS} succeeded"
    axes.set(title=title, aspect="equal", xlabel="m", ylabel="m")


def paths_figure(folder: RunFolder) -> Figure | None:
    """Return the paths, if the run names a simulator. Raise `SapienceError` if that cannot play the robot."""
    if folder.frozen or not folder.robot_file.exists() or not (robot := folder.robot()).simulator:
        return None
    trained = acting_brain(folder.resume(new_manifest(robot, 0)))
    require_playable(robot)
    figure = Figure((11, 5.4), layout="constrained")
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    _draw_paths(before, "Before learning", Brain(robot.shape(), robot.brain.changed({"effort": 0})), robot)
    _draw_paths(after, "This brain, frozen", trained, robot)
    return figure

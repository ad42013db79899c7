"""One self-contained HTML page about a run."""

from __future__ import annotations

import base64
import io
from importlib import resources
from typing import Any

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from sapience_ros.body.robot import Robot
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.errors import SapienceError
from sapience_ros.cli.evaluation import attempt, require_playable
from sapience_ros.cli.training import summary
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.journal import ATTEMPTS, read_journal
from sapience_ros.worlds import arena
from sapience_ros.worlds.competence import RECENT
from sapience_ros.worlds.tasks import RobotTask

PATHS = 8
COLOURS = {1: "tab:green", -1: "tab:red", 0: "tab:blue"}

# Each panel's title, and for each of its curves the journal's topic and field, and a label.
PANELS = {
    "Belief network: kernels": [("belief", "kernels", "")],
    "Belief network: curiosity": [
        ("curiosity", "information_gain", "information gain (bits)"),
        ("curiosity", "novelty", "novelty"),
    ],
    "Belief network: world model's error": [("foresight", "model_error", "")],
    "Sequential memory: prediction error": [("prediction", "error", "")],
    "Working memory: cells a tick": [("cells", "written", "written"), ("cells", "shown", "read")],
    "Serial decision maker": [("choice", "value", "value"), ("choice", "dopamine", "dopamine")],
    "Parallel decision memory: confidence": [("habit", "confidence", "")],
    "Who drove: share of ticks": [
        ("executed", source, source)
        for source in ("deliberate", "habit", "goal", "teleop", "recovery", "stop")
    ],
    "Exploration": [("choice", "explore_next", "share of ticks"), ("executed", "action_rate", "action rate")],
    "Behaviour memory: progress to a goal": [("pursuit", "confidence", "")],
    "Delay from command to effect: ticks": [("foresight", "delay", "")],
}


def _image(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return base64.b64encode(buffer.getvalue()).decode()


def _learning_curve(folder: RunFolder) -> Figure:
    figure = Figure((11, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    attempts = read_journal(folder.journal, ATTEMPTS)
    ticks, outcomes = [a["tick"] for a in attempts], np.array([a["outcome"] for a in attempts], int)
    left.scatter(ticks, [a["reward"] for a in attempts], s=12, c=[COLOURS[outcome] for outcome in outcomes])
    left.set(title="Return of each attempt" + bool(outcomes.any()) * " (green succeeded)", xlabel="tick")
    if outcomes.any():
        right.plot(ticks, np.convolve(outcomes > 0, np.ones(RECENT))[: len(ticks)])
        right.set(
            title=f"Successes in the last {RECENT} attempts",
            ylim=(0, RECENT + 0.5),
            yticks=range(0, RECENT + 1, 5),
        )
    else:
        rows = read_journal(folder.journal, "observation")
        right.plot([row["tick"] for row in rows], [row["reward"] for row in rows])
        right.set(title="Mean reward a tick")
    right.set(xlabel="tick")
    return figure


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


def _paths(folder: RunFolder) -> Figure | None:
    """Return the paths, if the run names a simulator. Raise `SapienceError` if that cannot play the robot."""
    if not folder.robot_file.exists() or not (robot := folder.robot()).simulator:
        return None
    trained = Brain.from_checkpoint(folder.resume(new_manifest(robot, 0)))
    require_playable(robot)
    figure = Figure((11, 5.4), layout="constrained")
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    trained.learning = False
    trained.set_goal(None)
    _draw_paths(before, "A new brain's first attempts", Brain(robot.shape(), robot.brain), robot)
    _draw_paths(after, "This brain, frozen", trained, robot)
    return figure


def _regions(folder: RunFolder) -> Figure:
    figure = Figure((11, 10), layout="constrained")
    *panels, ages = figure.subplots(4, 3, sharex=True).flat
    for path in sorted(folder.journal.glob("health.*.jsonl")):
        rows = read_journal(folder.journal, path.stem)
        oldest = [max((ms for key, ms in row.items() if key.startswith("age of")), default=0) for row in rows]
        if any(oldest):
            ages.plot([row["tick"] for row in rows], oldest, ".-", label=path.stem.removeprefix("health."))
            ages.legend(fontsize=6)
    ages.set_title("Each node's oldest input: ms", fontsize=10)
    for axes, (title, curves) in zip(panels, PANELS.items(), strict=True):
        for topic, field, label in curves:
            rows = read_journal(folder.journal, topic)
            axes.plot([row["tick"] for row in rows], [row.get(field, 0) for row in rows], label=label)
        axes.set_title(title, fontsize=10)
        if len(curves) > 1:
            axes.legend(fontsize=8)
    figure.supxlabel("tick", fontsize=10)
    return figure


def write_report(folder: RunFolder, evaluation: dict[str, dict[str, Any]] | None = None) -> None:
    """Write the folder's report."""
    rate_hz = folder.latest().manifest.shape.rate_hz
    try:
        paths, no_paths = _paths(folder), ""
    except SapienceError as error:
        paths, no_paths = None, str(error)
    template = resources.files("sapience_ros.cli").joinpath("report.html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        name=folder.path.resolve().name,
        rate_hz=rate_hz,
        summary=summary(folder),
        evaluation=evaluation,
        curve=_image(_learning_curve(folder)),
        paths=_image(paths) if paths else None,
        no_paths=no_paths,
        regions=_image(_regions(folder)),
    )
    folder.report.write_text(page, "utf-8")

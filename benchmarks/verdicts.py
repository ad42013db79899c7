"""The report's verdicts on healthy runs and on planted faults: `python -m benchmarks.verdicts FOLDER`.

It trains each run that is not yet in FOLDER, writes its report, and judges a healthy one as it stood after
every block. The slow computer is a real-time run with an effort that no computer keeps up with.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from sapience_ros.body.robot_file import find_robot, load_robot
from sapience_ros.body.sensors import Message
from sapience_ros.brain.brain import Brain
from sapience_ros.cli.report import write_report
from sapience_ros.cli.running import run_graph
from sapience_ros.cli.training import train
from sapience_ros.cli.verdict import Verdict, verdict_of
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.journal import BLOCK_TICKS, Journal, read_journal
from sapience_ros.worlds.tasks import RobotTask
from sapience_ros.worlds.world import World

HEALTHY = {
    "pendulum": 4000, "reacher": 3000, "arena": 5000, "quadruped": 4000, "line_follower": 6000,
    "turtlebot3": 3000, "create3": 3000, "reacher6": 3000, "arena_holonomic": 3000, "arena_car": 4000,
}  # fmt: skip
PLANTED_TICKS, SLOW_TICKS = 900, 600


class Fault(NamedTuple):
    """A shipped robot, changes to its file by their dotted keys, and what breaks its world."""

    robot: str
    changes: dict[str, Any]
    breaks: Callable[[World], None] = lambda _: None


def _cut_motors(world: World) -> None:
    advance = world.advance
    world.advance = lambda command, seconds: advance(0 * command, seconds)  # type: ignore[method-assign]


def _clip_offset(limit_m: float, world: World) -> None:
    """Let the reacher's sensor read no more than some limit across. A very low one freezes it."""
    readings = world.readings

    def clipped() -> dict[str, Message]:
        messages = readings()
        messages["target_offset"].y = min(messages["target_offset"].y, limit_m)
        return messages

    world.readings = clipped  # type: ignore[method-assign]


FAULTS = {
    "flat_reward": Fault("reacher", {"reward.terms": {"arrival": {"of": "offset", "below": 0, "weight": 5}}}),
    "ruling_term": Fault("arena", {"reward.terms.crowding.weight": -1.5}),
    "dead_channel": Fault("reacher", {}, partial(_clip_offset, -9)),
    "saturated_channel": Fault("reacher", {}, partial(_clip_offset, -0.7)),
    "no_effect": Fault("arena", {}, _cut_motors),
    "short_attempts": Fault("reacher", {"reward.terms.arrival.below": 5}),
}
SLOW = Fault("pendulum", {"brain": {"effort": 20}})


def write_robot(fault: Fault, path: Path) -> str:
    """Write the robot file of a fault."""
    yaml = YAML()
    document = yaml.load(find_robot(fault.robot))
    for dotted, value in fault.changes.items():
        *sections, key = dotted.split(".")
        section = document
        for name in sections:
            section = section[name]
        section[key] = value
    yaml.dump(document, path)
    return str(path)


def train_with(fault: Fault, folder: RunFolder, ticks: int) -> None:
    """Train a new brain in a folder."""

    def make_task(brain: Brain) -> RobotTask:
        task = RobotTask(brain, robot, 0)
        fault.breaks(task.simulation.world)
        return task

    with folder.claimed():
        name = write_robot(fault, folder.path / "robot.yaml") if fault.changes else fault.robot
        folder.keep_robot(name, new := new_manifest(robot := load_robot(name), 0))
        train(folder, new, make_task, ticks)


def verdicts_over_time(folder: RunFolder, rate_hz: float) -> list[Verdict]:
    """Return the verdict that a run would have had after each of its blocks."""
    topics = {path.stem: read_journal(folder.journal, path.stem) for path in folder.journal.glob("*.jsonl")}
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        journal = Journal(Path(scratch))
        for end in range(BLOCK_TICKS, folder.ticks() + 1, BLOCK_TICKS):
            for topic, rows in topics.items():
                while rows and rows[0]["tick"] <= end:
                    journal.append(topic, rows[0]["tick"], rows.pop(0))
            verdicts.append(verdict_of(journal.folder, rate_hz))
    return verdicts


def _run_too_slowly(folder: RunFolder) -> None:
    folder.path.mkdir(parents=True, exist_ok=True)
    name = write_robot(SLOW, folder.path / "robot.yaml")
    options = Options(robot=name, out=str(folder.path), armed=True, ticks=SLOW_TICKS)
    run_graph([["senses", *options.regions()], ["reflex"], ["simulator"]], options)


def main() -> None:
    """Print a line for each run."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    jobs: dict[str, Callable[[RunFolder], None]] = {
        **{name: partial(train_with, Fault(name, {}), ticks=ticks) for name, ticks in HEALTHY.items()},
        **{key: partial(train_with, fault, ticks=PLANTED_TICKS) for key, fault in FAULTS.items()},
        "slow_computer": _run_too_slowly,
    }
    for name, job in jobs.items():
        if not (folder := RunFolder(root / name)).checkpoints():
            job(folder)
        figures = write_report(folder)
        row = {"run": name, "state": figures["verdict"]["state"]}
        row["causes"] = [cause["key"] for cause in figures["verdict"]["causes"]]
        if name in HEALTHY:
            verdicts = verdicts_over_time(folder, figures["rate_hz"])
            alarms = sum(bool(verdict.causes) or verdict.state == "stuck" for verdict in verdicts)
            row |= {"blocks": len(verdicts), "false_alarms": alarms}
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()

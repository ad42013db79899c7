"""Robots that learn from a robot file alone: `python -m benchmarks.robots --models FOLDER`.

The folder holds the makers' models, which are not shipped: `a1/a1.xml` and `so101/so101.xml`. Each run gets
one line in the results file, and a run that has a line is not repeated.
"""

from __future__ import annotations

import argparse
import itertools
import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from benchmarks.records import add_result, markdown, results
from sapience_ros import Brain
from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import load_robot, with_model
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.cli import training
from sapience_ros.cli.evaluation import judge
from sapience_ros.experiments.trial import FIRST_SEED
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.logbook import Logbook
from sapience_ros.worlds.competence import competent
from sapience_ros.worlds.tasks import RobotTask

Row = dict[str, Any]

FILES, KEPT = Path(__file__).with_name("robot_files"), Path("runs/benchmarks")
WALKING = 0.5  # m/s, over a whole attempt
FROZEN_WALKS, FROZEN_REACHES = 3, 100


class Job(NamedTuple):
    """A robot file, and how long it learns. One that is not `judged` stops as soon as it is competent."""

    file: str | Path
    ticks: int
    model: str = ""
    direction: int = 0  # of a walk
    judged: bool = False
    after: str = ""  # the job whose brain it starts from, by way of a replay


JOBS = {
    "quadruped": Job("quadruped", 4800, direction=1),
    "a1": Job(FILES / "a1.yaml", 12_000, "a1/a1.xml", 1, judged=True),
    "a1 backwards, edited": Job(FILES / "a1_backwards.yaml", 7200, "a1/a1.xml", -1, after="a1"),
    "a1 backwards, new": Job(FILES / "a1_backwards.yaml", 7200, "a1/a1.xml", -1),
    "so101": Job(FILES / "so101.yaml", 3000, "so101/so101.xml", judged=True),
    **{name: Job(name, 10_000) for name in ("arena", "arena_holonomic", "arena_car")},
}


class Attempt(NamedTuple):
    """When an attempt ended, how, and its mean forward speed if the robot has odometry."""

    tick: int
    outcome: float
    speed: float


def attempts(task: RobotTask, ticks: int, logbook: Logbook | None = None) -> Iterator[Attempt]:
    """Run for some ticks, pauses included, and yield each attempt as it ends."""
    speeds = []
    for tick in range(1, ticks + 1):
        observation, _ = task.tick()
        if logbook:
            logbook.note(observation, task.senses)
        if not observation.gap and "odom" in task.senses.values:
            speeds.append(task.senses.values["odom"][0, 0])
        if observation.ends_episode:
            yield Attempt(tick, observation.outcome, fmean(speeds or [0]))
            speeds = []


def is_competent(job: Job, history: list[Attempt]) -> bool:
    """Whether the last attempt was a walk with no fall, or else 18 of the last 20 succeeded."""
    if job.direction:
        return history[-1].outcome >= 0 and job.direction * history[-1].speed >= WALKING
    return competent([float(attempt.outcome > 0) for attempt in history], None)


def frozen(job: Job, brain: Brain, robot: Robot, seed: int) -> Row:
    """Return a brain's figures on fresh attempts."""
    brain.learning = False
    figures = judge(
        "frozen", RobotTask(brain, robot, seed, fresh=True), 1 if job.direction else FROZEN_REACHES
    )
    if not job.direction:
        return {"frozen": figures["succeeded"], "action_rate": figures["action_rate"]}
    walks = list(
        itertools.islice(attempts(RobotTask(brain, robot, seed, fresh=True), job.ticks), FROZEN_WALKS)
    )
    return {
        "frozen": round(fmean(job.direction * walk.speed for walk in walks), 2),
        "falls": sum(walk.outcome < 0 for walk in walks),
        "action_rate": figures["action_rate"],
    }


def measure(name: str, seed: int, models: Path) -> Row:
    """Train the default brain. One that is judged is kept, for any job that starts from it."""
    job, folder = JOBS[name], RunFolder(KEPT / f"{name}-{seed}")
    robot = with_model(load_robot(job.file), models / job.model) if job.model else load_robot(job.file)
    new = new_manifest(robot, seed)
    shutil.rmtree(folder.path, ignore_errors=True)
    if job.after:
        if not RunFolder(KEPT / f"{job.after}-{seed}").checkpoints():
            measure(job.after, seed, models)
        shutil.copytree(KEPT / f"{job.after}-{seed}", folder.path)
        training.replay(folder, str(job.file), new, training.REPLAY_ROUNDS)
    brain = Brain.from_checkpoint(start := folder.resume(new))
    logbook, history, competent_at = Logbook(robot, start), [], None
    for attempt in attempts(RobotTask(brain, robot, seed), job.ticks, logbook):
        history.append(attempt)
        competent_at = competent_at or (attempt.tick if is_competent(job, history) else None)
        if competent_at and not job.judged:
            break
    row: Row = {"task": name, "seed": seed, "ticks": competent_at, "rate_hz": robot.rate_hz}
    if job.direction:
        row["walks"] = [[tick, round(speed, 2), outcome < 0] for tick, outcome, speed in history]
    if job.judged:
        with folder.claimed():
            folder.save(training.checkpoint_of(brain, logbook))
        row |= frozen(job, brain, robot, seed)
    return row


def table() -> str:
    """Return the results so far as a Markdown table."""
    rows = []
    for name, job in JOBS.items():
        if runs := results("robots", task=name):
            ticks = median(run["ticks"] or math.inf for run in runs)
            cells = (
                name,
                f"{ticks:,.0f}" if ticks < math.inf else f"over {job.ticks:,}",
                f"{ticks / runs[0]['rate_hz'] / 60:.1f}" if ticks < math.inf else "",
                " ".join(str(run["ticks"] or f">{job.ticks}") for run in runs),
                *(" ".join(str(run[key]) for run in runs if key in run) for key in ("frozen", "action_rate")),
            )
            rows.append(cells)
    return markdown(("Task", "Median ticks", "Robot-minutes", "Each seed", "Frozen", "Action rate"), rows)


def main() -> None:
    """Do the runs that are missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="without it, the tasks that need it are left out")
    parser.add_argument("--tasks", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    warm_up()
    for seed, name in itertools.product(range(FIRST_SEED, FIRST_SEED + arguments.seeds), arguments.tasks):
        done = results("robots", task=name, seed=seed)
        if not done and (arguments.models or not JOBS[name].model):
            add_result("robots", measure(name, seed, arguments.models))
    print(table())


if __name__ == "__main__":
    main()

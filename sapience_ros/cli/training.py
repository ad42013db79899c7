"""Training in one process, as fast as it goes."""

from __future__ import annotations

import contextlib
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, TypeVar

from tqdm import tqdm, trange

from sapience_ros.body.senses import Senses
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.checkpoint.format import Checkpoint, Manifest, pack
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.journal import ATTEMPTS, BLOCK_TICKS, Journal, Row, read_journal
from sapience_ros.runs.logbook import PART, Logbook
from sapience_ros.worlds.competence import RECENT, competent
from sapience_ros.worlds.tasks import RobotTask, Task

CHECKPOINT_S = 60.0
REPLAY_ROUNDS = 2000

AnyTask = TypeVar("AnyTask", bound=Task)


def recent(attempts: Sequence[Row]) -> str:
    """Describe the last few attempts."""
    last = list(attempts)[-RECENT:]
    outcomes = [attempt["outcome"] for attempt in last]
    if set(outcomes) == {-1, 0}:  # a task such as walking has falls, and no success
        return (
            f"last return {last[-1]['reward']:.1f}, and {outcomes.count(-1)} of the last {len(last)} failed"
        )
    if any(outcomes):
        return f"{outcomes.count(1)} of the last {len(last)} succeeded"
    return f"mean return {fmean(attempt['reward'] for attempt in last):.1f}" if last else ""


def competent_at(attempts: Sequence[Row]) -> int | None:
    """Return the tick at which 18 of the last 20 attempts had first succeeded."""
    scores = []
    for attempt in attempts:
        scores.append(float(attempt["outcome"] > 0))
        if competent(scores, None):
            return int(attempt["tick"])
    return None


def summary(folder: RunFolder) -> dict[str, Any]:
    """Return the main figures of a run."""
    attempts = read_journal(folder.journal, ATTEMPTS)
    blocks = read_journal(folder.journal, "observation")
    rates = [
        row["action_rate"] for row in read_journal(folder.journal, "executed")[-10:] if "action_rate" in row
    ]
    return {
        "travelled_m": round(BLOCK_TICKS * sum(block["travelled"] for block in blocks), 1),
        "covered_m2": round(BLOCK_TICKS * sum(block["covered"] for block in blocks), 1),
        "action_rate": round(fmean(rates), 3) if rates else None,
        "ticks": folder.ticks(),
        "attempts": len(attempts),
        "recent": recent(attempts),
        "competent_at": competent_at(attempts),
        "checkpoint": str(folder.checkpoints()[-1]),
        "report": str(folder.report),
    }


@contextlib.contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Collect SIGINT and SIGTERM in a list, so that a tick or a save is never cut in half."""
    noted: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: noted.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def train(folder: RunFolder, new: Manifest, make_task: Callable[[Brain], AnyTask], ticks: int) -> AnyTask:
    """Train the brain in a claimed folder, or a new one, for some more ticks or until interrupted."""
    brain = Brain.from_checkpoint(resumed := folder.resume(new))
    brain.set_goal(None)
    task, journal, saved_s = make_task(brain), Journal(folder.journal), time.monotonic()
    senses: Senses | None = getattr(task, "senses", None)
    logbook = Logbook(senses.robot, resumed) if senses else None
    said: set[str] = set()
    warm_up()
    with noting_signals() as interrupts, tqdm(total=ticks, unit="tick", desc="learning") as bar:
        for tick in range(ticks):
            observation, executed = task.tick()
            executed.tick = observation.tick
            if senses and logbook:
                logbook.note(observation, senses)
            for topic, value in (brain.signals | {"executed": executed}).items():
                journal.note(topic, value)
            if observation.ends_episode:
                bar.set_postfix_str(recent(journal.attempts), refresh=False)
            if observation.gap and isinstance(task, RobotTask):
                for key, sentence in task.senses.notices(tick / new.shape.rate_hz).items():
                    if key not in said:
                        said.add(key)
                        bar.write(sentence, file=sys.stderr)
            bar.update()
            if interrupts:
                break
            if time.monotonic() > saved_s + CHECKPOINT_S:
                saved_s = time.monotonic()
                try:
                    folder.save(checkpoint_of(brain, logbook))
                except OSError as error:
                    bar.write(f"could not save, so the last checkpoint stays: {error}", file=sys.stderr)
        folder.save(checkpoint_of(brain, logbook))
    return task


def checkpoint_of(brain: Brain, logbook: Logbook | None) -> Checkpoint:
    """Return a brain's checkpoint, with the logbook of its robot if it has one."""
    parts = {PART: pack(logbook.state())} if logbook else {}
    return Checkpoint(brain.manifest(), parts).joined(brain.checkpoint())


def replay(folder: RunFolder, name: str, new: Manifest, rounds: int) -> None:
    """Train the brain in a claimed folder on its stored steps alone, under the reward of a robot file."""
    brain = Brain.from_checkpoint(folder.resume(new))
    if not (steps := brain.stored_steps()):
        raise SapienceError(
            f"{folder.path} has too few steps that this reward can be worked out for; "
            "it can use only sensors that were in the robot file then, and no large image"
        )
    warm_up()
    with noting_signals() as interrupts:
        for _ in trange(rounds, unit="update", desc=f"replaying {steps:,} steps"):
            brain.rehearse()
            if interrupts:
                break
        brain.ticks += 1  # so that the brain from before is kept
        folder.keep_robot(name, new)
        folder.save(brain.checkpoint())

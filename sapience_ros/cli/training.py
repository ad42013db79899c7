"""Training in one process, as fast as it goes."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from sapience_ros.body.senses import Senses
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.checkpoint.format import Checkpoint, Manifest, pack
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.cli.interrupts import noting_signals
from sapience_ros.cli.progress import progress, say
from sapience_ros.cli.summary import recent
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.journal import Journal
from sapience_ros.runs.logbook import PART, Logbook
from sapience_ros.runs.watch import Watch
from sapience_ros.worlds.tasks import RobotTask, Task

CHECKPOINT_S = 60.0
REPLAY_ROUNDS = 4000

AnyTask = TypeVar("AnyTask", bound=Task)


def train(folder: RunFolder, new: Manifest, make_task: Callable[[Brain], AnyTask], ticks: int) -> AnyTask:
    """Train the brain in a claimed folder, or a new one, for some more ticks or until interrupted."""
    brain = Brain.from_checkpoint(resumed := folder.resume(new))
    brain.set_goal(None)
    task, journal, saved_s = make_task(brain), Journal(folder.journal), time.monotonic()
    senses: Senses | None = getattr(task, "senses", None)
    logbook = Logbook(senses.robot, resumed) if senses else None
    watch = Watch(journal, senses) if senses else None
    said: set[str] = set()
    warm_up()
    with noting_signals() as interrupts, progress("learning", ticks, "tick") as bar:
        for tick in range(ticks):
            observation, executed = task.tick()
            executed.tick = observation.tick
            if senses and logbook and watch:
                logbook.note(observation, senses)
                watch.note(observation)
            for topic, value in (brain.signals | {"executed": executed}).items():
                journal.note(topic, value)
            if observation.ends_episode:
                bar.set_postfix_str(recent(journal.attempts), refresh=False)
            if observation.gap and isinstance(task, RobotTask):
                for key, sentence in task.senses.notices(tick / new.shape.rate_hz).items():
                    if key not in said:
                        said.add(key)
                        say(sentence)
            bar.update()
            if interrupts:
                break
            if time.monotonic() > saved_s + CHECKPOINT_S:
                saved_s = time.monotonic()
                try:
                    folder.save(checkpoint_of(brain, logbook))
                except OSError as error:
                    say(f"could not save, so the last checkpoint stays: {error}")
        folder.save(checkpoint_of(brain, logbook))
    return task


def checkpoint_of(brain: Brain, logbook: Logbook | None) -> Checkpoint:
    """Return a brain's checkpoint, with the logbook of its robot if it has one."""
    parts = {PART: pack(logbook.state())} if logbook else {}
    return Checkpoint(brain.manifest(), parts).joined(brain.checkpoint())


def replay(folder: RunFolder, name: str, new: Manifest, rounds: int) -> None:
    """Train the brain in a claimed folder on its stored steps alone, under the reward of a robot file."""
    start = folder.prepare(new)
    brain = Brain.from_checkpoint(start.checkpoint)
    if not (steps := brain.stored_steps()):
        raise SapienceError(
            f"{folder.path} has too few steps that this reward can be worked out for; "
            "it can use only sensors that were in the robot file then, and no large image"
        )
    warm_up()
    with noting_signals() as interrupts, progress(f"replaying {steps:,} steps", rounds, "update") as bar:
        for _ in range(rounds):
            brain.rehearse()
            bar.update()
            if interrupts:
                break
        brain.ticks += 1  # so that the brain from before is kept
        folder.adopt(name, start)
        folder.save(brain.checkpoint())

"""A bag as ticks, with an account of what became of each."""

from __future__ import annotations

from collections import Counter
from typing import Any

from sapience_ros.body.attempts import attempts_random
from sapience_ros.body.goal import Goal
from sapience_ros.body.senses import Senses
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Executed, Observation, Sizes, Source
from sapience_ros.worlds.bags.bag import MOVING, STATIC, Bag
from sapience_ros.worlds.bags.demonstration import Demonstration, Reply

ANSWER_SHARE = 0.75  # the answer to a tick's readings is the command in force this far toward the next


class Playback:
    """Turns a bag into observations. Its commands count as a person's."""

    def __init__(self, bag: Bag, sizes: Sizes) -> None:
        self.bag, self.sizes, robot = bag, sizes, bag.robot
        recorded = bag.topics
        goals = {name: sensor for name, sensor in robot.sensors.items() if isinstance(sensor, Goal)}
        # The person drove to the recorded goals, so none is made up between them.
        given = {
            name: g.model_copy(update={"roam_m": None}) for name, g in goals.items() if g.topic in recorded
        }
        self.robot = robot = robot.model_copy(update={"sensors": robot.sensors | given})
        self._commanded = robot.motors.topic in recorded
        self._objection = ""  # to imitating any of it
        if not self._commanded:
            self._objection = f"the bag has no commands on {robot.motors.topic}"
        elif absent := [goal.topic for goal in goals.values() if goal.topic not in recorded]:
            self._objection = f"the bag has no goals on {absent[0]}, so the person's aim is unknown"
        elif robot.attempts.target:
            self._objection = "attempts.target is drawn at random, so the person's aim is unknown"
        self.senses = Senses(robot, sizes, random=attempts_random(0, 0))
        self.demonstration = Demonstration(robot, self._channel)
        self.ticks = self.used = self.imitated = 0
        self._skipped: Counter[str] = Counter()
        self._unimitated: Counter[str] = Counter()
        self._sentences: dict[str, str] = {}
        self._remarks: dict[tuple[str, str], str] = {}
        self._messages = bag.messages()
        self._next = next(self._messages, None)
        self._executed, self._reply = Executed(sizes), Reply()

    def tick(self) -> tuple[Observation, Executed]:
        """Return what was seen and done on the next tick."""
        now_s = self.ticks / self.robot.rate_hz
        self.ticks += 1
        self._play(now_s)
        self.senses.watching = self._reply.levels is not None or not self._commanded
        if self.senses.pause:
            self.senses.pause.play_the_helpers()
        observation = self.senses.observe(self._executed, self.bag.start_s + now_s)
        self._count(observation, self.bag.start_s + now_s)
        for name, reading in self.senses.readings.items():
            self._remarks |= {
                (name, key): text for key, text in reading.remarks(self.bag.start_s + now_s).items()
            }
        self._play(until_s := now_s + ANSWER_SHARE / self.robot.rate_hz)
        self._executed = Executed(self.sizes)
        self._reply = levels, objection = self.demonstration.reply(now_s, until_s)
        if levels is not None and not observation.ends_episode and not observation.fault:
            self._executed.levels = self._executed.physical = levels
            # As a stop, the world model learns what the levels did, and nothing learns to choose them.
            self._executed.source = Source.STOP if self._objection or objection else Source.TELEOP
        return observation, self._executed

    def figures(self) -> dict[str, Any]:
        """Return how many of the ticks so far were used, imitated and skipped, and why."""
        return {
            "ticks": self.ticks,
            "used": self.used,
            "imitated": self.imitated,
            "skipped": self.ticks - self.used,
            "why_skipped": {self._sentences[key]: count for key, count in self._skipped.most_common()},
            "why_not_imitated": dict(self._unimitated.most_common()),
            "notes": [
                *self.bag.notes(),
                *(f"sensor {name}: {text}" for (name, _), text in self._remarks.items()),
                *(f"{count:,} {remark}" for remark, count in self.demonstration.remarks.most_common()),
            ],
        }

    def _count(self, observation: Observation, now_s: float) -> None:
        if not observation.gap:
            self.used += 1
            if observation.source == Source.TELEOP:
                self.imitated += 1
            else:
                self._unimitated[self._objection or self._reply.objection] += 1
            return
        # A sensor's cause may hold figures, so its ticks are counted under its name.
        key = sentence = self.senses.gaps.latest
        if faults := self.senses.faults(now_s):
            key, cause = next(iter(faults.items()))
            sentence = f"sensor {key}: {cause}"
        elif not self.senses.watching and self._reply.objection:
            key = sentence = self._reply.objection
        self._skipped[key] += 1
        self._sentences[key] = sentence

    def _play(self, until_s: float) -> None:
        while self._next and self._next[0] <= until_s + 1e-6:
            time_s, topic, message = self._next
            self._next = next(self._messages, None)
            if topic == STATIC:
                self.senses.receive_transforms(message)
            elif topic == MOVING:
                self.senses.transforms.add(message)
                self.senses.frames.add(message, self.bag.start_s + time_s)
            if topic == self.robot.reward.topic:
                self.senses.give(message.data)
            self.senses.receive(topic, message, self.bag.start_s + time_s)
            self.demonstration.receive(topic, message, time_s)

    def _channel(self, name: str) -> float:
        sensor, index = self.robot.locate(name)
        return float(self.senses.readings[sensor].values[index or 0])


def require_usable(bag: Bag, ticks: int) -> None:
    """Raise, with the causes, unless one of a bag's first ticks can be learned from."""
    shape = bag.robot.shape()
    playback = Playback(bag, Sizes(shape.inputs, len(shape.motors)))
    while playback.ticks < ticks:
        playback.tick()
        if playback.used:
            return
    raise SapienceError(f"{bag.path} has no usable tick: {'; '.join(_reasons(playback.figures()))}")


def describe(figures: dict[str, Any]) -> str:
    """Return a playback's figures as lines of text."""
    counts = (
        "{ticks:,} ticks of the bag: {used:,} used, {imitated:,} of them imitated, and {skipped:,} skipped"
    )
    return "\n  ".join([counts.format_map(figures), *_reasons(figures)])


def _reasons(figures: dict[str, Any]) -> list[str]:
    return [
        *(f"{count:,} skipped: {why}" for why, count in figures["why_skipped"].items()),
        *(f"{count:,} not imitated: {why}" for why, count in figures["why_not_imitated"].items()),
        *figures["notes"],
    ]


class BagTask:
    """A brain that watches a recording."""

    def __init__(self, brain: Brain, bag: Bag) -> None:
        self.brain, self.playback = brain, Playback(bag, brain.sizes)
        self.senses = self.playback.senses

    def tick(self) -> tuple[Observation, Executed]:
        """Run one tick, and return what was seen and done."""
        observation, executed = self.playback.tick()
        self.brain.think(observation)
        return observation, executed

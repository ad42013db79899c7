"""A robot file played by its built-in world, in one process and with no ROS."""

from __future__ import annotations

from collections.abc import Mapping

from sapience_ros.body.attempts import attempts_random
from sapience_ros.body.reflex import Reflex
from sapience_ros.body.robot import Robot
from sapience_ros.body.senses import Senses
from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Executed, MotorCommand, Observation, Sizes, Source
from sapience_ros.worlds.arena import Arena
from sapience_ros.worlds.gazebo.client import find_gazebo
from sapience_ros.worlds.gazebo.model_arena import ModelArena
from sapience_ros.worlds.gazebo.worlds import GAZEBO_WORLDS
from sapience_ros.worlds.line_follower import LineFollower
from sapience_ros.worlds.linked import Linked
from sapience_ros.worlds.mujoco.world import MujocoWorld
from sapience_ros.worlds.pendulum import Pendulum
from sapience_ros.worlds.reacher import Reacher
from sapience_ros.worlds.world import World

WORLDS: dict[str, type[World]] = {
    "arena": Arena,
    "reacher": Reacher,
    "line_follower": LineFollower,
    "pendulum": Pendulum,
    "mujoco": MujocoWorld,
}


def world_class(robot: Robot, *, gazebo: bool = False) -> type[World]:
    """Return the kind of world that plays a robot, or say why none can."""
    if robot.simulator is None:
        raise SapienceError(f"simulator: to be simulated, a robot needs a world: {', '.join(WORLDS)}")
    name = robot.simulator.world
    if gazebo and name not in GAZEBO_WORLDS:
        raise SapienceError(f"simulator: Gazebo plays {' and '.join(GAZEBO_WORLDS)}, and not {name}")
    kind = (GAZEBO_WORLDS if gazebo else WORLDS)[name]
    if gazebo and robot.simulator.model:
        kind = ModelArena
    kind.require_fit(robot, name)
    if gazebo:
        find_gazebo()
    return kind


def build_world(
    robot: Robot, seed: int, tick: int = 0, *, fresh: bool = False, gazebo: bool = False
) -> World:
    """Return the world that plays a robot.

    Its attempts depend on the `tick` that the brain starts from, so a resumed run meets new ones.
    `fresh` attempts come from a random stream that training never uses.
    """
    return world_class(robot, gazebo=gazebo)(robot, attempts_random(seed, tick, fresh=fresh))


class Simulation:
    """A world, with the same senses and reflex around it as the graph has."""

    def __init__(self, robot: Robot, sizes: Sizes, world: World) -> None:
        self.robot = robot
        self.world, self.linked = world, Linked(world)
        self.senses = Senses(robot, sizes, random=world.random.spawn(1)[0])
        self.reflex = Reflex(robot, sizes)
        self.executed = Executed(sizes)
        self._topics = {topic: topic.lstrip("/") for topic in robot.subscriptions()}
        self.readings: dict[str, Message] = {}
        self._now_s = 0.0

    def observe(self) -> Observation:
        """Read the sensors, to begin a tick."""
        self._read(self._now_s)
        if self.world.localises:
            self.senses.frames.add(self.readings["tf"], self._now_s)
        for topic, name in self._topics.items():
            self.senses.receive(topic, self.readings[name], self._now_s)
        if self.senses.pause:
            self.senses.pause.play_the_helpers()
        return self.senses.observe(self.executed, self._now_s)

    def act(self, observation: Observation, bids: Mapping[Source, MotorCommand]) -> None:
        """Carry out the winning bid, to end a tick."""
        self.executed = self.reflex.act(observation, bids, self._now_s)
        if observation.ends_episode:
            self.linked.next_attempt()
        elif not self.linked.holds(observation):
            parts = self.linked.settings.readings_per_tick
            for part in range(parts):
                if part:
                    self._read(now_s := self._now_s + part / parts / self.robot.rate_hz)
                    self.reflex.react(now_s)
                values = self.reflex.values()
                self.linked.advance(
                    self.linked.idle if values is None else values, 1 / parts / self.robot.rate_hz
                )
        self._now_s += 1 / self.robot.rate_hz

    def _read(self, now_s: float) -> None:
        self.readings = self.linked.readings()
        for topic, name in self._topics.items():
            self.reflex.receive(topic, self.readings[name], now_s)

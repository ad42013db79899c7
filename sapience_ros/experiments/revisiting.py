"""Behaviour memory on simulated robots: `homing` with a lidar, and `posing` with an arm."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.patches import Circle

from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.signals import MotorCommand, Source
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.experiments.trial import Plan, Result, Table, dots, mean, panels
from sapience_ros.worlds.arena import HALF_SIDE_M, PILLAR_RADIUS_M, Arena
from sapience_ros.worlds.reacher import Reacher
from sapience_ros.worlds.simulation import Simulation
from sapience_ros.worlds.world import World

TRIPS = 20


class Room(Arena):
    """The arena's walls, with a block in one corner, a short wall and two pillars."""

    pillars = np.array(
        [(x, y) for x in (-1.8, -1.45, -1.1, -0.75) for y in (1.1, 1.45, 1.8)]
        + [(0.7, -1.8), (0.7, -1.45), (0.7, -1.1), (1.8, 1.8), (0.7, 0.7), (-0.8, -0.6)]
    )


class Arm(Reacher):
    """Starts in any pose."""

    def reset(self) -> None:
        super().reset()
        self.angles = self.random.uniform(-math.pi, math.pi, 2)


class Outing:
    """A robot with no task, which wanders and is then sent back to places. Only behaviour memory runs."""

    def __init__(self, robot: Robot, world: type[World], seed: int) -> None:
        self.brain = Brain(robot.shape(), seed=seed)
        for region in REGIONS.keys() - {"behavior_memory"}:
            self.brain.leave_out(region)
        self.world = world(robot, np.random.default_rng(seed))
        self.simulation = Simulation(robot, self.brain.sizes, self.world)
        self.random, self.held = np.random.default_rng([seed, 1]), MotorCommand(self.brain.sizes, active=True)

    def tick(self) -> None:
        """Run one tick. Without a goal, an arm holds random speeds, and a base makes straight runs."""
        if not isinstance(self.world, Room):
            if self.random.random() < 1 / 20:
                self.held.levels = self.random.uniform(-1, 1, 2)
        elif self.random.random() < (1 / 100 if self.held.levels[0] > 0 else 1 / 8):
            self.held.levels = (-1, self.random.choice([-1, 1])) if self.held.levels[0] > 0 else (1, 0)
        observation = self.simulation.observe()
        self.simulation.act(observation, {**self.brain.think(observation), Source.DELIBERATE: self.held})

    def carry(self) -> None:
        """Put the robot somewhere else."""
        self.world.reset()
        self.simulation = Simulation(self.simulation.robot, self.brain.sizes, self.world)

    def trip(self, limit: int, where: Callable[[Any], Any], *, pursuing: bool) -> tuple[Any, list[Any]]:
        """Show a place, carry the robot off, and return the place and the path until it stops."""
        self.brain.set_goal(None)
        self.carry()
        shown = where(self.world)
        self.tick()
        self.brain.set_goal(self.brain.record_goal() if pursuing else None)
        self.carry()
        path = [where(self.world)]
        while len(path) <= limit and self.brain.goal_status in ("idle", "pursuing"):
            self.tick()
            path.append(where(self.world))
        return shown, path


def _without_task(name: str, sensors: dict[str, Any]) -> Robot:
    robot = load_robot(name).model_dump(exclude={"reward"})
    return Robot.model_validate(
        robot | {"sensors": {k: v or robot["sensors"][k] for k, v in sensors.items()}}
    )


def _trips(
    outing: Outing, wander: int, limit: int, where: Callable[[Any], Any]
) -> list[tuple[Any, list[Any]]]:
    for _ in range(wander):
        outing.tick()
    outing.brain.learning = False
    return [outing.trip(limit, where, pursuing=bool(wander)) for _ in range(TRIPS)]


def _shares(trips: list[tuple[Any, list[Any]]], near: Callable[[Any, Any], bool]) -> tuple[float, float]:
    """Return the shares of trips that end at their goal, and that pass it at any time."""
    ended = mean([near(shown, path[-1]) for shown, path in trips])
    return ended, mean([any(near(shown, place) for place in path) for shown, path in trips])


def _rows(shares: dict[str, list[tuple[float, float]]]) -> Table:
    return {
        name: {"ended there": mean([e for e, _ in each]), "passed there": mean([p for _, p in each])}
        for name, each in shares.items()
    }


def homing(plan: Plan) -> Result:
    """Wander for 30 minutes, then return to within 0.4 m of a shown place in 2 minutes."""
    scan = {"type": "laser_scan", "topic": "scan", "sectors": 72}
    odometry = {"type": "odometry", "topic": "odom", "pose": True}
    bodies = {
        "lidar and odometry": (_without_task("arena", {"scan": scan, "odom": odometry}), 18_000),
        "random walk": (_without_task("arena", {"scan": scan}), 0),
        **({} if plan.quick else {"lidar alone": (_without_task("arena", {"scan": scan}), 18_000)}),
    }
    trips = {
        name: [_trips(Outing(robot, Room, seed), wander, 1200, Room.position) for seed in plan.seeds()]
        for name, (robot, wander) in bodies.items()
    }
    shares = {
        name: [_shares(t, lambda a, b: math.dist(a, b) < 0.4) for t in each] for name, each in trips.items()
    }
    figure, (bars, room) = panels(2)
    dots(bars, {name: [ended for ended, _ in each] for name, each in shares.items()}, "Ended within 0.4 m")
    for x, y in Room.pillars:
        room.add_patch(Circle((x, y), PILLAR_RADIUS_M, color="0.6"))
    for number, (shown, path) in enumerate(
        trips["lidar and odometry" if plan.quick else "lidar alone"][0][:6]
    ):
        room.plot(*np.transpose(path), f"C{number}o-", markevery=[0], markersize=4)
        room.plot(*shown, f"C{number}*", markersize=11)
    room.set(xlim=(-HALF_SIDE_M, HALF_SIDE_M), ylim=(-HALF_SIDE_M, HALF_SIDE_M), aspect="equal")
    room.set_title("The first six trips, dot to star", fontsize=10)
    return Result(_rows(shares), figure)


def posing(plan: Plan) -> Result:
    """Babble for 20 minutes, then bring both joints within 0.1 rad of a shown pose in 20 s."""
    robot = _without_task("reacher", {"joints": None})

    def near(shown: Any, angles: Any) -> bool:
        return bool(np.abs(np.angle(np.exp(1j * (shown - angles)))).max() < 0.1)

    trips = {
        name: [_trips(Outing(robot, Arm, seed), babble, 200, lambda arm: arm.angles) for seed in plan.seeds()]
        for name, babble in {"after babbling": 12_000, "random walk": 0}.items()
    }
    shares = {name: [_shares(t, near) for t in each] for name, each in trips.items()}
    figure, (bars, joints) = panels(2)
    dots(bars, {name: [ended for ended, _ in each] for name, each in shares.items()}, "Ended within 0.1 rad")
    for shown, path in trips["after babbling"][0]:
        joints.plot(
            np.arange(len(path)) / 10, np.abs(np.angle(np.exp(1j * (shown - np.array(path))))).max(axis=1)
        )
    joints.set(xlabel="s", ylabel="rad")
    joints.set_title("The worse joint's error on each trip", fontsize=10)
    return Result(_rows(shares), figure)

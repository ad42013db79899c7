"""Behaviour memory in a maze: after random actions alone, go to any place that has been shown."""

from __future__ import annotations

import itertools
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete
from matplotlib.axes import Axes

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.experiments.trial import Plan, Result, Table, dots, mean, panels

SIDE, SHADES = 7, 4
STEP_LIMIT, PAIRS = 150, 100
Pose = tuple[complex, complex]  # a cell and a heading


class Maze:
    """A perfect maze. Seen from above, the input is the cell and the actions are the four directions.

    In the first person, the actions are forward, left and right. The input is what five rays show, from
    left to right: how far each one's wall is, and which of four shades it has.
    """

    def __init__(self, seed: int, *, first_person: bool) -> None:
        self.first_person, self.random = first_person, np.random.default_rng(seed)
        self.cells = [complex(x, y) for x, y in itertools.product(range(SIDE), repeat=2)]
        self.doors: set[complex] = set()  # each is halfway between two cells
        way, seen = [0j], {0j}
        while way:
            fresh = [cell for cell in self.cells if abs(cell - way[-1]) == 1 and cell not in seen]
            if fresh:
                way.append(fresh[self.random.integers(len(fresh))])
                seen.add(way[-1])
                self.doors.add((way[-1] + way[-2]) / 2)
            else:
                way.pop()
        self.shades = self.random.integers(SHADES, size=(2 * SIDE + 1,) * 2)
        self.actions = 3 if first_person else 4
        self.poses = [(cell, 1j**turn) for cell in self.cells for turn in range(4 if first_person else 1)]
        self.views = {pose: self._view(*pose) for pose in self.poses}

    def step(self, pose: Pose, action: int) -> Pose:
        """Return where an action leads."""
        cell, heading = pose
        if self.first_person and action:
            return cell, heading * (1j if action == 1 else -1j)
        way = heading if self.first_person else 1j**action
        return (cell + way if cell + way / 2 in self.doors else cell), heading

    def pose(self) -> Pose:
        """Return a random pose."""
        return self.poses[self.random.integers(len(self.poses))]

    def shortest(self, start: Pose, goal: complex) -> int:
        """Return the fewest actions from a pose to a cell."""
        steps, edge = {start: 0}, deque([start])
        while (pose := edge.popleft())[0] != goal:
            for after in (self.step(pose, action) for action in range(self.actions)):
                if after not in steps:
                    steps[after] = steps[pose] + 1
                    edge.append(after)
        return steps[pose]

    def _view(self, cell: complex, heading: complex) -> list[float]:
        if not self.first_person:
            return [cell.real, cell.imag]
        return [
            part
            for angle in (1.5, 0.6, 0, -0.6, -1.5)
            for part in self._ray(cell, heading * np.exp(1j * angle))
        ]

    def _ray(self, start: complex, direction: complex) -> tuple[float, float]:
        cell = start
        for length in itertools.count(0.0, 0.02):
            offset = start + length * direction - cell
            if max(abs(offset.real), abs(offset.imag)) > 0.5:
                way = (
                    np.sign(offset.real) if abs(offset.real) > abs(offset.imag) else 1j * np.sign(offset.imag)
                )
                if (wall := cell + way / 2) not in self.doors:
                    break
                cell += way
        return length, float(self.shades[round(2 * wall.real + 1), round(2 * wall.imag + 1)])


class Trips(NamedTuple):
    """How some start and goal pairs went."""

    reached: float
    detour: float  # the median path over the shortest, of those reached
    traps: list[tuple[complex, complex]]  # where it believed it had arrived, and where the goal was


def explore(maze: Maze, seed: int, layers: int) -> Brain:
    """Return a brain that has watched a random walk. The other regions play no part, and are left out."""
    pose, action = maze.pose(), None
    views = Box(-np.inf, np.inf, (len(maze.views[pose]),))
    brain = Brain.for_spaces(views, Discrete(maze.actions), seed, {"behavior_memory": {"layers": layers}})
    for region in REGIONS.keys() - {"behavior_memory"}:
        brain.leave_out(region)
    for _ in range(40_000 if maze.first_person else 15_000):
        brain.step(maze.views[pose], executed=action)
        pose = maze.step(pose, action := int(maze.random.integers(maze.actions)))
    brain.learning = False
    return brain


def travel(maze: Maze, brain: Brain | None, seed: int) -> Trips:
    """Try some pairs, with the brain or by a random walk."""
    maze.random, walk = np.random.default_rng([seed, 1]), np.random.default_rng([seed, 2])
    detours, traps = [], []
    pairs = ((maze.pose(), maze.pose()) for _ in itertools.count())
    for pose, goal in itertools.islice((pair for pair in pairs if pair[0][0] != pair[1][0]), PAIRS):
        shortest = maze.shortest(pose, goal[0])
        if brain:
            brain.step(maze.views[goal], truncated=True)
            brain.set_goal(brain.record_goal())
        for steps in range(1, STEP_LIMIT + 1):
            action = brain.step(maze.views[pose]) if brain else int(walk.integers(maze.actions))
            if brain and brain.goal_status == "arrived":
                traps.append((pose[0], goal[0]))
                break
            if (pose := maze.step(pose, action))[0] == goal[0]:
                detours.append(steps / shortest)
                break
    return Trips(len(detours) / PAIRS, float(np.median(detours)), traps)


def _draw(axes: Axes, maze: Maze, trips: Trips) -> None:
    for cell, way in itertools.product(maze.cells, (1, 1j, -1, -1j)):
        if cell + way / 2 not in maze.doors:
            ends = cell + way / 2 + np.array([0.5j, -0.5j]) * way
            axes.plot(ends.real, ends.imag, "k")
    for trap, goal in trips.traps:
        axes.plot([trap.real, goal.real], [trap.imag, goal.imag], "r:x", markevery=[0])
        axes.plot(goal.real, goal.imag, "g*")
    axes.set_title("Look-alikes (x) of first-person goals (star)", fontsize=10)
    axes.set(aspect="equal", xticks=[], yticks=[])


def run(plan: Plan) -> Result:
    """Compare one layer and four with a random walk."""
    table: Table = {}
    figure, axes = panels(3)
    worst: list[tuple[Maze, Trips]] = []
    for panel, view in zip(
        axes, ["from above"] if plan.quick else ["from above", "first person"], strict=False
    ):
        mazes = {seed: Maze(seed, first_person=view == "first person") for seed in plan.seeds()}
        trips: dict[str, Any] = {"random walk": [travel(maze, None, seed) for seed, maze in mazes.items()]}
        for layers in (1, 4):
            name = f"{layers} layer{'s' * (layers > 1)}"
            trips[name] = [
                travel(mazes[seed], explore(mazes[seed], seed, layers), seed) for seed in plan.seeds()
            ]
        for name, each in trips.items():
            table[f"{view}, {name}"] = {
                "reached": mean([one.reached for one in each]),
                "path over shortest": round(float(np.median([one.detour for one in each])), 2),
                "stopped at a look-alike": mean([len(one.traps) / PAIRS for one in each]),
            }
        dots(panel, {name: [one.reached for one in each] for name, each in trips.items()}, f"Reached, {view}")
        worst += zip(mazes.values(), trips["4 layers"], strict=True)
    _draw(axes[2], *max(worst, key=lambda each: len(each[1].traps)))
    return Result(table, figure)

"""Control that stays good when commands land late (`delay`), or the world moves between ticks (`pushes`)."""

from __future__ import annotations

import itertools
import math
from types import SimpleNamespace as Record
from typing import Any

import gymnasium
import numpy as np

from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import load_robot
from sapience_ros.body.sensors import Message
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.signals import MotorCommand, Source
from sapience_ros.experiments.competence import steps_to_competence
from sapience_ros.experiments.trial import Plan, Result, Table, dots, mean, panels, play
from sapience_ros.worlds.links import DelayedActions
from sapience_ros.worlds.pendulum import Pendulum
from sapience_ros.worlds.robot_env import RobotEnv
from sapience_ros.worlds.simulation import Simulation

PENDULUM_CAP, ARENA_CAP = 6000, 10_000
PUSH_S, PUSH_NM, LEAN_RAD, CLOSE_RAD = 0.03, 1.5, 0.25, 0.1
LAW = {
    "of": "joints.lean.position", "gain": 10, "rate": "joints.lean.velocity", "damping": 1.2,
    "lowest": -LEAN_RAD, "highest": LEAN_RAD,
}  # fmt: skip


def _changed(name: str, **sections: Any) -> Robot:
    return Robot.model_validate(load_robot(name).model_dump() | sections)


def _late_arena(delay_s: float, jitter_s: float = 0.05) -> RobotEnv:
    link = {"delay_s": delay_s, "jitter_s": jitter_s}
    return RobotEnv(_changed("arena", simulator={"world": "arena", "commands": link}))


def late_pendulum(seed: int, told: int | None, cap: int) -> int:
    """Return the steps to a mean return of -300 with 3 steps of delay. `told` is the delay it is given."""
    env = DelayedActions(gymnasium.make("Pendulum-v1"), 3)
    brain = Brain.for_spaces(env.observation_space, env.action_space, seed, delay=told)
    return steps_to_competence(brain, env, seed, -300, cap)


def late_arena(seed: int, delay_s: float, told_s: float | None) -> int:
    """Return the steps to competence in the arena."""
    env = _late_arena(delay_s, 0.05 if delay_s else 0)
    brain = Brain(env.robot.shape(), Settings().changed({"belief_network.delay_s": told_s}), seed)
    return steps_to_competence(brain, env, seed, None, ARENA_CAP)


def estimate(seed: int, delay_s: float) -> float:
    """Return the delay, in ticks, that a new brain finds in two minutes in the arena."""
    env = _late_arena(delay_s, 0)
    brain = Brain(env.robot.shape(), Settings().changed({"effort": 0}), seed)
    for _ in itertools.islice(play(brain, env, seed), 1200):
        pass
    return float(brain.signals["foresight"].delay)


def delay(plan: Plan) -> Result:
    """Learn with late commands, beside compensation turned off, and check the estimate."""
    told: dict[str, int | None] = {"estimated": None, "off": 0, **({} if plan.quick else {"stated": 3})}
    caps = PENDULUM_CAP // 2 if plan.quick else PENDULUM_CAP, ARENA_CAP
    steps = {
        "Pendulum": {
            name: [late_pendulum(seed, d, caps[0]) for seed in plan.seeds(3)] for name, d in told.items()
        }
    }
    if not plan.quick:
        cases = {"no delay": (0, None, 5), "estimated": (0.3, None, 5), "off": (0.3, 0, 3)}
        steps["arena"] = {
            name: [late_arena(seed, late_s, told_s) for seed in plan.seeds(seeds)]
            for name, (late_s, told_s, seeds) in cases.items()
        }
    table: Table = {}
    figure, axes = panels(3)
    for panel, cap, (task, groups) in zip(axes, caps, steps.items(), strict=False):
        dots(panel, groups, f"{task}, 300 ms late: steps, up to {cap:,}")
        for name, each in groups.items():
            solved = f"{sum(count < cap for count in each)} of {len(each)}"
            table[f"{task}, {name}"] = {"median steps": int(np.median(each)), "solved": solved}
    true = np.array([0, 5] if plan.quick else [0, 0.5, 1, 2, 3, 4, 5])
    found = np.array([[estimate(seed, ticks / 10) for ticks in true] for seed in plan.seeds(2)])
    table["estimate, 0 to 500 ms"] = {"worst error, ticks": float(np.abs(found - true).max())}
    axes[2].plot(100 * true, 100 * found.T, "ko")
    axes[2].plot([0, 500], [0, 500])
    axes[2].set(xlabel="delay, ms", ylabel="estimate, ms")
    return Result(table, figure)


class Pushed(Pendulum):
    """Starts upright, and is asked for a random lean. A random torque changes every 30 ms or so."""

    def reset(self) -> None:
        self.angle, self.speed, self.push_nm = math.pi, 0.0, 0.0
        self.wanted = self.random.uniform(-LEAN_RAD, LEAN_RAD)

    def advance(self, command: Doubles, seconds: float) -> None:
        if self.noise.random() < seconds / PUSH_S:
            self.push_nm = self.noise.uniform(-PUSH_NM, PUSH_NM)
        super().advance(command + self.push_nm, seconds)

    def readings(self) -> dict[str, Message]:
        lean = self.angle - math.pi
        joints = Record(
            name=["lean", "error"], position=[lean, lean - self.wanted], velocity=[self.speed] * 2
        )
        return {"joint_states": joints}


def leaning(seed: int, *, law: bool, brain: bool, ticks: int) -> float:
    """Return the share of the last third's attempts, of 10 s on a 5 Hz tick, spent close to the lean."""
    axis = {"min": -1.5, "max": 1.5, "acceleration": 300, "feedback": LAW if law else None}
    terms = {
        "up": {"of": "joints.lean.position", "above": -9, "weight": 1},
        "close": {"of": "joints.error.position", "squared": True, "weight": -5},
        "fell": {"of": "joints.lean.position", "above": 0.7, "weight": -1, "ends": "failure"},
        "fell_back": {"of": "joints.lean.position", "below": -0.7, "weight": -1, "ends": "failure"},
    }
    robot = _changed(
        "pendulum",
        rate_hz=5,
        simulator={"world": "pendulum", "readings_per_tick": 10},
        sensors={
            "joints": {
                "type": "joint_state",
                "topic": "joint_states",
                "joints": ["lean", "error"],
                "velocity": True,
            }
        },
        motors={"type": "joints", "topic": "effort", "command": "effort", "joints": {"lean": axis}},
        reward={"terms": terms, "time_limit_s": 10},
    )
    mind, world = Brain(robot.shape(), seed=seed), Pushed(robot, np.random.default_rng(seed))
    simulation, close = Simulation(robot, mind.sizes, world), [0]
    upright = {Source.DELIBERATE: MotorCommand(mind.sizes, active=True)}
    for _ in range(ticks):
        observation = simulation.observe()
        close[-1] += not observation.gap and abs(world.angle - math.pi - world.wanted) < CLOSE_RAD
        close += [0] * observation.ends_episode
        simulation.act(observation, mind.think(observation) if brain else upright)
    return mean(np.array(close[-len(close) // 3 : -1]) / 50)


def pushes(plan: Plan) -> Result:
    """Hold a lean with the feedback law aimed upright, with the brain, and with the brain aiming the law."""
    drivers = {"reflex alone": (True, False), "brain alone": (False, True), "both": (True, True)}
    shares = {
        name: [
            leaning(seed, law=law, brain=brain, ticks=1200 if plan.quick else 3000) for seed in plan.seeds(5)
        ]
        for name, (law, brain) in drivers.items()
    }
    figure, (panel,) = panels(1)
    dots(panel, shares, f"Share of the time within {CLOSE_RAD} rad of the lean")
    return Result({name: {"time close": mean(each)} for name, each in shares.items()}, figure)

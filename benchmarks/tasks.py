"""The benchmark's tasks, and the one measure that every learner is held to."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import gymnasium

from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.worlds.competence import competent
from sapience_ros.worlds.robot_env import RobotEnv

WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Task:
    """A Gymnasium task with a threshold on the return, or a shipped robot."""

    name: str
    threshold: float | None = None

    def make(self) -> gymnasium.Env[Any, Any]:
        """Return a new environment."""
        if self.threshold is None:
            return RobotEnv(load_robot(self.name))
        return gymnasium.make(self.name)


TASKS = {
    task.name: task
    for task in (
        Task("CartPole-v1", 475),
        Task("Pendulum-v1", -250),
        Task("Acrobot-v1", -120),
        Task("MountainCar-v0", -150),
        Task("MountainCarContinuous-v0", 90),
        Task("reacher"),
        Task("reacher6"),
        Task("line_follower"),
        Task("arena"),
    )
}


class Finished(Exception):  # noqa: N818
    """Ends a learner's training loop, at competence or at the cap."""


class Meter:
    """Counts steps and episodes over all of a learner's environments, and times the learner."""

    def __init__(self, task: Task, cap: int, *, training: int = 1) -> None:
        """End at the cap, or after `training` times the steps that competence took."""
        self.task = task
        self.cap = cap
        self.training = training
        self.brain: Brain | None = None  # if the learner is ours
        self.steps = 0
        self.competent_at: int | None = None
        self.scores: list[float] = []
        self.ends: list[int] = []
        self.step_times_s: list[float] = []
        self.left_env_s = 0.0

    def make_env(self) -> gymnasium.Env[Any, Any]:
        """Return a new environment that reports here."""
        return _Metered(self.task.make(), self)

    def end_episode(self, score: float) -> None:
        """Note an episode's return or success."""
        self.scores.append(score)
        self.ends.append(self.steps)
        if self.competent_at is None and competent(self.scores, self.task.threshold):
            self.competent_at, self.cap = self.steps, self.training * self.steps


class _Metered(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], meter: Meter) -> None:
        super().__init__(env)
        self.meter = meter
        self.total = 0.0

    def step(self, action: Any) -> Any:
        meter = self.meter
        if meter.steps == meter.cap:
            raise Finished
        if meter.steps >= WARM_UP_STEPS:
            meter.step_times_s.append(time.process_time() - meter.left_env_s)
        result = _, reward, terminated, truncated, info = self.env.step(action)
        meter.steps += 1
        self.total += float(reward)
        if terminated or truncated:
            score, self.total = float(info.get("is_success", self.total)), 0.0
            meter.end_episode(score)
        meter.left_env_s = time.process_time()
        return result

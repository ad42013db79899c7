"""The learners. Each trains on a meter's task until the meter ends it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from ruamel.yaml import YAML

from benchmarks.tasks import Meter
from sapience_ros import Brain
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.experiments import trial
from sapience_ros.worlds.robot_env import RobotEnv

ZOO = YAML(typ="safe").load(Path(__file__).with_name("zoo.yaml"))

Step = Callable[[Any, float, bool, bool], Any]


def play(env: gymnasium.Env[Any, Any], step: Step, seed: int) -> None:
    """Drive an environment for ever with a function that is called like `Brain.step`."""
    action = step(env.reset(seed=seed)[0], 0.0, False, False)
    while True:
        observation, reward, terminated, truncated, _ = env.step(action)
        action = step(observation, float(reward), terminated, truncated)
        if terminated or truncated:
            action = step(env.reset()[0], 0.0, False, False)


def new_brain(env: gymnasium.Env[Any, Any], seed: int) -> Brain:
    """Return the default brain for a task."""
    if isinstance(env.unwrapped, RobotEnv):
        return Brain(env.unwrapped.robot.shape(), seed=seed)
    return Brain.for_spaces(env.observation_space, env.action_space, seed=seed)


def sapience(meter: Meter, seed: int) -> None:
    """Train the default brain, with its kernels loaded beforehand as on a robot."""
    warm_up()
    meter.brain = new_brain(env := meter.make_env(), seed)
    for _ in trial.play(meter.brain, env, seed):
        pass


def frozen_scores(brain: Brain, env: gymnasium.Env[Any, Any], seed: int, episodes: int) -> list[float]:
    """Freeze a brain, and return each fresh episode's success or, if it has none, its return."""
    brain.learning = False
    ends = trial.returns(trial.play(brain, env, 10**6 + seed), or_success=True)
    return [score for _, score in itertools.islice(ends, episodes)]


def stable_baselines(algorithm: str, meter: Meter, seed: int) -> None:
    """Train PPO, DQN or SAC on one thread."""
    import stable_baselines3
    import torch
    from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

    torch.set_num_threads(1)
    settings = dict(ZOO[algorithm][meter.task.name])
    budget, levels = settings.pop("budget", 10**6), settings.pop("levels", None)
    for name, start in settings.pop("falling", {}).items():
        settings[name] = partial(np.multiply, start)

    def make_env() -> gymnasium.Env[Any, Any]:
        return _on_a_grid(meter.make_env(), levels) if levels else meter.make_env()

    envs: VecEnv = DummyVecEnv([make_env] * settings.pop("envs", 1))
    if normalise := settings.pop("normalise", None):
        envs = VecNormalize(envs, norm_reward=normalise == "all", gamma=settings.get("gamma", 0.99))
    if algorithm == "dqn":  # explore for as many steps as under the Zoo's budget, and go on to the cap
        settings["exploration_fraction"] *= budget / 10**6
        budget = 10**6
    model = getattr(stable_baselines3, algorithm.upper())("MlpPolicy", envs, seed=seed, **settings)
    model.learn(budget + 1)


def _on_a_grid(env: gymnasium.Env[Any, Any], levels: int) -> gymnasium.Env[Any, Any]:
    axes = [np.linspace(-1, 1, levels)] * gymnasium.spaces.flatdim(env.action_space)
    grid = np.array(list(itertools.product(*axes)), np.float32)
    return gymnasium.wrappers.TransformAction(env, grid.__getitem__, gymnasium.spaces.Discrete(len(grid)))


class Ogma:
    """AOgmaNeo on one thread, with the sizes and input coding of its examples.

    As there, it skips an episode's last observation, and gets that reward with the next episode's first.
    """

    BINS, GAIN, LEVELS = 32, 3.0, 16

    def __init__(self, shape: tuple[int, ...], actions: gymnasium.Space[Any], seed: int) -> None:
        import pyaogmaneo as neo

        neo.set_num_threads(1)
        neo.set_global_state(seed + 1)
        self.actions, self.random = actions, np.random.default_rng(seed)
        self.encoder = None
        if len(shape) == 3:
            inputs = (10, 10, 16)
            self.encoder = neo.ImageEncoder(inputs, [neo.ImageVisibleLayerDesc(shape, 8)])
        else:
            inputs = (side := math.ceil(math.sqrt(shape[0])), side, self.BINS)
        self.columns = np.zeros(inputs[0] * inputs[1], np.int32)
        if isinstance(actions, gymnasium.spaces.Discrete):
            self.motors, self.levels = 1, int(actions.n)
        else:
            self.motors, self.levels = gymnasium.spaces.flatdim(actions), self.LEVELS
        self.taken = np.zeros(self.motors, np.int32)
        self.hierarchy = neo.Hierarchy(
            [neo.IODesc(inputs, neo.none), neo.IODesc((1, self.motors, self.levels), neo.action)],
            [neo.LayerDesc(hidden_size=(5, 5, 32)) for _ in range(2)],
        )
        self.exploration, self.survival_task, self.unpaid = 0.02, False, 0.0

    def step(self, observation: Any, reward: float, terminated: bool, truncated: bool) -> Any:
        """Learn from one step and return the next action."""
        self.unpaid += -10.0 * terminated if self.survival_task else reward
        if terminated or truncated:
            return None
        if self.encoder:
            self.encoder.step([observation.astype(np.uint8).ravel()], True)
            self.columns = self.encoder.get_hidden_cis()
        else:
            squashed = (1 + np.tanh(observation * self.GAIN / 2)) / 2
            self.columns[: observation.size] = np.rint(squashed * (self.BINS - 1))
        self.hierarchy.step([self.columns, self.taken], True, self.unpaid)
        self.unpaid = 0.0
        self.taken = np.where(
            self.random.random(self.motors) < self.exploration,
            self.random.integers(self.levels, size=self.motors),
            self.hierarchy.get_prediction_cis(1),
        ).astype(np.int32)
        if isinstance(self.actions, gymnasium.spaces.Box):
            share = self.taken / (self.levels - 1)
            return self.actions.low + share * (self.actions.high - self.actions.low)
        return int(self.taken[0])


def aogmaneo(meter: Meter, seed: int) -> None:
    """Train AOgmaNeo. On CartPole it has the reward of its own example, and as there no added noise."""
    env = meter.make_env()
    shape = (32, 32, 1) if meter.task.name == "line_follower" else env.observation_space.shape
    ogma = Ogma(shape or (), env.action_space, seed)
    if meter.task.name == "CartPole-v1":
        ogma.exploration, ogma.survival_task = 0.0, True
    play(env, ogma.step, seed)


LEARNERS: dict[str, Callable[[Meter, int], None]] = {
    "sapience": sapience,
    **{algorithm: partial(stable_baselines, algorithm) for algorithm in ("sac", "ppo", "dqn")},
    "aogmaneo": aogmaneo,
}

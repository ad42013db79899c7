"""Tasks that others wrote: DeepMind Control, and two of Gymnasium's harder ones."""

from __future__ import annotations

import os
from typing import Any

import gymnasium
import numpy as np

ACTION_REPEAT = 2
CONTROL = {
    "cartpole-swingup": ("cartpole", "swingup"),
    "reacher-easy": ("reacher", "easy"),
    "cup-catch": ("ball_in_cup", "catch"),
    "finger-spin": ("finger", "spin"),
    "walker-walk": ("walker", "walk"),
    "cheetah-run": ("cheetah", "run"),
    "quadruped-walk": ("quadruped", "walk"),
}
OUTSIDE = (*CONTROL, "Hopper-v5", "LunarLander-v3")


class Control(gymnasium.Env[Any, Any]):
    """A DeepMind Control task, with each action repeated as in the published results."""

    def __init__(self, domain: str, task: str) -> None:
        os.environ.setdefault("MUJOCO_GL", "disable")
        from dm_control import suite

        self.inner = suite.load(domain, task)
        limits, parts = self.inner.action_spec(), self.inner.observation_spec().values()
        self.action_space = gymnasium.spaces.Box(np.float32(limits.minimum), np.float32(limits.maximum))
        self.observation_space = gymnasium.spaces.Box(
            -np.inf, np.inf, (sum(int(np.prod(p.shape)) for p in parts),)
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        if seed is not None:
            self.inner.task.random.seed(seed)
        return self._seen(self.inner.reset()), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        moments = [self.inner.step(action) for _ in range(ACTION_REPEAT)]
        return self._seen(moments[-1]), sum(each.reward for each in moments), False, moments[-1].last(), {}

    @staticmethod
    def _seen(moment: Any) -> Any:
        return np.hstack([np.ravel(part) for part in moment.observation.values()], dtype=np.float32)


def make_outside(name: str) -> gymnasium.Env[Any, Any]:
    """Return a new environment for one of `OUTSIDE`."""
    return Control(*CONTROL[name]) if name in CONTROL else gymnasium.make(name)

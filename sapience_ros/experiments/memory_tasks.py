"""Small tasks that cannot be done without memory. A step that is scored has `correct` in its info."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

Outcome = tuple[Any, float, bool, bool, dict[str, Any]]


class TMaze(gymnasium.Env[Any, Any]):
    """Bakker's T-maze (2002). The first view is a cue, which says which way pays after 10 to 30 steps.

    Turning in the corridor, or going on at the junction, bumps a wall.
    """

    FORWARD = 2
    CORRIDOR, JUNCTION = 2, 3
    observation_space = Discrete(4)
    action_space = Discrete(3)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        super().reset(seed=seed)
        self.cue, self.length = int(self.np_random.integers(2)), int(self.np_random.integers(10, 31))
        self.place = self.age = 0
        return self.cue, {}

    def step(self, action: Any) -> Outcome:
        self.age += 1
        at_junction, forward = self.place > self.length, action == self.FORWARD
        if at_junction and not forward:
            return (
                self.JUNCTION,
                4.0 if action == self.cue else -0.1,
                True,
                False,
                {"correct": action == self.cue},
            )
        self.place += forward and not at_junction
        view = self.JUNCTION if self.place > self.length else self.CORRIDOR if self.place else self.cue
        late = self.age >= 100
        return (
            view,
            0.0 if forward and not at_junction else -0.1,
            False,
            late,
            {"correct": False} if late else {},
        )


class Cues(gymnasium.Env[Any, Any]):
    """Cues, then a stretch of distractors, and then a question that asks for the first cue or the second.

    Each thing to keep has cues of its own. The reward for the answer comes after `wait` more distractors.
    """

    DISTRACTORS = 4

    def __init__(self, cues: int, stretch: int, things: int, wait: int) -> None:
        self.cues, self.stretch, self.things, self.wait = cues, stretch, things, wait
        self.observation_space = Discrete(self.DISTRACTORS + things * (cues + 1))
        self.action_space = Discrete(cues)

    @classmethod
    def drawn(cls, seed: int) -> Cues:
        """Return one with 2 to 6 cues, 5 to 50 distractors, 1 or 2 things, and no wait or one of up to 10."""
        random = np.random.default_rng(seed)
        cues, stretch, things, wait = random.integers((2, 5, 1, 1), (7, 51, 3, 11)).tolist()
        return cls(cues, stretch, things, wait * int(random.integers(2)))

    def __str__(self) -> str:
        return f"{self.things} of {self.cues} cues, {self.stretch} distractors, wait {self.wait}"

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        super().reset(seed=seed)
        random, firsts = self.np_random, self.DISTRACTORS + (self.cues + 1) * np.arange(self.things)
        shown, asked = random.integers(self.cues, size=self.things), random.integers(self.things)
        before, after = (random.integers(self.DISTRACTORS, size=n) for n in (self.stretch, self.wait + 1))
        self.coming = np.concatenate([firsts + shown, before, [firsts[asked] + self.cues], after]).tolist()
        self.answer, self.correct = shown[asked], False
        return self.coming.pop(0), {}

    def step(self, action: Any) -> Outcome:
        if len(self.coming) == self.wait + 1:
            self.correct = bool(action == self.answer)
        view, over = self.coming.pop(0), not self.coming
        return view, float(over and self.correct), over, False, {"correct": self.correct} if over else {}


class StoreIgnoreRecall(gymnasium.Env[Any, Any]):
    """Echo each of four items, to be stored or ignored; on a recall, give the one last stored."""

    STORE, IGNORE, RECALL, ITEMS = 0, 1, 2, 4
    observation_space = MultiDiscrete([3, ITEMS + 1])
    action_space = Discrete(ITEMS)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        super().reset(seed=seed)
        self.stored: int | None = None
        return self._next(), {}

    def step(self, action: Any) -> Outcome:
        correct = action == self.answer
        info = {"correct": correct} if self.order == self.RECALL else {}
        return self._next(), float(correct), False, False, info

    def _next(self) -> list[int]:
        self.order, item = int(self.np_random.integers(2)), int(self.np_random.integers(self.ITEMS))
        if self.order == self.STORE and self.stored is not None:
            self.order, self.answer, self.stored = self.RECALL, self.stored, None
            return [self.RECALL, self.ITEMS]
        self.answer = item
        if self.order == self.STORE:
            self.stored = item
        return [self.order, item]


class OneTwoAx(gymnasium.Env[Any, Any]):
    """A digit, then 1 to 4 pairs. Answer 1 on completing AX after a 1, or BY after a 2.

    Only the answers to X and Y are scored.
    """

    SYMBOLS = "12ABCXYZ"
    observation_space = Discrete(len(SYMBOLS))
    action_space = Discrete(2)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        super().reset(seed=seed)
        self.coming: list[tuple[str, bool]] = []
        return self._next(), {}

    def step(self, action: Any) -> Outcome:
        correct = action == self.answer
        info = {"correct": correct} if self.symbol in "XY" else {}
        return self._next(), float(correct), False, False, info

    def _next(self) -> int:
        random = self.np_random
        if not self.coming:
            self.coming = [(digit := str(random.choice(["1", "2"])), False)]
            for _ in range(random.integers(1, 5)):
                mixed = random.choice(list("ABC")) + random.choice(list("XYZ"))
                pair = str(random.choice(["AX", "BY"]) if random.random() < 0.5 else mixed)
                self.coming += [(pair[0], False), (pair[1], digit + pair in ("1AX", "2BY"))]
        self.symbol, self.answer = self.coming.pop(0)
        return self.SYMBOLS.index(self.symbol)

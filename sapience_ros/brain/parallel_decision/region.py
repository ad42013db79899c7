"""The parallel decision memory: habits learned by watching (the cerebellum)."""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Ints, kernel
from sapience_ros.brain.learning.levels import Heads, add_basis, lay_out, option_of, winner
from sapience_ros.brain.learning.readout import Context, Contexts, Readout
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Floats,
    Foresight,
    Gate,
    History,
    MotorCommand,
    Observation,
    Source,
    Trend,
)

DOUBT_S = 5.0
DOUBT_LIMIT = 0.6
TRIFLE = 0.05  # of the usual reward
KEPT_TICKS = 4  # a slow or remote teacher's choice may come this late


@kernel
def recall_levels(heads: Heads, out: Floats, levels: Floats) -> None:
    """Write the habit's levels, given its read-out: a regression, or a vote among options."""
    for head in range(len(levels)):
        if heads.options[head]:
            levels[head] = winner(heads, head, out)
        else:
            levels[head] = min(max(out[heads.first[head]], -1.0), 1.0)


@kernel
def compare(heads: Heads, out: Floats, levels: Floats, taught: Floats, judged: int, error: Floats) -> float:
    """Write teacher - habit into `error`, and return the worst miss of a `judged` head, from 0 to 1."""
    worst = 0.0
    error[:] = 0
    for head in range(len(levels)):
        first, options = heads.first[head], heads.options[head]
        if options:
            for column in range(first, first + options):
                error[column] = -out[column]
            add_basis(heads, head, taught[head], 1.0, error)
            miss = 0.0 if option_of(levels[head], options) == option_of(taught[head], options) else 1.0
        else:
            # Beyond a limit is as good as at it, which lets a linear layer learn to saturate.
            saturated = levels[head] == taught[head]
            error[first] = 0 if saturated else taught[head] - out[first]
            miss = min(abs(taught[head] - levels[head]), 1.0)
        if head < judged:
            worst = max(worst, miss)
    return worst


@kernel
def _weighted_sum(agreement: Floats, slots: Ints, weights: Floats) -> float:
    total = np.float32(0)
    for entry in range(len(weights)):
        total += weights[entry] * agreement[np.uint32(slots[entry])]
    return float(total)


@kernel
def _agree(agreement: Floats, context: Context, code: int, rate: float, share: float) -> None:
    """Move the agreement of the kernels in a context toward `share`, each by its weight."""
    for entry in range(code):
        slot, weight = np.uint32(context.rows[entry]), context.weights[entry]
        if weight > 0:
            agreement[slot] += np.float32(rate) * weight * (np.float32(share) - agreement[slot])


class ParallelDecision(Region):
    """Copies the choices of whoever teaches, and drives where its copy has been right.

    Each kernel keeps how well the habit has lately agreed with its teacher there. The confidence is
    their mean, by weight. Dopamine that stays negative while the habit drives hands control back.
    """

    saved = ("last_tick", "habits", "agreement", "now", "disappointment", "surprise", "stakes", "lessons")

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        self.contexts = Contexts(anatomy)
        self.now = self.contexts.blank()
        self.lessons = 0
        self.heads = lay_out([*anatomy.shape.motors, *[len(Gate)] * self.sizes.cells])
        self.habits = Readout(anatomy, self.contexts.rows, self.heads.first[-1])
        self.agreement = np.zeros(anatomy.slots, np.float32)
        self.disappointment = 0.0
        self.surprise = self.stakes = 0.0
        self._levels = np.zeros(len(self.heads.options), np.float32)
        self._untaught: dict[int, Context] = {}

    @property
    def doubting(self) -> bool:
        """Whether recent surprises have been mostly bad, and no trifle. It lasts whoever drives."""
        return self.disappointment > max(DOUBT_LIMIT * self.surprise, TRIFLE * self.stakes)

    def act(
        self,
        observation: Observation,
        belief: Belief,
        foresight: Foresight,
        history: History,
        cells: Cells,
        trend: Trend,
        choice: Choice,
    ) -> MotorCommand:
        """Bid for the motors and gates, or abstain. `choice` is last tick's."""
        if self.follows(observation, belief, history, cells):
            self._untaught[observation.tick - 1] = Context(self.now.rows.copy(), self.now.weights.copy())
        self._untaught = {t: c for t, c in self._untaught.items() if 0 < observation.tick - t <= KEPT_TICKS}
        self.habits.adopt(belief, self.agreement)
        expected = foresight if foresight.predicted else belief
        self.contexts.fill(self.now, expected, history, cells, trend)
        confidence = _weighted_sum(self.agreement, self.now.rows, expected.weights) / self.anatomy.nodes
        recall_levels(self.heads, self.habits.read(self.now), self._levels)
        settings = self.anatomy.settings.parallel_decision
        if choice.active:
            drives = confidence >= settings.confidence and not choice.explore_next and not self.doubting
        else:
            practised = self.lessons >= self.anatomy.ticks(settings.practice_s)
            drives = confidence >= min(settings.confidence, settings.confidence_alone if practised else 1)
        return MotorCommand(
            self.sizes,
            active=drives and not belief.stale,
            confidence=confidence,
            levels=self._levels[: self.sizes.motors],
            gates=self._levels[self.sizes.motors :],
        )

    def learn(self, observation: Observation, choice: Choice) -> None:
        """Learn the newest choice: a person's if there was one, else the greedy one."""
        forgetting = 1 / self.anatomy.ticks(DOUBT_S)
        answerable = observation.source == Source.HABIT or self.doubting
        dopamine = choice.dopamine if answerable and not choice.stale else 0.0
        self.disappointment += forgetting * (-dopamine - self.disappointment)
        self.surprise += forgetting * (abs(choice.dopamine) - self.surprise)
        self.stakes += forgetting * (abs(observation.reward) - self.stakes)
        if observation.source == Source.TELEOP:
            tick, taught = observation.tick - 1, observation.taken
        else:
            tick, taught = choice.tick, np.concatenate((choice.greedy_levels, choice.greedy_gates))
            if not (observation.chosen and choice.active):
                return
        if observation.learning and tick in self._untaught:
            self._copy(self._untaught.pop(tick), taught)

    def _copy(self, context: Context, taught: Floats) -> None:
        rate, out = self.anatomy.settings.parallel_decision.learning_rate, self.habits.read(context)
        error = np.empty_like(out)
        recall_levels(self.heads, out, self._levels)
        # A gate that dopamine trains flips at random wherever it makes no difference.
        miss = compare(
            self.heads, out, self._levels, taught, self.sizes.motors + self.anatomy.hindsight, error
        )
        self.habits.nudge(context, error * np.float32(rate))
        _agree(self.agreement, context, self.sizes.code, rate, 1 - miss)
        self.lessons += 1

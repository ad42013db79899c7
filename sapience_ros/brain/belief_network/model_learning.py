"""Training the world model on replayed steps."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.courier import Courier
from sapience_ros.brain.learning.model import (
    ENDING,
    NOVELTY,
    PAYOFF,
    REWARD,
    WorldModel,
    ending_chance,
    network_widths,
    sigma,
)
from sapience_ros.brain.learning.network import TrainedNetwork
from sapience_ros.brain.learning.replay import TERMINATES, Replay, refit_due, spread_out
from sapience_ros.brain.learning.standardiser import LIMIT
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

FEWEST_STEPS = 32
BATCH, RECENT_ROWS, RECENT_STEPS, ENDING_ROWS = 128, 16, 300, 4
RATE, SETTLED_SHARE = 1e-2, 0.15
DYNAMICS_SETTLING, OUTCOME_SETTLING = 20_000, 2000  # after so many updates, the rate is halfway to settled
AVERAGED_SHARE, AVERAGED_UPDATES = 0.05, 50  # the average spans this share of its life, up to so long
SPARSITY, SPARSE_STEPS = 0.2, 1000  # beyond so many steps, it falls with their count
SURPRISE_LIMIT = 3.0  # in standard deviations; a larger miss teaches no more
OUTCOME_LIMIT = 2.0
RARE_ROWS, CANDIDATES, PROMISING_ROWS = 6, 1024, 24
# What one spread of novelty pays, in spreads of the reward. The least halves in so many updates.
MOST_CURIOSITY, LEAST_CURIOSITY, CURIOUS_UPDATES = 4.0, 0.1, 2000
ERROR_TICKS, USUAL_TICKS, SMALL_ERROR = 200, 1000, 0.02
LEAST_WEIGHT = 0.05  # of a feature that cannot be foreseen


def silence(rewards: Floats, actions: Floats) -> float:
    """Return how little some steps' rewards say about where to go, from 0 to 1.

    They say nothing if the actions alone explain nearly all of them, as a cost of effort, and little if what
    is left comes from only a few steps. A gait's actions explain half of its speed, which still says much.
    """
    centred = rewards.astype(np.float64) - rewards.mean(dtype=np.float64)
    efforts = np.column_stack([np.ones(len(actions)), actions, np.square(actions, dtype=np.float64)])
    left = np.square(
        centred - efforts @ np.linalg.lstsq(efforts.T @ efforts, efforts.T @ centred, rcond=1e-9)[0]
    )
    if not left.any():
        return 1.0
    unexplained, events = left.sum() / (centred @ centred), left.sum() ** 2 / (left @ left)
    return float(max((1 - unexplained) ** 12, (1 + events) ** -2))


class ModelLearner(Stateful):
    """The world model, the steps that it learns from, and how well it has foreseen the newest.

    The networks that are trained take large steps. The model's own are running averages of them.
    """

    saved = ("trainees", "model", "courier", "replay", "updates", "errors", "usual_errors", "rewards_from")

    def __init__(self, anatomy: Anatomy, novelty: Callable[[Longs], Floats]) -> None:
        """`novelty` says how new the states in some rows of the replay are today."""
        self.anatomy, self.novelty, space = anatomy, novelty, anatomy.states
        random = anatomy.random("world_model", 0)
        widths = network_widths(space, anatomy.actions.width, anatomy.hidden)
        self.trainees = [TrainedNetwork(each, random) for each in widths]
        self.model = WorldModel(space, widths, random)
        self.courier = Courier(self.model, anatomy.sizes.weights)
        self.replay = Replay(anatomy.replay_ticks, space)
        self.updates = 0
        # The share of each feature's changes that it misses, on steps that it has not seen.
        self.errors, self.usual_errors = np.ones((2, space.features), np.float32)
        self.rewards_from = 0  # the count of stored rows when the reward last changed

    @property
    def error(self) -> float:
        """The mean of `errors`, over the features that vary."""
        varying = self.model.changes.spread > 0
        return float(self.errors[varying].mean()) if varying.any() else 1.0

    @property
    def strangeness(self) -> float:
        """How many times its usual error the worst feature has. One weak motor would be lost in a mean."""
        return float(((self.errors + SMALL_ERROR) / self.usual_errors).max())

    def update(self) -> None:
        """Give every network one batch."""
        steps = self.replay.steps()
        if len(steps) < FEWEST_STEPS:
            return
        paid = self.replay.steps(since=self.rewards_from) if self.rewards_from else steps
        if (
            self.replay.recollect()
            or refit_due(self.updates)
            or len(paid) < min(len(steps), 10 * FEWEST_STEPS)
        ):
            self._fit_scales(steps, paid)
        self.updates += 1
        self.replay.appraise(self.model, self.updates)
        random = self.anatomy.random("world_model", self.updates)
        rows = np.concatenate([self._draw(steps, random) for _ in self.model.members])
        self._update_dynamics(rows, self._rate(DYNAMICS_SETTLING))
        if len(paid):
            rows, weights = self._draw(paid, random), np.ones(BATCH, np.float32)
            rows[RECENT_ROWS:][:RARE_ROWS] = self._rarest(paid, random)
            # The first endings are rehearsed. Once there are many, that would only make them seem likelier.
            if len(endings := paid[self.replay.links[paid] == TERMINATES]):
                rows[-ENDING_ROWS:], weights[-ENDING_ROWS:] = (
                    random.choice(endings, ENDING_ROWS),
                    1 / len(endings),
                )
            self._update_outcome(rows, weights, self._rate(OUTCOME_SETTLING))
        for network, trainee in zip(self.model.networks, self.trainees, strict=True):
            network.average(trainee, AVERAGED_SHARE, AVERAGED_UPDATES)

    def take_new_rewards(self) -> None:
        """Note that every stored step has been rescored."""
        self.rewards_from = 0
        if self.updates and len(steps := self.replay.steps()):
            self._fit_scales(steps, steps)

    def test(self, row: int) -> None:
        """Measure the model's error on a step that it has not learned from."""
        if self.updates:
            states, actions, changes = self._steps(np.array([row]))
            member, features = self.model.members[row % len(self.model.members)], self.model.space.features
            misses = member(self.model.states(states, actions))[:, :features] - self._wanted(states, changes)
            self.errors += (np.square(misses[0]).clip(max=SURPRISE_LIMIT**2) - self.errors) / ERROR_TICKS
            self.usual_errors *= ((self.errors + SMALL_ERROR) / self.usual_errors) ** (1 / USUAL_TICKS)

    def _draw(self, steps: Longs, random: np.random.Generator) -> Longs:
        """Return a batch of steps, in which the newest and the promising have more than their share."""
        ages = random.random(BATCH) * len(steps)
        ages[:RECENT_ROWS] *= min(RECENT_STEPS / len(steps), 1)
        rows = steps[-1 - ages.astype(np.int64)]
        rows[BATCH // 2 :][:PROMISING_ROWS] = self.replay.promising(steps, PROMISING_ROWS, random)
        return rows

    def _rarest(self, steps: Longs, random: np.random.Generator) -> Longs:
        """Return a few steps, drawn by how unusual their rewards are, so that a rare one is learned."""
        rows, worths = random.choice(steps, CANDIDATES), self.model.worths
        offsets = (self.replay.rewards[rows] - worths.mean[REWARD]) * worths.gain[REWARD]
        odds = np.square(offsets.clip(-LIMIT, LIMIT)) * (self.replay.links[rows] != TERMINATES)
        return np.asarray(rows[np.argsort(odds / random.exponential(size=CANDIDATES))[-RARE_ROWS:]])

    def _steps(self, rows: Longs) -> tuple[Floats, Floats, Floats]:
        """Return some steps' states, their actions, and the changes to be predicted."""
        replay, features = self.replay, self.model.space.features
        states = replay.states[rows]
        return (
            states,
            replay.actions[rows],
            replay.states[replay.after(rows), :features] - states[:, :features],
        )

    def _wanted(self, states: Floats, changes: Floats) -> Floats:
        """Return what the ensemble should say of some steps."""
        return self.model.changes(changes - self.model.reversion(states))

    def _rate(self, settling: int) -> float:
        return RATE * (SETTLED_SHARE + (1 - SETTLED_SHARE) / (1 + self.updates / settling))

    def _sparsity(self) -> float:
        return SPARSITY * min(SPARSE_STEPS / self.replay.filled, 1)

    def _worths(self, rows: Longs) -> Floats:
        payoffs = self.replay.payoffs(rows, self.anatomy.horizon)
        return np.column_stack([payoffs, self.novelty(self.replay.after(rows))])

    def _update_dynamics(self, rows: Longs, rate: float) -> None:
        """Descend the Gaussian's negative log-likelihood, weighted by σ (β-NLL; Seitzer and others, 2022).

        A feature counts as far as it has been foreseen on fresh steps, or the networks would learn noise by
        heart. Each member of the ensemble gets its own share of the rows.
        """
        model, members, features = self.model, self.trainees[:-1], self.model.space.features
        states, actions, changes = self._steps(rows)
        inputs = model.states(states, actions).reshape(len(members), BATCH, -1)
        passes = [member.forward(batch) for member, batch in zip(members, inputs, strict=True)]
        outputs = np.concatenate([output for output, _ in passes])
        sigmas, squashed = sigma(outputs[:, features:])
        known = (changes == changes) & (model.changes.spread > 0)
        misses = ((outputs[:, :features] - self._wanted(states, changes)) / sigmas).clip(
            -SURPRISE_LIMIT, SURPRISE_LIMIT
        )
        by_sigma = (1 - misses * misses) * sigmas * (1 - squashed * squashed)
        weights = known * (1 - self.errors).clip(LEAST_WEIGHT)
        slopes = np.concatenate([misses * weights, by_sigma * weights], axis=1).reshape(
            len(passes), BATCH, -1
        )
        for member, (_, tape), batch in zip(members, passes, slopes, strict=True):
            member.descend(tape, batch, rate, self._sparsity())

    def _update_outcome(self, rows: Longs, weights: Floats, rate: float) -> None:
        """Descend a Huber loss on the worths, and the cross-entropy of the ending."""
        model, outcome, worths = self.model, self.trainees[-1], self._worths(rows)
        states, actions, changes = self._steps(rows)
        arrivals = model.space.advance(states, changes, actions)
        worths[:, REWARD] -= model.known_reward(arrivals)[0]
        outputs, tape = outcome.forward(model.arrivals(arrivals))
        slopes = np.empty_like(outputs)
        misses = (outputs[:, :ENDING] - model.worths(worths)).clip(-OUTCOME_LIMIT, OUTCOME_LIMIT)
        slopes[:, :ENDING] = misses * (worths == worths)
        slopes[:, NOVELTY] *= min(model.novelty_weight * model.worths.gain[REWARD] or 1, 1)
        slopes[:, ENDING] = weights * (ending_chance(outputs) - (self.replay.links[rows] == TERMINATES))
        outcome.descend(tape, slopes, rate, self._sparsity())

    def _fit_scales(self, steps: Longs, paid: Longs) -> None:
        model = self.model
        states, actions, changes = self._steps(spread_out(steps))
        model.states.fit(states, model.space.emphasis)
        model.arrivals.fit(arrivals := model.space.advance(states, changes, actions))
        model.reversion.fit(model.states, states, arrivals)
        model.changes.fit(changes - model.reversion(states))
        model.known.fit(model.space.known_reward(arrivals)[0])
        if len(paid):
            model.worths.fit(self._worths(paid))
            model.ever_ends = bool((self.replay.links[paid] == TERMINATES).any())
            self._weigh_novelty(paid)

    def _weigh_novelty(self, paid: Longs) -> None:
        """Let novelty pay as far as the reward says nothing about where to go.

        An ending counts for what it pays, less the usual reward that it cuts off. A few of those would
        drown all that the other steps say, so these are also heard alone.
        """
        worths, ended = self.model.worths, self.replay.links[paid] == TERMINATES
        believed = worths.restore_units(worths(self._worths(paid)))
        usual, horizon = worths.mean[REWARD], self.replay.horizon(self.anatomy.horizon)
        told = np.where(ended, believed[:, PAYOFF] - usual * horizon, believed[:, REWARD] - usual)
        actions = self.replay.actions[paid]
        silent = silence(told, actions)
        if ended.any() and not ended.all():
            silent = min(silent, silence(told[~ended], actions[~ended]))
        share = max(MOST_CURIOSITY * silent, LEAST_CURIOSITY / (1 + self.updates / CURIOUS_UPDATES))
        unit = float(
            worths.spread[REWARD] or abs(usual) or worths.spread[PAYOFF] or abs(worths.mean[PAYOFF]) or 1
        )
        wanted = self.anatomy.settings.belief_network.curiosity != "none"
        self.model.novelty_weight = float(np.float32(wanted * share * unit))
        self.model.silence = float(np.float32(wanted * silent))

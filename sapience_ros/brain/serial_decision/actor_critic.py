"""One update of the actor and the critic, from replayed steps and from roll-outs that start at them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.courier import Courier
from sapience_ros.brain.learning.history import emphasis
from sapience_ros.brain.learning.model import WorldModel, network_widths
from sapience_ros.brain.learning.network import Tape, youth
from sapience_ros.brain.learning.replay import BREAKS, CONTINUES, TERMINATES, Replay, refit_due, spread_out
from sapience_ros.brain.learning.standardiser import Standardiser
from sapience_ros.brain.serial_decision.actor import Actor, Draw
from sapience_ros.brain.serial_decision.critic import Critic
from sapience_ros.brain.serial_decision.rollout import Imagination, Rollout
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

FEWEST_STEPS = 100
BATCH = 64
REAL_STEPS = 3  # of a target from the replay
SHARPENING = 0.6
PROMISING = 20  # so many starts, and real lessons, are from states that pay well
RECENT, RECENT_STEPS = 6, 200  # and so many from the newest, so that a new mistake is soon unlearned
IMAGINED_LESSONS = 2 * BATCH  # the critic learns from the first two steps of each roll-out
JITTER = 0.5  # in spreads; half of the starts are moved by this much, to places near those that were seen
CONTINUED = 16  # so many starts are where the last roll-outs ended
TRUST_UPDATES = 1000  # after so many, the actor gives the critic half of its due weight
ENTROPY, SETTLED_ENTROPY, SETTLING_UPDATES = 0.22, 0.03, 3000
RESTRAINT, RESTRAINT_UPDATES = 6.0, 6000  # it has halved after so many
OUTSTANDING = 4.0  # a return that leads the median by so many median deviations gets half of the restraint
SHARPNESS = 6  # and one that is merely good gets next to none


def outstanding(returns: Floats, usual: Floats) -> Floats:
    """Return how far each return stands above some usual ones, from 0 to 1."""
    middle = np.median(usual)
    leads = (returns - middle).clip(0).astype(np.float64) ** SHARPNESS
    reach = OUTSTANDING * float(np.median(np.abs(usual - middle)))
    return np.asarray(leads / (leads + reach**SHARPNESS + 1e-300), np.float32)


class Lesson(NamedTuple):
    """What the critic should say of some standardised states and actions, and how much each counts."""

    states: Floats
    actions: Floats
    returns: Floats
    weights: Floats


class ActorCritic(Stateful):
    """The decision maker's networks, its replay and its copy of the world model."""

    saved = ("replay", "model", "courier", "scale", "payoffs", "actor", "critic", "frontier", "updates")

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy, space, code = anatomy, anatomy.states, anatomy.actions
        random = anatomy.random("actor_critic", 0)
        self.replay = Replay(anatomy.replay_ticks, space)
        self.model = WorldModel(space, network_widths(space, code.width, anatomy.hidden), random)
        self.courier = Courier(self.model, anatomy.sizes.weights)
        self.scale, self.payoffs = Standardiser(space.width), Standardiser(2)
        self.actor = Actor(space.width, anatomy.hidden, code, random)
        self.critic = Critic(space.width, anatomy.hidden, code, random)
        self.frontier = np.full((CONTINUED, space.width), np.nan, np.float32)
        self.updates = 0

    @property
    def discount(self) -> float:
        """What a reward loses by coming one tick later."""
        return 1 - 1 / self.replay.horizon(self.anatomy.horizon)

    def forget_rewards(self) -> None:
        """Drop the steps, and start the schedules again."""
        self.replay.links[:], self.replay.stored, self.updates = BREAKS, 0, 0

    def update(self, teacher: Floats | None = None) -> None:
        """Give the actor and the critic one batch each.

        The actor also imitates what a person did or, given a `teacher`, its action for every row.
        """
        replay, steps = self.replay, self.replay.steps()
        if len(steps) < (FEWEST_STEPS if teacher is None else 1):
            return
        if replay.recollect() or refit_due(self.updates):
            rows = spread_out(steps)
            seen = replay.states[rows]
            self.scale.fit(seen, emphasis(replay.space, seen, replay.states[replay.after(rows)]))
            self.payoffs.fit(replay.payoffs(steps, self.anatomy.horizon))
        self.updates += 1
        random = self.anatomy.random("actor_critic", self.updates)
        if not self.critic.scale:
            self.critic.offset = float(self.payoffs.mean[0]) / (1 - self.discount)
        if self.courier.delivered.all():
            replay.appraise(self.model, self.updates)
        starts, rows = drawn = steps[random.integers(len(steps), size=(2, BATCH))]
        drawn[:, -PROMISING:] = replay.promising(steps, 2 * PROMISING, random).reshape(2, -1)
        drawn[:, -PROMISING - RECENT : -PROMISING] = random.choice(steps[-RECENT_STEPS:], (2, RECENT))
        weights, leads = np.ones(BATCH, np.float32), np.zeros(BATCH, np.float32)
        lesson = Lesson(
            self.scale(replay.states[rows]), replay.actions[rows], self._td_target(rows, random), weights
        )
        if self.courier.delivered.all() and random.random() < self.anatomy.smooth_share:
            draw, weights, returns, by_action, _ = self._imagine(replay.states[starts], random)
            plain = returns.reshape(-1, BATCH)[:, CONTINUED : -PROMISING - RECENT]
            leads = outstanding(returns, plain)
            imagined = draw.states, draw.actions, returns, weights
            lesson = Lesson(
                *(np.concatenate([a, b[:IMAGINED_LESSONS]]) for a, b in zip(lesson, imagined, strict=True))
            )
        else:
            draw = self.actor.draw(self.scale(replay.states[starts]), self.actor.noise(BATCH, random))
            by_action = self.critic.gradient(draw.states, draw.actions, weights)[1]
            by_action[:, self.actor.code.continuous :] = self.critic.advantages(draw.states, draw.actions)
        taught = starts[replay.taught[starts]] if teacher is None else starts
        ascent = self._ascent(draw, by_action, weights, leads)
        self._update_actor(
            draw.tape, ascent, taught, (replay.actions if teacher is None else teacher)[taught]
        )
        self.critic.update(*self._sharpened(lesson))

    def _sharpened(self, lesson: Lesson) -> Lesson:
        """Widen the gaps between options, which noise would otherwise hide (Bellemare and others, 2016)."""
        if not self.actor.code.choices:
            return lesson
        unusual = lesson.actions[:, self.actor.code.continuous :] - self.actor.chances(lesson.states)
        gaps = (unusual * self.critic.advantages(lesson.states, lesson.actions)).sum(axis=1)
        return lesson._replace(returns=lesson.returns + np.float32(SHARPENING) * gaps)

    def _imagine(self, starts: Floats, random: np.random.Generator) -> Rollout:
        """Roll out from some replayed states, from near others, and on from the last roll-outs' ends."""
        jitter = np.float32(JITTER * youth(self.updates)) * self.model.arrivals.spread
        starts[::2] += jitter * random.standard_normal(starts[::2].shape, np.float32)
        going = ~np.isnan(self.frontier).all(axis=1)
        starts[:CONTINUED][going] = self.frontier[going]
        trust = self.updates / (self.updates + TRUST_UPDATES)
        imagination = Imagination(self.model, self.scale, self.actor, self.critic)
        rollout = imagination.roll_out(starts, self.discount, trust, random)
        alive = rollout.weights[-CONTINUED:] > random.random(CONTINUED)
        self.frontier[:] = np.where(alive[:, None], rollout.last[-CONTINUED:], np.nan)
        return rollout

    def _ascent(self, draw: Draw, by_action: Floats, weights: Floats, leads: Floats) -> Floats:
        """Return the actor's gradient. While it is young it explores, but gently where it has much to lose.

        A rare good state is one that the model knows little of, and a violent move would soon end it.
        """
        entropy = SETTLED_ENTROPY + (ENTROPY - SETTLED_ENTROPY) / (1 + (self.updates / SETTLING_UPDATES) ** 2)
        restraint = leads * np.float32(RESTRAINT / (1 + (self.updates / RESTRAINT_UPDATES) ** 2))
        return np.asarray(self.actor.ascent(draw, by_action, weights, entropy, restraint) / weights.sum())

    def _update_actor(self, tape: Tape, ascent: Floats, taught: Longs, actions: Floats) -> None:
        if len(taught):
            lesson = self.actor.draw(self.scale(self.replay.states[taught]), np.zeros_like(actions))
            tape = Tape.join([tape, lesson.tape])
            ascent = np.concatenate([ascent, self.actor.imitation(lesson, actions) / BATCH])
        self.actor.update(tape, ascent)

    def _still_chosen(self, rows: Longs, random: np.random.Generator) -> NDArray[np.bool_]:
        """Return whether the actor would again take the options that were taken in some rows.

        What followed a step that it would no longer take says nothing of the steps before (Watkins, 1989).
        """
        code, replay = self.actor.code, self.replay
        if not code.choices:
            return np.ones(rows.shape, np.bool_)
        again = self.actor.draw(self.scale(replay.states[rows.ravel()]), self.actor.noise(rows.size, random))
        same = (again.actions == replay.actions[rows.ravel()])[:, code.continuous :]
        return np.asarray(same.all(axis=1).reshape(rows.shape))

    def _td_target(self, rows: Longs, random: np.random.Generator) -> Floats:
        """Return the rewards of a few real steps from each row, and then the value of where they led."""
        replay, gamma = self.replay, np.float32(self.discount)
        path = (rows + np.arange(REAL_STEPS)[:, None]) % len(replay.links)
        links = replay.links[path]
        taken = links != BREAKS
        taken[1:] &= np.logical_and.accumulate(
            (links[:-1] == CONTINUES) & self._still_chosen(path[1:], random)
        )
        payoffs = replay.payoffs(path.ravel(), self.anatomy.horizon)
        believed = self.payoffs.restore_units(self.payoffs(payoffs))
        rewards = np.where(links.ravel() == TERMINATES, believed[:, 1], believed[:, 0]).reshape(path.shape)
        count = taken.sum(axis=0)
        arrivals = replay.states[(rows + count) % len(replay.links)]
        if self.courier.delivered.all():
            rewards += self.model.judge(arrivals).bonuses * (links == CONTINUES)
        ends = self.scale(arrivals)
        values = self.critic.value(ends, self.actor.draw(ends, self.actor.noise(len(rows), random)).actions)
        goes_on = ~(taken & (links == TERMINATES)).any(axis=0)
        discounts = gamma ** np.arange(REAL_STEPS + 1, dtype=np.float32)
        return np.asarray(discounts[:-1] @ (rewards * taken) + discounts[count] * goes_on * values)

"""The serial decision maker: a neural actor-critic over the motors (the basal ganglia)."""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.delay import Pending
from sapience_ros.brain.learning.replay import Scorer
from sapience_ros.brain.region import Region
from sapience_ros.brain.serial_decision.actor_critic import ActorCritic
from sapience_ros.brain.serial_decision.exploration import Exploration
from sapience_ros.brain.serial_decision.hindsight import Hindsight
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Curiosity,
    Foresight,
    History,
    Lessons,
    Observation,
    Trend,
    Weights,
)


class SerialDecision(Region):
    """Chooses one level for each motor, and finds the rule for working memory's gates."""

    saved = (
        "last_tick",
        "credit",
        "learner",
        "exploration",
        "pending",
        "hindsight",
        "root",
        "value",
        "chosen",
    )

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        self.learner = ActorCritic(anatomy)
        self.exploration = Exploration(anatomy, self.learner.actor)
        self.pending = Pending(anatomy)
        self.hindsight = Hindsight(anatomy)
        self.root = 0  # the root's best kernel
        self.value = 0.0
        self.chosen = np.zeros(len(anatomy.actions.options), np.float32)
        self._state = np.zeros(self.sizes.state, np.float32)
        self._landed: Observation | None = None  # this tick's, if somebody's choice led to it from the last

    def decide(
        self,
        observation: Observation,
        belief: Belief,
        foresight: Foresight,
        history: History,
        cells: Cells,
        trend: Trend,
    ) -> Choice:
        """Release dopamine for the command that has just acted, and choose for when the next will land."""
        anatomy, learner = self.anatomy, self.learner
        self.pending.note(observation)
        landed = self.pending.landed(observation, foresight.delay)
        self._landed = landed if self.follows(observation, belief, cells, trend) and landed.chosen else None
        self._state = anatomy.states.state(observation, cells, trend)
        if self._landed:
            learner.replay.gating[:] = cells.gating
        root = max(int(belief.slots[-self.sizes.active]) - self.sizes.slots + self.sizes.root, 0)
        root_before, self.root = self.root, root

        states = learner.scale(
            np.stack([self._state, foresight.state] if foresight.predicted else [self._state])
        )
        best, outputs = learner.actor.best(states)
        value_before, self.value = self.value, float(learner.critic.value(states[:1], best[:1])[0])
        earned = observation.reward + learner.discount * self.value * (not observation.terminated)
        greedy, strays = anatomy.actions.decode(best[-1]), False
        dopamine = earned - value_before if self._landed else 0.0
        if self._landed and observation.learning:
            self.exploration.note(root_before, value_before, dopamine)
        period = max(round(anatomy.ticks(anatomy.settings.serial_decision.period_s)), 1)
        if observation.tick % period == 0 or observation.gap:
            self.chosen[:] = greedy
            if observation.learning:
                advantages = learner.critic.advantages(states[-1:], best[-1:])[0]
                merits = self.exploration.merits(root, self.value, advantages)
                self.chosen[:], strays = self.exploration.explore(
                    outputs[-1], merits, learner.replay.stored, learner.model.silence, foresight.model_error
                )
        return Choice(
            self.sizes,
            active=not belief.blank,
            dopamine=dopamine,
            value=self.value,
            explore_next=strays,
            levels=self.chosen,
            greedy_levels=greedy,
        )

    def learn(self, observation: Observation, curiosity: Curiosity, model: Weights) -> Lessons:
        """Keep the last step, take in the newest part of the world model, and give the habit its lessons."""
        self.learner.courier.receive(model)
        if not observation.teaches:
            self.last_tick = -2
            return Lessons(self.sizes)
        landed = self._landed
        self.learner.replay.store(
            self._state,
            observation if landed is None else landed,
            None if landed is None else self.anatomy.action(landed),
        )
        return self.lessons(observation.tick)

    def lessons(self, count: int) -> Lessons:
        """Return the best levels known for some stored states. `count` picks them."""
        replay, random = self.learner.replay, self.anatomy.random("lessons", count)
        ages = (replay.filled * random.random(self.sizes.lessons) ** 2).astype(np.int64)
        rows = (replay.stored - 1 - ages) % len(replay.links)
        levels = self.anatomy.actions.decode(
            self.learner.actor.best(self.learner.scale(replay.states[rows]))[0]
        )
        lessons = Lessons(self.sizes, given=True, states=replay.states[rows], gating=self.hindsight.gating)
        lessons.levels[:, : self.sizes.motors] = levels
        return lessons

    def update(self) -> None:
        self.learner.update()
        self.hindsight.update(self.learner.replay)

    def forget_rewards(self) -> None:
        """Keep the policy, but drop the steps that another reward paid for, and explore as if young."""
        self.learner.forget_rewards()

    def rescore(self, score: Scorer) -> None:
        if self.learner.replay.rescore(score):
            self.learner.updates = 0  # the schedules start again
        else:
            self.forget_rewards()

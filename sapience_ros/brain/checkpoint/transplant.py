"""Moving a brain into a body whose inputs or motors have been added to, dropped or reordered.

The new brain lives through the old one's stored steps, in which what is new is unknown, and so grows its
tree, memories and routes. Each network is then copied by what its rows and columns mean. A new input gets no
weight, so at first it changes nothing. If anything had to be left behind, the networks rehearse with the old
policy as their teacher.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from sapience_ros.brain.behavior_memory import BehaviorMemory
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.checkpoint.format import Checkpoint, Manifest
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.gating import Gating
from sapience_ros.brain.learning.model import WorldModel
from sapience_ros.brain.learning.network import Network, TrainedNetwork
from sapience_ros.brain.learning.replay import BREAKS, TERMINATES
from sapience_ros.brain.rehearsal import Learners
from sapience_ros.brain.signals import Floats, Observation, Source

NEW = -1


class Origins(NamedTuple):
    """For each of the new body's inputs and motors: which of the old body's it is, or `NEW`."""

    inputs: Longs
    motors: Longs


def _taken(values: NDArray[Any], origins: Longs, new: float = 0.0, axis: int = -1) -> NDArray[Any]:
    """Return the entries along an axis that some origins name."""
    shape = list(values.shape)
    shape[axis] = 1
    return np.append(values, np.full(shape, new, values.dtype), axis).take(origins, axis)


def _joined(*parts: tuple[Longs, int]) -> Longs:
    """Return the origins of several blocks side by side. Each comes with its old width."""
    starts = np.cumsum([0, *(width for _, width in parts)])
    return np.concatenate(
        [np.where(o == NEW, NEW, o + at) for (o, _), at in zip(parts, starts, strict=False)]
    )


def _same(count: int) -> tuple[Longs, int]:
    return np.arange(count), count


def _copy(old: Network, new: Network, inputs: Longs, outputs: Longs) -> None:
    """Copy a network. A wider layer repeats units, which then share their outgoing weights."""
    units = [np.arange(now) % was for was, now in zip(old.widths, new.widths, strict=True)]
    units[0], units[-1] = inputs, outputs
    for depth, (was, now) in enumerate(zip(old.layers, new.layers, strict=True)):
        rows, columns = units[depth : depth + 2]
        now.matrix[:] = _taken(_taken(was.matrix, columns), rows, axis=0)
        now.vectors[:] = _taken(was.vectors, columns)
        if depth:  # in unequal shares, or the copies would never come to differ
            shares = 1 + np.arange(len(rows)) / len(rows)
            now.matrix[:] *= (shares / np.bincount(rows, shares)[rows])[:, None]
    if isinstance(old, TrainedNetwork) and isinstance(new, TrainedNetwork):
        new.steps = old.steps


class Transplant:
    """One move. Every motor is continuous, as a robot's are."""

    def __init__(self, old: Brain, manifest: Manifest, origins: Origins) -> None:
        self.old, self.origins = old, origins
        self.new = Brain.from_checkpoint(Checkpoint(manifest.model_copy(update={"ticks": 0}), {}))
        was, now = old.anatomy, self.new.anatomy
        features = now.states.featurise.origins(was.states.featurise, origins.inputs), was.sizes.features
        self.features, self.levels = features, (origins.motors, was.sizes.motors)
        self.states = _joined(features, features, self.levels, _same(was.sizes.held)), was.states.width

    def run(self) -> Brain:
        """Return the new brain."""
        old, new = Learners.among(self.old.regions), Learners.among(self.new.regions)
        self._copy_gating(old, new)
        teacher = self._relive(old, new)
        self._copy_belief(old, new)
        self._copy_decisions(old, new)
        self._copy_goals()
        kept = [np.count_nonzero(each != NEW) for each in self.origins]
        if (
            kept != [self.old.sizes.inputs, self.old.sizes.motors]
            or self.new.anatomy.hidden != self.old.anatomy.hidden
        ):
            new.relearn(teacher, "Relearning for the new body")
        self.new.ticks = self.old.ticks
        self.new.interrupt()
        return self.new

    def _copy_gating(self, old: Learners, new: Learners) -> None:
        """Renumber the columns in working memory's rule. What read a dropped input or motor is cleared."""
        was, now = old.serial.hindsight, new.serial.hindsight
        now.gating[:], now.reasons[:], now.reviews[:] = was.gating, was.reasons, was.reviews
        gating = Gating(now.gating)
        places = {
            origin: at for at, origin in enumerate(_joined(_same(1), self.features, self.levels).tolist())
        }
        for columns in (gating.columns, gating.bands[..., 0], now.reasons[:, 0]):
            columns[...] = np.reshape([places.get(int(each), NEW) for each in columns.flat], columns.shape)
        gating.owners[gating.columns == NEW] = 0
        for events in (gating.bands, now.reasons):
            events[events[..., 0] == NEW] = 0
        new.share_gating()

    def _relive(self, old: Learners, new: Learners) -> Floats:
        """Pass the stored steps through the new brain. Return the old policy's action for each row."""
        brain, learner, settings = self.new, old.serial.learner, self.new.anatomy.settings
        replay, (space, code) = learner.replay, (self.old.anatomy.states, self.old.anatomy.actions)
        rows = np.arange(replay.stored - min(replay.filled, brain.anatomy.replay_ticks), replay.stored)
        rows %= len(replay.links)
        # The stored actions are those that landed.
        brain.anatomy.settings = settings.changed({"effort": 0, "belief_network.delay_s": 0})
        for count, row in enumerate(tqdm(rows, "Carrying the brain over", leave=False, disable=None)):
            linked = count > 0 and replay.links[row - 1] != BREAKS
            ended, levels = (
                linked and replay.links[row - 1] == TERMINATES,
                code.decode(replay.actions[row - 1]),
            )
            levels = _taken(levels, self.origins.motors)
            inputs = space.featurise.inputs_of(replay.states[row, : space.features])
            brain.think(
                Observation(
                    brain.sizes,
                    sensors=_taken(inputs, self.origins.inputs, np.nan),
                    reward=linked * replay.rewards[row - 1],
                    terminated=ended,
                    truncated=replay.lasts[row] and not ended,
                    outcome=-int(ended and replay.failed[row - 1]),
                    gap=not linked,
                    source=Source.TELEOP if replay.taught[row - 1] else Source.DELIBERATE,
                    levels=levels,
                    physical=levels,
                )
            )
        brain.anatomy.settings = settings
        for relived in (new.belief.learner.replay, new.serial.learner.replay):
            relived.keys[: len(rows)] = replay.keys[rows]
            kept = np.flatnonzero(self.states[0] != NEW)  # inputs cannot give back all of an image's features
            relived.states[: len(rows), kept] = replay.states[np.ix_(rows, self.states[0][kept])]
        return _taken(learner.actor.best(learner.scale(replay.states[rows]))[0], self.levels[0])

    def _copy_model(self, old: WorldModel, new: WorldModel) -> None:
        self._copy_model_networks(old.networks, new.networks)
        states, features = self.states[0], self.features[0]
        worths, known = (np.arange(len(each.mean)) for each in (old.worths, old.known))
        columns = states, states, features, worths, known, features
        for was, now, origins in zip(old.scales, new.scales, columns, strict=True):
            now.values[:] = _taken(was.values, origins)
        new.novelty_weight, new.silence, new.ever_ends = old.novelty_weight, old.silence, old.ever_ends

    def _copy_model_networks(self, old: list[Any], new: list[Any]) -> None:
        for was, now in zip(old[:-1], new[:-1], strict=True):
            _copy(was, now, _joined(self.states, self.levels), _joined(self.features, self.features))
        _copy(old[-1], new[-1], self.states[0], np.arange(old[-1].widths[-1]))

    def _copy_belief(self, old: Learners, new: Learners) -> None:
        was, now = old.belief.learner, new.belief.learner
        self._copy_model(was.model, now.model)
        self._copy_model_networks(was.trainees, now.trainees)
        now.updates, now.errors[:] = was.updates, _taken(was.errors, self.features[0], 1)
        now.rewards_from = max(was.rewards_from - was.replay.stored + now.replay.stored, 0)
        new.belief.estimate.ticks = old.belief.estimate.ticks
        for _ in new.belief.novelty.leaves:
            new.belief.novelty.refresh()

    def _copy_decisions(self, old: Learners, new: Learners) -> None:
        was, now, states = old.serial.learner, new.serial.learner, self.states[0]
        self._copy_model(was.model, now.model)
        now.courier.delivered[:], now.updates = was.courier.delivered, was.updates
        now.scale.values[:], now.payoffs.values[:] = _taken(was.scale.values, states), was.payoffs.values
        for pair in ((was.actor.network, now.actor.network), (was.actor.acting, now.actor.acting)):
            _copy(*pair, states, _joined(self.levels, self.levels))
        for pair in zip(
            was.critic.networks + was.critic.targets, now.critic.networks + now.critic.targets, strict=True
        ):
            _copy(*pair, _joined(self.states, self.levels), np.arange(pair[0].widths[-1]))
        now.actor.stakes, now.critic.offset, now.critic.scale = (
            was.actor.stakes,
            was.critic.offset,
            was.critic.scale,
        )
        assert old.parallel
        assert new.parallel
        before, after = old.parallel.habit, new.parallel.habit
        after.scale.values[:], after.kept = _taken(before.scale.values, states), 0
        outputs = _joined(self.levels, _same(before.code.width - self.levels[1]))
        for pair in ((before.trainee, after.trainee), (before.network, after.network)):
            _copy(*pair, states, outputs)
        new.parallel.agreement.forget(slice(None))

    def _copy_goals(self) -> None:
        old, new = (brain.regions["behavior_memory"] for brain in (self.old, self.new))
        assert isinstance(old, BehaviorMemory)
        assert isinstance(new, BehaviorMemory)
        goals = np.full((len(old.goals.labels), self.old.sizes.inputs), np.nan, np.float32)
        goals[:, old.whereabouts.watched] = old.goals.inputs
        new.goals.labels[:] = old.goals.labels
        new.goals.inputs[:] = _taken(goals, self.origins.inputs, np.nan)[:, new.whereabouts.watched]

"""Roll-outs of the world model from remembered states, under random held commands."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.anatomy import count_regressors
from sapience_ros.brain.belief_network import world_model
from sapience_ros.brain.belief_network.kernels import Code, new_code
from sapience_ros.brain.belief_network.passes import Encoder, encode_node, encode_nodes, novelty, write_code
from sapience_ros.brain.belief_network.recollection import Recollection
from sapience_ros.brain.belief_network.world_model import Models, Scratch
from sapience_ros.brain.jit import RandomState, kernel, uniform
from sapience_ros.brain.learning.levels import Heads, lay_out, random_level
from sapience_ros.brain.learning.replay import CONTINUES, TERMINATES
from sapience_ros.brain.settings import BeliefSettings
from sapience_ros.brain.signals import Experience, Floats, Observation
from sapience_ros.brain.state import Stateful

LENGTH = 8
SWITCH = 0.3  # the chance that a motor changes its level on a step
REVISITED = 0.6  # once recollection is full
FARTHEST = 3.0  # from the nearest kernel, in squared radii


class Endings(NamedTuple):
    """Where episodes end. Row 0 is about each input's low side, and row 1 its high side, negated."""

    lived: Floats  # (2, inputs): the furthest value at which an episode went on
    ended: Floats  # (2, inputs): the nearest value beyond that at which one ended, or -inf
    rewards: Floats  # (2, inputs): what such an ending paid
    hazards: Floats  # per kernel: the recent share of steps that ended within the lived range


class Rollouts(NamedTuple):
    """The imagined fields of an `Experience`."""

    links: Floats
    rewards: Floats
    curiosity: Floats
    levels: Floats
    slots: Floats
    weights: Floats


@kernel
def note_ending(
    endings: Endings, code: Code, host: int, first: int, values: Floats, reward: float, ended: bool
) -> None:
    """Learn whether the step from `code` to `values` ended the episode."""
    explained = False
    for index in range(len(values)):
        for side in range(2):
            value = -values[index] if side else values[index]
            if not ended:
                endings.lived[side, index] = min(endings.lived[side, index], value)
                if value <= endings.ended[side, index]:
                    endings.ended[side, index] = -np.inf
            elif value < endings.lived[side, index]:
                endings.ended[side, index] = max(endings.ended[side, index], value)
                endings.rewards[side, index] = reward
                explained = True
    for rank in range(code.slots.shape[1]):
        model, weight = code.slots[host, rank] - first, code.weights[host, rank]
        endings.hazards[model] += 0.1 * weight * ((ended and not explained) - endings.hazards[model])


@kernel
def ending_reward(endings: Endings, values: Floats) -> float:
    """Return what the ending at `values` pays, or NaN if no episode is known to end there."""
    for index in range(len(values)):
        for side in range(2):
            if (-values[index] if side else values[index]) <= endings.ended[side, index]:
                return float(endings.rewards[side, index])
    return math.nan


@kernel
def roll_out(
    encoder: Encoder,
    code: Code,
    host: int,
    models: Models,
    scratch: Scratch,
    endings: Endings,
    heads: Heads,
    trusted_error: float,
    starts: Floats,
    surprises: Floats,
    revisited: float,
    random: RandomState,
    out: Rollouts,
) -> int:
    """Fill `out` with roll-outs from near `starts`, which are overwritten. Return their total length.

    One stops where the models have been wrong, where no kernel is near, or where episodes have ended
    for no reason that it can predict. A share, `revisited`, starts near any kernel of the host instead:
    good behaviour stays away from danger, and what was learned there would fade.
    """
    first, step = encoder.tree.first_slot[host], 0
    centres = encoder.kernels.centres[encoder.tree.first_centre[host] :]
    for start in range(len(starts)):
        values = starts[start]
        if uniform(random) < revisited:
            centre = int(uniform(random) * encoder.kernels.used[host])
            for index in range(len(values)):
                values[index] = centres[index * len(models.errors) + centre]
        for index in range(len(values)):
            if encoder.gains[index] > 0:  # up to a standard deviation away, to try states never met
                values[index] += (uniform(random) - uniform(random)) / encoder.gains[index]
        for depth in range(LENGTH + 1):
            if step == len(out.links):
                return step
            encode_node(encoder, code, host, values)
            levels = out.levels[step]
            for head in range(len(levels)):
                switch = depth == 0 or uniform(random) < SWITCH
                held = out.levels[step - 1, head]
                levels[head] = random_level(heads.options[head], random) if switch else held
            error = world_model.predict(models, scratch, heads, code, host, first, values, levels)
            trusted = error < trusted_error and code.misfit[host] < FARTHEST
            trusted &= endings.hazards[code.slots[host, 0] - first] < 0.01
            if depth == 0 and not trusted:
                break
            encode_nodes(encoder, code, np.int64(0), host, values)
            encode_nodes(encoder, code, host + 1, encoder.tree.leaves, values)
            write_code(encoder.tree, code, out.slots[step], out.weights[step])
            out.curiosity[step] = surprises[start] * novelty(encoder, code)
            step += 1
            if not trusted or depth == LENGTH or step == len(out.links):
                break
            for index in range(len(values)):
                values[index] += scratch.outputs[index]
            last = ending_reward(endings, values)
            if not math.isnan(last):
                out.links[step - 1], out.rewards[step - 1] = TERMINATES, last
                break
            out.links[step - 1], out.rewards[step - 1] = CONTINUES, scratch.outputs[-1]
    return step


class Imagination(Stateful):
    """The world model of a belief network."""

    saved = ("models", "endings")

    def __init__(
        self, encoder: Encoder, host: int, motors: tuple[int, ...], settings: BeliefSettings
    ) -> None:
        inputs = len(encoder.gains)
        kernels = int(np.diff(encoder.tree.first_slot)[host])
        self.encoder, self.host = encoder, host
        self.heads = lay_out(motors, start=1 + inputs)
        regressors = count_regressors(inputs, self.heads)
        self.models, self.scratch = world_model.new_models(kernels, inputs, regressors)
        self.endings = Endings(
            lived=np.full((2, inputs), np.inf, np.float32),
            ended=np.full((2, inputs), -np.inf, np.float32),
            rewards=np.zeros((2, inputs), np.float32),
            hazards=np.zeros(kernels, np.float32),
        )
        self.trusted_error = settings.trusted_error
        self.code = new_code(encoder.tree, settings.active)

    def adopt(self, code: Code) -> None:
        """Give a model to each kernel that was born on this tick."""
        world_model.adopt_kernels(self.models, self.encoder, code, self.host)

    def learn(self, before: Floats, observation: Observation) -> float:
        """Learn from the step that led from the inputs `before` to an observation. Return the error."""
        outputs = np.append(observation.sensors - before, np.float32(observation.reward))
        if not np.isfinite(outputs).all():
            return 1.0
        if not self.models.spread.any():
            self.models.origin[:] = before
        encoder, code, host, ended = (
            self.encoder,
            self.code,
            self.host,
            bool(observation.terminated),
        )
        encode_node(encoder, code, host, before)
        first = encoder.tree.first_slot[host]
        note_ending(self.endings, code, host, first, observation.sensors, observation.reward, ended)
        return world_model.learn(
            self.models, self.scratch, self.heads, encoder, code, host, before,
            observation.physical, outputs, ended,
        )  # fmt: skip

    def predict(self, values: Floats, levels: Floats) -> Floats:
        """Return the inputs that are expected one tick after a command."""
        encode_node(self.encoder, self.code, self.host, values)
        first = self.encoder.tree.first_slot[self.host]
        world_model.predict(
            self.models, self.scratch, self.heads, self.code, self.host, first, values, levels
        )
        return np.asarray(values + self.scratch.outputs[:-1])

    def imagine(self, recollection: Recollection, tick: int, random: RandomState, out: Experience) -> None:
        """Fill the imagined fields of `out` with roll-outs from remembered inputs."""
        starts, surprises = recollection.sample(len(out.links) // 2, tick, random)
        revisited = REVISITED * recollection.filled / len(recollection.ticks)
        rollouts = Rollouts(*(getattr(out, name) for name in Rollouts._fields))
        out.imagined = roll_out(
            self.encoder, self.code, self.host, self.models, self.scratch, self.endings,
            self.heads, self.trusted_error, starts, surprises, revisited, random, rollouts,
        )  # fmt: skip

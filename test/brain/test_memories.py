import numpy as np
import pytest
from helpers import small_brain

from sapience_ros.brain.learning.readout import Context, Readout
from sapience_ros.brain.sequential_memory import SequentialMemory
from sapience_ros.brain.signals import Belief, Gate, Lessons, Likelihood, Observation, Trend
from sapience_ros.brain.working_memory import WorkingMemory


@pytest.mark.parametrize(("taps", "accuracy"), [(1, (0.45, 0.8)), (2, (1, 1))])
def test_abac_takes_two_taps(taps, accuracy):
    anatomy = small_brain(sequential_memory={"taps": taps}).anatomy
    memory, right, guess = SequentialMemory(anatomy), [], 0
    for tick in range(400):
        observation, likelihood = (
            Observation(anatomy.sizes, learning=True),
            Likelihood(anatomy.sizes, births=1),
        )
        observation.tick, symbol = tick, [0, 1, 0, 2][tick % 4]
        likelihood.slots[0], likelihood.weights[0] = symbol, 1
        right.append(guess == symbol)
        history, prediction = memory.remember(observation, likelihood)
        guess = prediction.prior.argmax()
    assert accuracy[0] <= np.mean(right[-100:]) <= accuracy[1]
    assert history.slots[:, 0].tolist() == [2, 0][:taps]


def test_a_learned_sequence_stops_being_surprising():
    def gain(sequence):
        brain, gains = small_brain(1, kind="symbols", effort=0), []
        for symbol in sequence:
            brain.step([symbol])
            gains.append(brain.signals["curiosity"].information_gain)
        return np.mean(gains[-100:])

    assert gain(np.arange(400) % 4) < 0.1 < 0.4 < gain(np.random.default_rng(0).integers(4, size=400))


def test_cells_are_written_read_hidden_and_cleared():
    anatomy = small_brain(working_memory={"cells": 2}).anatomy
    memory, sizes = WorkingMemory(anatomy), anatomy.sizes

    def shown(gates, state, **flags):
        belief = Belief(sizes, kernels=1)
        belief.slots[-8:], belief.weights[-8] = anatomy.tree.first_slot[-2] + state, 1
        cells = memory.hold(Observation(sizes, gates=gates, **flags), belief, Trend(sizes), Lessons(sizes))
        return [
            slots[0] if weights[0] else None
            for slots, weights in zip(cells.slots, cells.weights, strict=True)
        ]

    assert shown([Gate.WRITE, Gate.READ], 5) == [5, None]
    assert shown([Gate.READ, Gate.WRITE], 6) == [5, 6]
    assert shown([Gate.HIDE, Gate.READ], 7) == [None, 6]
    assert shown([Gate.READ, Gate.READ], 8, terminated=True) == [5, 6]
    assert shown([Gate.WRITE, Gate.READ], 9, gap=True) == [None, None]


def test_a_reader_learns_of_a_birth_from_any_later_belief():
    anatomy = small_brain().anatomy
    readout, belief = Readout(anatomy, anatomy.slots, 1), Belief(anatomy.sizes)
    readout.table[3] = 2.0
    belief.slots[0], belief.weights[0], belief.births[0], belief.origins[0] = 9, 1, 41, 3
    context = Context(np.int32([9]), np.float32([1]))
    readout.adopt(belief)
    readout.nudge(context, np.ones(8, np.float32))
    readout.adopt(belief)
    assert readout.read(context)[0] == pytest.approx(3, abs=0.01)
    belief.births[0] = 17  # the belief network went back to a checkpoint, where the slot meant something else
    readout.adopt(belief)
    assert readout.read(context)[0] == 2

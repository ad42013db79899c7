import numpy as np
import pytest
from numba import njit

from sapience_ros.brain.belief_network.kernels import new_code, pick_lowest
from sapience_ros.brain.learning import lanes
from sapience_ros.brain.learning.lanes import normalise
from sapience_ros.brain.tree import Leaf, build_tree


@njit
def apply(function, numbers):
    for at in range(0, len(numbers), lanes.LANES):
        lanes.store(numbers, at, len(numbers) - at, function(lanes.peek(numbers, at)))
    return numbers


def test_the_series_are_as_exact_as_they_say():
    exponents, shares = np.linspace(-12, 0, 1001), np.append(0, np.geomspace(1e-9, 1, 1000))
    assert apply(lanes.decay, np.float32(exponents)) == pytest.approx(np.exp(exponents), abs=1e-5)
    entropies = -shares * np.log2(shares.clip(1e-30))
    assert apply(lanes.entropy_term, np.float32(shares)) == pytest.approx(entropies, abs=1e-4)


@pytest.mark.parametrize("count", [1, 7, 8, 9, 19])
def test_a_ragged_end_leaves_its_neighbours_alone(count):
    numbers = np.full(count + 9, np.nan, np.float32)
    numbers[1 : count + 1] = 3
    normalise(numbers[1 : count + 1])
    assert numbers[1 : count + 1] == pytest.approx(1 / count)
    assert np.isnan(numbers).sum() == 9


@pytest.mark.parametrize("active", [3, 8, 32])
@pytest.mark.parametrize("used", [0, 2, 31, 32, 33, 100])
def test_the_lowest_live_scores_are_picked_in_order(used, active):
    random, code = np.random.default_rng(used), new_code(build_tree([Leaf((0,), 1.0, 100)], 8), active)
    code.scores[:] = random.permutation(len(code.scores)) - 50
    visits = np.float32(random.random(100) < 0.8)
    expected = sorted(np.flatnonzero(visits[:used]), key=code.scores.item)
    found = pick_lowest(code, 0, visits, 0, used)
    assert code.slots[0, :found].tolist() == expected[:active]
    assert code.best[0].tolist() == [*code.scores[expected], *[np.inf] * 33][: active + 1]

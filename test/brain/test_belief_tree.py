import itertools

import numpy as np
import pytest
from helpers import small_brain

from benchmarks.reference import Reference
from sapience_ros import Brain
from sapience_ros.brain.belief_network import passes, pearl, region
from sapience_ros.brain.belief_network.kernels import new_code, new_kernels, pick_lowest
from sapience_ros.brain.belief_network.motor_nodes import motor_levels
from sapience_ros.brain.settings import BeliefSettings, Settings
from sapience_ros.brain.shapes import BodyShape, SensorShape
from sapience_ros.brain.tree import MAX_CHILDREN, MAX_LEAF_INPUTS, Leaf, build_tree, plan_leaves


def dense(code, weights, slots):
    out = np.zeros(slots)
    np.add.at(out, code.slots.ravel(), weights.ravel())
    return out


def infer(encoder, code, values, root_prior):
    tree = encoder.tree
    priors, beliefs = np.zeros(tree.first_slot[-1], np.float32), np.zeros_like(code.weights)
    priors[tree.first_slot[-2] :][: len(root_prior)] = root_prior
    passes.encode(encoder, code, np.float32(values))
    pearl.send_down(tree, encoder.kernels, code, encoder.evidence, priors)
    gain = pearl.believe(tree, encoder.kernels, code, priors, beliefs)
    return dense(code, beliefs, len(priors)), gain


def handmade(leaves, states, tables):
    """A tree of one-input leaves whose kernels sit at 0, 1, 2..., with the given P(child | parent)."""
    tree = build_tree([Leaf((index,), 1.0, states) for index in range(leaves)], states)
    kernels = new_kernels(tree)
    kernels.used[:], kernels.visits[:], kernels.totals[:] = states, 1, 1
    kernels.centres[:] = np.tile(np.arange(states), leaves)
    counts = (np.array(tables) - pearl.SMOOTHING / states) / (1 - pearl.SMOOTHING)
    kernels.counts[:] = counts.transpose(0, 2, 1).ravel()
    ones = np.ones(leaves, np.float32)
    return passes.Encoder(
        tree, kernels, ones, ones, 0 * ones, np.ones(tree.first_slot[-1], np.float32), 1.0, ones, True
    ), new_code(tree, max(states, 8))


@pytest.mark.parametrize(
    "shape",
    [
        ("vector", (3,)),
        ("vector", (40,)),
        ("vector", (999,)),
        ("ring", (360,)),
        ("image", (30, 41, 3)),
        ("symbols", (3,)),
    ],
)
def test_the_tree_covers_every_input_with_bounded_nodes(shape):
    sensor = SensorShape(kind=shape[0], shape=shape[1])
    leaves = plan_leaves([sensor], BeliefSettings())
    tree = build_tree(leaves, 16)
    assert set(tree.inputs) == set(range(sensor.size))
    assert np.diff(tree.first_input).max() <= MAX_LEAF_INPUTS
    assert np.diff(tree.first_child).max() <= MAX_CHILDREN
    assert (tree.parent > np.arange(len(tree.parent))).all()


def test_a_worked_example_of_virtual_evidence():
    encoder, code = handmade(1, 2, [[[0.9, 0.1], [0.2, 0.8]]])
    encoder.evidence[:2] = 1, 3
    beliefs, _ = infer(encoder, code, [0.5], [0.6, 0.4])
    assert beliefs[2:] == pytest.approx([0.4091, 0.5909], abs=1e-4)
    encoder.evidence[:2] *= 7
    assert infer(encoder, code, [0.5], [0.6, 0.4])[0] == pytest.approx(beliefs)


@pytest.mark.parametrize("unknown", [[], [1], [3, 4]])
def test_beliefs_match_exact_enumeration(unknown):
    random, states = np.random.default_rng(0), 3
    tables = random.dirichlet(np.ones(states), (7, states)) * 0.9 + 0.1 / states
    encoder, code = handmade(5, states, tables)
    encoder.evidence[:] = random.uniform(0.2, 2, 8 * states)
    values, prior = random.uniform(0.5, 1.5, 5), random.dirichlet(np.ones(states))
    values[unknown] = np.nan
    likelihoods = encoder.evidence.reshape(8, states).astype(float)
    likelihoods[:5] *= np.exp(-(np.nan_to_num(values[:, None] - np.arange(states)) ** 2))

    exact = np.zeros((8, states))
    for state in map(np.array, itertools.product(range(states), repeat=8)):
        edges = tables[np.arange(7), state[encoder.tree.parent], state[:7]]
        exact[np.arange(8), state] += prior[state[7]] * edges.prod() * likelihoods[np.arange(8), state].prod()
    exact /= exact.sum(1, keepdims=True)
    assert infer(encoder, code, values, prior)[0] == pytest.approx(exact.ravel(), abs=2e-5)


@pytest.mark.parametrize(("symbols", "bits"), [(2, 0.3113), (4, 0.5488), (16, 0.8285)])
def test_information_gain_from_a_uniform_prior_to_certainty(symbols, bits):
    encoder, code = handmade(1, symbols, np.full((1, symbols, symbols), 1 / symbols))
    encoder.kernels.precision[:] = 100
    gain = infer(encoder, code, [1], np.full(symbols, 1 / symbols))[1]
    assert 2 * gain == pytest.approx(bits, abs=1e-3)  # the mean of the leaf's gain and the root's 0


@pytest.mark.parametrize("sensor", [SensorShape(shape=(4,)), SensorShape(kind="image", shape=(10, 12, 1))])
def test_the_kernels_match_the_numpy_reference(sensor):
    random, brain = (
        np.random.default_rng(0),
        Brain(BodyShape(sensors=(sensor,), motors=(0,)), Settings(effort=0)),
    )
    mixing = random.normal(size=(3, sensor.size))
    for _ in range(400):
        brain.step(random.normal(size=3) @ mixing)
    network = brain.regions["belief_network"]
    reference, prior = Reference(network.encoder, 8), network.priors[-brain.sizes.root :]
    agreed = 0
    for _ in range(20):
        values = np.float32(random.normal(size=3) @ mixing)
        beliefs, gain = infer(network.encoder, network.code, values, prior)
        expected = reference.infer(values, prior)
        leaves = network.tree.first_slot[network.tree.leaves]
        assert dense(network.code, network.code.weights, len(beliefs))[:leaves] == pytest.approx(
            expected.likelihoods[:leaves], abs=2e-3
        )
        # A parent's last place can be a near tie, which the two may settle differently.
        agreed += (
            np.allclose(beliefs, expected.beliefs, atol=2e-3) and abs(gain - expected.information_gain) < 1e-3
        )
    assert agreed >= 18


def test_kmer_makes_kernels_fire_equally_often():
    def unevenness(rate):
        tree = build_tree([Leaf((0,), 0.05, 10)], 8)
        kernels, ones, code = new_kernels(tree), np.ones(1, np.float32), new_code(tree, 8)
        encoder = passes.Encoder(
            tree, kernels, ones, ones, 0 * ones, np.ones(18, np.float32), 1.0, ones, True
        )
        data = np.random.default_rng(0).random((30_000, 1), np.float32) ** 2
        for tick, values in enumerate(data):
            passes.encode_and_grow(encoder, code, values, tick, tick, 10**9)
            passes.refine(encoder, code, values, tick, rate, 10.0)
        fires = (data - kernels.centres) ** 2 * kernels.precision[:10] < 1
        return fires.mean(0).std() / fires.mean()

    assert unevenness(0.01) < 0.2 < 0.5 < unevenness(0.0)


def test_repeated_inputs_do_not_collapse_the_radii(monkeypatch):
    monkeypatch.setattr(region, "KMER_RATE", 0.2)
    brain = small_brain(4, effort=0)
    for tick in range(500):
        brain.step(np.eye(4)[tick % 4])
    kernels = brain.regions["belief_network"].kernels
    assert 0 < kernels.precision.max() < 10
    assert brain.signals["belief"].weights.reshape(-1, 8).sum(1) == pytest.approx(1)


def test_a_missing_input_is_filled_in_from_above():
    brain, random = small_brain(2, kind="symbols", effort=0), np.random.default_rng(0)
    for symbol in random.integers(3, size=300):
        brain.step([symbol, symbol + 10])
    brain.learning = False
    for symbol in range(3):
        brain.step([symbol, symbol + 10])
        seen = brain.signals["belief"].slots[8]
        brain.step([symbol, np.nan], truncated=True)
        assert brain.signals["belief"].slots[8] == seen
        assert brain.signals["belief"].weights[8] > 0.7


def test_a_full_node_reuses_idle_kernels_and_says_so(monkeypatch):
    monkeypatch.setattr(region, "REUSE_AFTER_S", 3)
    brain = small_brain(1, kind="symbols", effort=0, belief_network={"capacity": 0.001})
    for tick in range(40):
        brain.step([tick % 8])
    births = brain.regions["belief_network"].kernels.births[:8].copy()
    slots = set()
    for tick in range(120):
        brain.step([100 + tick % 4])
        belief = brain.signals["belief"]
        if tick >= 100:
            slots.add(belief.slots[0])
            assert belief.weights[0] > 0.99
            assert belief.births[0] != births[int(belief.slots[0])]
    assert len(slots) == 4


def test_old_kernels_stay_where_a_skilled_body_no_longer_goes(monkeypatch):
    def drift(plastic_s):
        monkeypatch.setattr(region, "PLASTIC_S", plastic_s)
        brain, random = small_brain(effort=0), np.random.default_rng(0)
        brain.leave_out("serial_decision")
        for _ in range(500):
            brain.step(random.normal(0, 1, 2))
        before = (centres := brain.regions["belief_network"].kernels.centres).copy()
        for _ in range(500):
            brain.step(random.normal(0, 0.3, 2))
        return np.quantile(np.abs(centres - before)[before != 0], 0.9)

    assert drift(plastic_s=10) < drift(plastic_s=1000) / 10


def test_motor_nodes_smooth_jitter_and_pass_real_changes():
    levels = np.zeros(4, np.float32)
    motor_levels(np.array([0, 0, 0, 3]), np.float32([0.25, 0.75, -1, 0]), np.float32([0, -0.5, 1, 1]), levels)
    assert 0.1 < levels[0] < 0.24
    assert levels[1:] == pytest.approx([0.75, -1, 0], abs=1e-3)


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

"""The parts that every learning region shares. Gradients are checked against finite differences."""

import numpy as np
import pytest
from helpers import small_brain

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network.model_learning import ModelLearner, silence
from sapience_ros.brain.learning.actions import ActionCode
from sapience_ros.brain.learning.features import Features
from sapience_ros.brain.learning.network import TrainedNetwork
from sapience_ros.brain.learning.optimiser import Axes
from sapience_ros.brain.learning.replay import Replay
from sapience_ros.brain.learning.standardiser import Standardiser
from sapience_ros.brain.learning.states import StateSpace
from sapience_ros.brain.serial_decision import rollout
from sapience_ros.brain.serial_decision.actor import Actor
from sapience_ros.brain.serial_decision.actor_critic import outstanding
from sapience_ros.brain.serial_decision.critic import Critic
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape, SensorShape
from sapience_ros.brain.signals import Observation, Sizes, Weights


def slopes(function, array, step=1e-2):
    """Return the gradient of a function of no arguments by an array, which it nudges in place."""
    found = np.zeros(array.shape)
    for index in np.ndindex(array.shape):
        middle, ends = array[index], []
        for sign in (1, -1):
            array[index] = middle + sign * step
            ends.append(float(function()))
        array[index], found[index] = middle, (ends[0] - ends[1]) / (2 * step)
    return found


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def assert_close(gradient, expected, share=0.02):
    assert np.linalg.norm(gradient - expected) < share * np.linalg.norm(expected)


def test_a_network_s_gradients():
    network = TrainedNetwork([3, 9, 8, 2], np.random.default_rng(0))
    network.weights += 0.3 * normal(len(network.weights))
    rows, direction = normal(5, 3), normal(5, 2)

    def loss():
        return (network(rows) * direction).sum()

    by_input, by_weight = slopes(loss, rows), slopes(loss, network.weights)
    assert_close(network.input_gradient(network.forward(rows)[1], direction), by_input, 0.005)
    assert_close(network.weight_gradient(network.forward(rows)[1], direction), by_weight, 0.005)


def test_steps_along_the_principal_axes_fit_sooner_than_plain_adam(monkeypatch):
    def error():
        network, rows = TrainedNetwork([6, 32, 32, 8], np.random.default_rng(0)), normal(256, 6)
        wanted = np.sin(0.6 * rows @ normal(6, 8))
        for _ in range(200):
            outputs, tape = network.forward(rows)
            network.descend(tape, outputs - wanted, 0.01)
        return np.square(network(rows) - wanted).mean()

    turned = error()
    monkeypatch.setattr(Axes, "turn", lambda *_: None)
    assert turned < 0.7 * error()


def test_a_sparse_network_drops_useless_inputs_and_generalises():
    def error(sparsity):
        network, rows = TrainedNetwork([20, 32, 32, 1], np.random.default_rng(0)), normal(300, 20)
        wanted = rows[:, :1] * rows[:, 1:2]
        for _ in range(1000):
            outputs, tape = network.forward(rows[:150])
            network.descend(tape, outputs - wanted[:150], 0.01, sparsity)
        return np.square(network(rows[150:]) - wanted[150:]).mean()

    assert error(0.2) < 0.1 < 0.3 < error(0.0)


def test_scales_ignore_a_wild_value_and_unknown_ones_and_keep_a_rare_one():
    rows, scale = np.float32([5, 1, 0, 1]) * normal(1000, 4) + np.float32([100, 0, 7, 0]), Standardiser(4)
    rows[3, 0], rows[::2, 1], rows[:, 3] = 1e9, np.nan, np.arange(1000) == 9
    scale.fit(rows)
    assert scale.mean[:3] == pytest.approx([100, 0, 7], abs=0.5)
    assert scale.spread == pytest.approx([5, 1, 0, 1 / 8], rel=0.1)
    assert scale(np.float32([[1e9, np.nan, 8, 1]]))[0] == pytest.approx([8, 0, 0, 8], abs=1e-3)


@pytest.mark.parametrize("known", range(1, 8))
def test_a_column_that_is_seldom_known_has_its_mean(known):
    scale = Standardiser(1)
    scale.fit(np.float32([[np.nan]] * 50 + [[100 + index] for index in range(known)]))
    assert scale.mean == pytest.approx(100 + (known - 1) / 2)


def test_actions_and_states_of_mixed_kinds():
    code, levels = ActionCode([3, 0, 2]), np.float32([0, 0.25, 1])
    assert code.encode(levels).tolist() == [0.25, 0, 1, 0, 0, 1]
    assert code.decode(code.encode(levels)).tolist() == levels.tolist()
    symbols, image = (
        SensorShape(kind="symbols", shape=(2,), options=(2, 3)),
        SensorShape(kind="image", shape=(16, 4, 1)),
    )
    features = Features([symbols, image])(np.float32([1, np.nan, *range(64)]))
    assert features[:10].tolist() == [0, 1, 0, 0, 0, 2, 3, 4, 5, 10]
    assert len(features) == 5 + 8 * 4


def test_the_replay_gives_its_steps_in_order_after_going_round():
    replay = Replay(5, StateSpace(BodyShape(sensors=[SensorShape(shape=(1,))], motors=[0]), 0, 1))
    for tick in range(8):
        action = None if tick == 6 else np.zeros(1)
        replay.store(np.float32([tick]), Observation(Sizes(1, 1), reward=tick), action)
    assert replay.rewards[replay.steps()].tolist() == [4, 5, 7]
    assert replay.states[replay.after(replay.steps(since=4)), 0].tolist() == [5, 7]


def test_the_critic_s_gradient_and_a_change_of_its_scale():
    code, states = ActionCode([0, 2]), normal(40, 3)
    critic = Critic(3, 16, code, np.random.default_rng(0))
    actions = np.array([code.encode(levels) for levels in normal(40, 2)])
    for _ in range(500):
        critic.update(
            states,
            actions,
            50 + 9 * states[:, 0] * actions[:, 1] + 4 * actions[:, 0],
            np.ones(40, np.float32),
        )
    for network in (*critic.networks, *critic.targets):
        network.weights[:] = critic.networks[0].weights
    by_state, by_action = critic.gradient(states, actions, np.ones(40, np.float32))
    assert_close(by_state, slopes(lambda: critic.value(states, actions).sum(), states))
    assert_close(by_action, slopes(lambda: critic.value(states, actions).sum(), actions))
    before, scale = critic.value(states, actions), critic.scale
    critic._rescale(1000 * normal(40))
    assert critic.scale > 5 * scale
    assert critic.value(states, actions) == pytest.approx(before, abs=0.01)


def test_the_critic_s_level_settles_in_a_few_horizons():
    states, ones = normal(40, 3), np.ones(40, np.float32)
    critic, actions = Critic(3, 16, ActionCode([0]), np.random.default_rng(0)), states[:, :1] * 0
    for _ in range(600):
        critic.update(
            states, actions, 1 + states[:, 0] / 9 + 0.99 * critic.value(states, actions).mean(), ones
        )
    assert critic.value(states, actions).mean() == pytest.approx(100 + states[:, 0].mean() * 100 / 9, rel=0.1)


def test_only_a_return_far_above_the_usual_ones_stands_out():
    usual = 500 + normal(200)
    low, good, rare = outstanding(np.array([400, 501, 550], np.float32), usual)
    assert (low, good < 0.05, rare > 0.95) == (0, True, True)


def test_the_actor_climbs_return_and_entropy_less_its_restraint():
    actor = Actor(3, 8, ActionCode([0, 0]), np.random.default_rng(0))
    draw, by_action = actor.draw(normal(6, 3), normal(6, 2)), normal(6, 2, seed=1)
    restraint = np.arange(6, dtype=np.float32) / 4
    ascent = actor.ascent(draw, by_action, np.ones(6, np.float32), 0.3, restraint)

    def aim():
        actions = actor.actions(draw.outputs, draw.noise)
        entropy = np.log(actor._sigmas(draw.outputs)[0] * (1 - actions**2)).sum()
        effort = -0.5 * restraint @ np.log(1 - actions**2).sum(axis=1)
        return (actions * by_action).sum() / actor.stakes + 0.3 * entropy - effort

    assert_close(ascent, slopes(aim, draw.outputs))


@pytest.fixture(scope="module")
def practised():
    """A brain that has pushed a point about, which falls off one end of a line."""
    brain, place = small_brain(1), 0.0
    for _ in range(260):
        fell = place > 0.4
        place = 0.0 if fell else place + 0.2 * brain.step([place], -(place**2))[0]
        if fell:
            brain.step([0.5], -3.0, terminated=True)
    return brain


def test_a_roll_out_s_gradient_flows_through_the_model_its_endings_and_the_critic(practised, monkeypatch):
    learner = practised.regions["serial_decision"].learner
    critic, draw = learner.critic, learner.actor.draw
    for network in (*critic.networks, *critic.targets):
        network.weights[:] = critic.networks[0].weights
    monkeypatch.setattr(rollout, "STEEPEST", 1e9)
    monkeypatch.setattr("sapience_ros.brain.learning.model.LOG_SIGMA_MIDDLE", -30.0)
    starts, plan = learner.replay.states[20:26], 0.3 * normal(rollout.HORIZON + 1, 6, 1)

    def follow():
        planned = iter(plan)
        monkeypatch.setattr(
            learner.actor, "draw", lambda *given: draw(*given)._replace(actions=next(planned))
        )
        imagination = rollout.Imagination(learner.model, learner.scale, learner.actor, critic)
        return imagination.roll_out(starts, 0.9, 1.0, np.random.default_rng(0))

    assert learner.model.ever_ends
    assert_close(follow().by_action.ravel(), slopes(lambda: follow().returns[:6].sum(), plan).ravel(), 0.05)


def test_a_lost_piece_of_the_model_delays_a_network_and_spoils_none(practised):
    sender = practised.regions["belief_network"].learner.courier
    receiver, sender.turn = small_brain(1, seed=1).regions["serial_decision"].learner.courier, 0
    untouched = receiver.model.networks[0].weights.copy()

    def carry(lost):
        for part in range(len(sender.parts)):
            sender.send(signal := Weights(practised.sizes))
            for _ in range(2 * (part != lost)):
                receiver.receive(signal)

    carry(lost=2)
    assert receiver.delivered.tolist() == [False, True, True, True]
    np.testing.assert_array_equal(receiver.model.networks[0].weights, untouched)
    carry(lost=None)
    for mine, theirs in zip(receiver.model.networks, sender.model.networks, strict=True):
        np.testing.assert_array_equal(mine.weights, theirs.weights)


def test_a_reward_is_silent_if_it_tells_only_of_effort():
    actions, places = normal(500, 2), normal(500)
    effort = -np.square(actions).sum(axis=1)
    assert silence(np.zeros(500, np.float32), actions) == 1
    assert silence(effort, actions) == pytest.approx(1)
    assert silence(effort + 1000 * (np.arange(500) == 7), actions) == pytest.approx(0.25, abs=0.02)
    assert silence(effort + 5 * places, actions) < 0.01
    assert silence(actions[:, 0] + places, actions) < 0.001


def stored(replay, rewards, outcome):
    """Store one episode, which terminates with its last reward."""
    sizes = Sizes(1, 1)
    replay.store(np.zeros(replay.space.width), Observation(sizes, gap=True), None)
    for count, reward in enumerate(rewards, 1):
        ends = count == len(rewards)
        seen = Observation(sizes, reward=reward, terminated=ends, outcome=outcome * ends)
        replay.store(normal(replay.space.width), seen, normal(1))


def test_a_few_falls_do_not_make_a_well_paid_robot_curious():
    shape = BodyShape(sensors=[SensorShape(shape=(1,))], motors=[0])
    learner = ModelLearner(Anatomy(shape, Settings(), 0), lambda rows: np.zeros(len(rows), np.float32))
    for _ in range(2):
        stored(learner.replay, 1 + 0.1 * normal(1000), -1)
    learner.update()
    assert learner.model.silence < 0.001


@pytest.mark.parametrize(
    ("rewards", "outcome", "payoff"),
    [
        ([-3, -2, -4, -5], -1, -5 - 2 * 10),
        ([-1, *[-2] * 10, -5], -1, -5 - 2 * 10),  # the cheap tick is too long ago
        ([-3, 1, -4, -5], -1, -5),
        ([-3, -2, -4, -5], 1, -5),
        ([-3, -2, -4, -5], 0, -5),
        ([-5], -1, -5),
    ],
)
def test_a_failure_is_no_way_out_of_costs(rewards, outcome, payoff):
    replay = Replay(50, StateSpace(BodyShape(sensors=[SensorShape(shape=(1,))], motors=[0]), 0, 1))
    stored(replay, [9], 1)
    stored(replay, rewards, outcome)
    assert replay.payoffs(replay.steps()[-1:], 30)[0, 1] == payoff


@pytest.mark.parametrize("white", [1, 255])
def test_a_colour_image_gives_each_colour_s_size_and_place(white):
    pixels = np.full((16, 16, 3), 0.4 * white, np.float32)
    pixels[:4, 12:], pixels[10:14, 1:3] = (
        np.multiply([0.9, 0.1, 0.1], white),
        np.multiply([0.4, 0.4, 0], white),
    )
    featurise = Features([SensorShape(kind="image", shape=pixels.shape)])
    red, *others, yellow = featurise(pixels.ravel())[-24:].reshape(6, 4)
    assert red[1:] == pytest.approx([0.75, -0.75, 1], abs=0.02)
    assert yellow[1:] == pytest.approx([-0.75, 0.5, 1], abs=0.03)
    assert red[0] > yellow[0] > 0
    assert not np.any(others)
    pixels[8, 8] = np.nan
    assert np.isnan(featurise(pixels.ravel())[-24:]).all()

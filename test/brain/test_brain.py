import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation, TransformReward
from helpers import play, small_brain

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.signals import Source
from sapience_ros.experiments import trial


def learner(env, seed=0):
    return Brain.for_spaces(env.observation_space, env.action_space, seed=seed)


@pytest.mark.long
def test_it_learns_cartpole():
    env = gymnasium.make("CartPole-v1")
    returns = []
    for _, total in trial.returns(itertools.islice(trial.play(learner(env), env, 0), 11_000)):
        returns.append(total)
        if sum(returns[-5:]) >= 5 * 475:
            break
    assert sum(returns[-5:]) >= 5 * 475  # random pushes get about 22


def test_units_offsets_reward_scale_and_a_useless_input_do_not_matter():
    random, unbounded = np.random.default_rng(0), spaces.Box(-np.inf, np.inf, (5,), np.float64)
    env = TransformReward(gymnasium.make("Pendulum-v1"), lambda reward: reward * 1e-4 + 1e-3)
    env = TransformObservation(
        env,
        lambda x: np.array([*(x * [1e4, 1e-3, 57] + [3e4, 0, -500]), random.normal(), 7]),
        unbounded,
    )
    assert (np.mean(play(learner(env), env, 2000)[-5:]) - 0.2) * 1e4 > -400


def test_it_learns_pendulum_and_one_absurd_reading_and_reward_spoil_nothing():
    env = gymnasium.make("Pendulum-v1")
    play(brain := learner(env), env, 1000)
    brain.step([65535, -65535, 65535], -1e5)
    brain.interrupt()
    assert np.mean(play(brain, env, 1600, seed=1)[-5:]) > -350  # random torques get about -1200


class Match(gymnasium.Env):
    """Pays for an action on the same side as the cue."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = int(self.np_random.integers(2))
        return np.full(self.observation_space.shape, 3 + self.cue, self.observation_space.dtype), {}

    def step(self, action):
        reward = float(np.mean((np.asarray(action) > 10.5) == self.cue))
        return self.reset()[0], reward, True, False, {}


@pytest.mark.parametrize(
    "observation_space",
    [spaces.Discrete(2, start=3), spaces.Box(0, 9, (2, 2)), spaces.Box(0, 255, (8, 8), np.uint8)],
    ids=str,
)
@pytest.mark.parametrize(
    "action_space",
    [
        spaces.Discrete(2, start=10),
        spaces.Box(9, 12, (2,)),
        spaces.MultiDiscrete([2, 3], start=[10, 9]),
    ],
    ids=str,
)
def test_box_and_discrete_spaces_on_either_side(observation_space, action_space):
    env = Match(observation_space, action_space)
    brain = learner(env)
    play(brain, env, 500)
    brain.learning = False
    assert np.mean(play(brain, env, 40)) > 0.95


def test_a_frozen_brain_changes_no_weight():
    env = gymnasium.make("Pendulum-v1")
    brain = learner(env)
    play(brain, env, 300)
    brain.learning = False
    before = {name: region.state() for name, region in brain.regions.items()}
    play(brain, env, 300, seed=1)
    learned = "network", "matrix", "kernels.", "scale", "replay.", "agreement", "targets"
    for name, region in brain.regions.items():
        for key, value in region.state().items():
            assert not any(word in key for word in learned) or np.array_equal(value, before[name][key]), key


def test_what_was_really_executed_is_what_is_learned_from():
    brain = small_brain(1, motors=(0, 3))
    own = brain.step([0.0])
    brain.step([1.0], executed=own)
    assert brain.signals["observation"].source == Source.DELIBERATE
    brain.step([2.0], executed=[0.3, 1])
    assert brain.signals["observation"].source == Source.TELEOP
    assert brain.regions["serial_decision"].learner.replay.actions[1] == pytest.approx([0.3, 0, 0, 1])


def test_unknown_inputs_give_finite_actions_and_spoil_nothing():
    brain, random = small_brain(3), np.random.default_rng(0)
    for _ in range(600):
        values = np.where(
            random.random(3) < 0.1,
            random.choice([np.nan, np.inf, -1e300, 1e17]),
            random.normal(size=3),
        )
        assert abs(brain.step(values, random.normal())[0]) <= 1
    for region in brain.regions.values():
        assert all(np.isfinite(array).all() for key, array in region.state().items() if "weights" in key)
    assert np.isfinite(brain.regions["belief_network"].kernels.centres).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observation": [1.0]}, "2 numbers"),
        ({"reward": np.nan}, "finite"),
        ({"executed": [1, 2]}, "1 finite"),
    ],
)
def test_a_bad_step_is_refused_and_changes_nothing(arguments, message):
    brain = small_brain()
    with pytest.raises(SapienceError, match=message):
        brain.step(**{"observation": [0.0, 0.0], **arguments})
    assert brain.ticks == 0


@pytest.mark.parametrize(
    ("sensing", "acting", "message"),
    [
        (spaces.Box(0, 1, (1000, 1000)), spaces.Discrete(2), "200,000 inputs"),
        (spaces.Discrete(2), spaces.Discrete(10**9), "1,024"),
        (spaces.Text(5), spaces.Discrete(2), "cannot observe"),
    ],
)
def test_a_space_past_the_limits_is_refused(sensing, acting, message):
    with pytest.raises(SapienceError, match=message):
        Brain.for_spaces(sensing, acting)


def test_an_input_of_pure_noise_is_muted_and_a_random_cue_is_not():
    brain, random = small_brain(3, effort=0), np.random.default_rng(0)
    for tick in range(200):
        brain.step([np.sin(tick / 9), 1e3 * random.normal(), random.integers(2)])
    assert brain.regions["belief_network"].scales.noise.tolist() == [0, 1, 0]

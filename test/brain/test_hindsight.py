import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import play

from sapience_ros import Brain
from sapience_ros.brain.checkpoint.transplant import NEW, Origins, Transplant
from sapience_ros.brain.learning.gating import Event, Gating, Stripe
from sapience_ros.brain.learning.history import emphasis
from sapience_ros.brain.serial_decision.question import ALWAYS
from sapience_ros.brain.shapes import BodyShape, SensorShape
from sapience_ros.brain.signals import Cells, Observation, Trend
from sapience_ros.experiments.memory_tasks import Cues, OneTwoAx
from sapience_ros.experiments.sequence import showing_only


class FourBack(gymnasium.Env):
    observation_space = action_space = Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = [0] * 4
        return 0, {}

    def step(self, action):
        self.seen.append(int(self.np_random.integers(3)))
        return self.seen[-1], float(action == self.seen[-5]), False, False, {}


def at_random(env, ticks):
    """Return the decision maker after it has watched random play, with no network trained."""
    brain = Brain.for_spaces(env.observation_space, env.action_space)
    anatomy, serial, sizes = brain.anatomy, brain.regions["serial_decision"], brain.sizes
    env.action_space.seed(77)
    view, reward, over, action, before = env.reset(seed=0)[0], 0, False, None, 0
    for _ in range(ticks):
        seen = Observation(sizes, sensors=view, reward=reward, terminated=over, gap=action is None)
        features = anatomy.states.featurise(seen.sensors)
        trend = Trend(sizes) if seen.gap else Trend(sizes, change=features - before, action=action)
        serial.learner.replay.store(anatomy.states.state(seen, Cells(sizes), trend), seen, action)
        serial.hindsight.update(serial.learner.replay)
        if over:
            view, reward, over, action = env.reset()[0], 0, False, None
        else:
            view, reward, *ends, _ = env.step(chosen := env.action_space.sample())
            over, action, before = any(ends), anatomy.actions.encode(brain.actions.levels(chosen)), features
    return serial


def kept(serial):
    return [
        (stripe.depth, set(stripe.columns)) for stripe in Gating(serial.hindsight.gating).stripes().values()
    ]


def test_it_finds_the_digits_of_1_2_ax():
    assert kept(at_random(OneTwoAx(), 800)) == [(0, {1, 2})]


def test_it_finds_a_symbol_by_how_long_ago_it_was():
    assert (2, {1, 2, 3}) in kept(at_random(FourBack(), 600))


def test_it_finds_two_cues_and_the_choice_whose_reward_comes_later():
    columns = [each for _, each in kept(at_random(Cues(2, 6, 2, 3), 3000))]
    first, second, choice = {5, 6}, {8, 9}, {11, 12}
    assert [any(each >= wanted for each in columns) for wanted in (first, second, choice)] == [True] * 3


def test_it_keeps_nothing_where_the_present_is_enough():
    assert kept(at_random(gymnasium.make("Pendulum-v1"), 2000)) == []


def test_a_review_drops_a_stripe_that_explains_nothing_and_spares_one_that_does():
    serial = at_random(OneTwoAx(), 800)
    hindsight, rule = serial.hindsight, serial.hindsight.gating.copy()
    Gating(hindsight.gating).put(1, Stripe((ALWAYS,), 6, (3, 4)))
    hindsight.reasons[1], hindsight.reviews[:2] = hindsight.reasons[0], 800
    while hindsight.reviews.any():
        hindsight.update(serial.learner.replay)
    np.testing.assert_array_equal(hindsight.gating, rule)


def test_it_finds_what_a_flawless_teacher_remembered():
    serial = at_random(Cues(3, 6, 1, 0), 700)
    replay, hindsight = serial.learner.replay, serial.hindsight
    replay.rewards[:] = hindsight.gating[:] = 0
    firsts = np.arange(len(replay.ages)) - replay.ages.astype(int)
    hindsight.take_over(replay, replay.states[firsts, 4:7])
    assert any(columns >= {5, 6, 7} for _, columns in kept(serial))


def remembering():
    brain = Brain.for_spaces(Box(-9, 9, (3,)), Box(-2, 2, (1,)), settings={"effort": 0})
    gating = Gating(brain.regions["serial_decision"].hindsight.gating)
    gating.put(0, Stripe((Event(3, 0.5, 99), Event(0, -0.5, 0.5)), 0, (1, 2, 4)))
    gating.put(2, Stripe((Event(2, -99, 0),), 3, (3,)))
    play(brain, gymnasium.make("Pendulum-v1", max_episode_steps=40), 200)
    return brain


def test_the_replay_is_filled_anew_with_just_what_the_cells_held():
    replay = remembering().regions["serial_decision"].learner.replay
    lived = replay.states.copy()
    replay.states[:, replay.space.action.stop :] = 7
    assert replay.recollect()
    assert lived[:, replay.space.action.stop :][:, :4].any(axis=0).all()
    np.testing.assert_array_equal(replay.states[: replay.stored], lived[: replay.stored])


def test_the_rule_follows_its_inputs_into_another_body():
    old = remembering()
    shape = BodyShape(sensors=(SensorShape(shape=(4,)),), motors=(0,))
    manifest = old.manifest().model_copy(update={"shape": shape, "observations": ()})
    new = Transplant(old, manifest, Origins(np.array([NEW, 2, 0, 1]), np.array([0]))).run()
    assert Gating(new.regions["working_memory"].gating).stripes() == {
        0: Stripe((Event(2, 0.5, 99), Event(0, -0.5, 0.5)), 0, (3, 4, 5)),
        2: Stripe((Event(4, -99, 0),), 3, (2,)),
    }


@pytest.mark.parametrize(
    ("shown", "heeded"), [((0, 1, 2), [False] * 5), ((0, 1), [True, True, False, False])]
)
def test_history_is_heeded_only_for_speeds_that_are_hidden(shown, heeded):
    replay = at_random(showing_only(gymnasium.make("Pendulum-v1"), shown, useless=2), 1000).learner.replay
    steps = replay.steps()
    given = emphasis(replay.space, replay.states[steps], replay.states[steps + 1])
    assert (given[replay.space.change] > 0.5).tolist() == heeded

import gymnasium
import numpy as np
import pytest
from helpers import play, small_brain

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.learning.delay import DelayEstimate, Pending
from sapience_ros.brain.signals import Observation, Source
from sapience_ros.worlds.links import DelayedActions


def brain_for(env, **options):
    return Brain.for_spaces(env.observation_space, env.action_space, **options)


@pytest.mark.parametrize(("name", "steps"), [("Pendulum-v1", 0), ("Pendulum-v1", 5), ("CartPole-v1", 2)])
def test_the_delay_is_estimated(name, steps):
    brain = brain_for(env := DelayedActions(gymnasium.make(name), steps), settings={"effort": 0})
    play(brain, env, 400)
    assert brain.signals["foresight"].delay == steps


def test_a_step_is_credited_to_the_command_that_acted():
    brain = brain_for(gymnasium.make("Pendulum-v1"), delay=2)
    sent = [brain.step([tick, 0, 0])[0] / 2 for tick in range(40)]
    steps = brain.regions["serial_decision"].learner.replay
    np.testing.assert_allclose(steps.actions[2:39, 0], sent[:37], atol=1e-6)
    assert steps.links[:3].tolist() == [0, 0, 1]


@pytest.mark.parametrize("delay", [-1, 21])
def test_a_delay_past_the_limit_is_refused(delay):
    with pytest.raises(SapienceError, match="delay_s"):
        brain_for(gymnasium.make("Pendulum-v1"), delay=delay)


def test_the_history_is_the_last_change_and_the_command_that_caused_it():
    brain = brain_for(gymnasium.make("Pendulum-v1"), delay=2)
    sent = [brain.step([tick**2, 0, 0])[0] / 2 for tick in range(9)]
    assert brain.signals["trend"].change.tolist() == [15, 0, 0]
    assert brain.signals["trend"].action == pytest.approx(sent[5])
    brain.interrupt()
    brain.step([0, 1, 2])
    assert not brain.signals["trend"].data.any()


def test_commands_that_change_nothing_are_not_given_a_delay():
    for seed in range(20):
        anatomy, random = small_brain(1).anatomy, np.random.default_rng(seed)
        estimate, pending = DelayEstimate(anatomy), Pending(anatomy)
        for value, level in random.normal(size=(1500, 2)):
            seen = Observation(anatomy.sizes, sensors=value, physical=level, source=Source.DELIBERATE)
            pending.note(seen)
            estimate.learn(seen, pending, follows=True)
        assert estimate.ticks == 0

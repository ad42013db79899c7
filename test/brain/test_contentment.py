import numpy as np
import pytest
from helpers import small_brain

from sapience_ros import Brain
from sapience_ros.brain.signals import Observation


def live(brain, ticks, reward=1.0):
    for tick in range(ticks):
        brain.step([np.sin(tick), np.cos(tick / 3)], reward)


def after_a_fall(reward=1.0, last=1.0, **settings):
    brain = small_brain(**settings or {"rest_after_s": 3})
    live(brain, 10, reward)
    brain.step([2, 2], last, terminated=True)
    return brain


def weights(brain):
    regions = brain.regions
    return regions["serial_decision"].values.state(), regions["belief_network"].kernels.centres.copy()


def test_a_flawless_brain_stops_changing_and_stays_so_after_a_load(tmp_path):
    live(brain := after_a_fall(), 30)
    assert not brain.resting
    live(brain, 1)
    assert brain.resting
    before = weights(brain)
    brain.save(tmp_path / "brain")
    live(brain := Brain.load(tmp_path / "brain"), 20)
    brain.step([0, 0], 1, truncated=True)
    brain.step([0, 0])
    live(brain, 20)
    np.testing.assert_equal(weights(brain), before)


WAKES = {
    "a fall": lambda brain: brain.step([2, 2], 1, terminated=True),
    "less pay": lambda brain: brain.step([0, 0], 0.5),
    "more pay": lambda brain: brain.step([0, 0], 2),
    "a failed attempt": lambda brain: brain.think(
        Observation(brain.sizes, reward=1, truncated=1, outcome=-1)
    ),
    "a teacher": lambda brain: brain.step([0, 0], 1, executed=[0.123]),
    "another reward": Brain.forget_rewards,
}


@pytest.mark.parametrize("cause", WAKES)
def test_it_wakes_and_learns_again(cause):
    live(brain := after_a_fall(), 40)
    before = weights(brain)
    assert brain.resting
    WAKES[cause](brain)
    live(brain, 10)
    assert not np.array_equal(weights(brain)[0]["table"], before[0]["table"])


@pytest.mark.parametrize(("reward", "last"), [(0, -1), (-1, -1), (0.1, 100)])
def test_it_never_rests_while_a_goal_may_pay_more(reward, last):
    live(brain := after_a_fall(reward, last), 60, reward)
    assert not brain.resting


def test_it_never_rests_before_a_fall_or_when_told_not_to():
    for brain in (small_brain(rest_after_s=3), after_a_fall(rest_after_s=None)):
        live(brain, 60)
        assert not brain.resting
    assert small_brain(profile="paper").anatomy.settings.rest_after_s is None


def test_old_kernels_stay_where_a_skilled_body_no_longer_goes():
    def drift(plastic_s):
        brain, random = small_brain(belief_network={"plastic_s": plastic_s}), np.random.default_rng(0)
        brain.leave_out("serial_decision")
        for _ in range(500):
            brain.step(random.normal(0, 1, 2))
        before = (centres := brain.regions["belief_network"].kernels.centres).copy()
        for _ in range(500):
            brain.step(random.normal(0, 0.3, 2))
        return np.quantile(np.abs(centres - before)[before != 0], 0.9)

    assert drift(plastic_s=10) < drift(plastic_s=1000) / 10

import numpy as np
import pytest
from helpers import robot, scan, sizes_of

from sapience_ros.body.reward import Outcome, Reward
from sapience_ros.body.senses import Senses
from sapience_ros.brain.signals import Executed, Source

LIDAR = {
    "sensors": {"scan": {"type": "laser_scan", "topic": "scan", "sectors": 1}},
    "reward": {"terms": {"near": {"of": "scan", "weight": 1}}, "time_limit_s": 10},
}


def ticker():
    body = robot(**LIDAR)
    senses = Senses(body, sizes_of(body))

    def tick(now_s, message=None, source=Source.DELIBERATE):
        if message:
            senses.receive("scan", message, now_s)
        return senses.observe(Executed(senses.sizes, source=source), now_s)

    return senses, tick


def test_terms_are_weighted_and_failure_outranks_success():
    reward = robot().reward
    before = {"goal.distance": 0.3, "bumper": 0.0, "scan": 0.0, "protective_stop": 0.0}
    assert reward.score(before, before | {"goal.distance": 0.28}, 1) == (
        pytest.approx(0.2),
        0,
        False,
        False,
    )
    assert reward.score(before, before | {"goal.distance": 0.2}, 1) == (
        pytest.approx(6),
        Outcome.SUCCESS,
        True,
        False,
    )
    assert reward.score(before, before | {"goal.distance": 0.2, "bumper": 1}, 1).outcome == Outcome.FAILURE
    assert reward.score(before, before, 50) == (0, Outcome.FAILURE, False, True)
    assert reward.score(before, dict.fromkeys(before, np.nan), 1) == (0, 0, False, False)
    assert (
        Reward(terms={"t": {"of": "x", "squared": True, "weight": -2}}).score({"x": 0}, {"x": 3}, 0).reward
        == -18
    )


def test_reward_from_outside_is_paid_once():
    senses, tick = ticker()
    tick(0, scan([2.0]))
    for reward in (1.0, np.nan, -0.25):
        senses.give(reward)
    assert tick(0.1).reward == 1.25
    assert tick(0.2).reward == 0.5


def test_a_5_hz_lidar_is_no_fault_but_a_silent_one_is():
    senses, tick = ticker()
    seen = [tick(index / 10, scan([1.0]) if index % 2 == 0 and index < 20 else None) for index in range(24)]
    assert not any(observation.fault or observation.gap for observation in seen[1:22])
    assert seen[22].fault
    assert senses.faults(2.3) == {"scan": "nothing arrives on scan"}


def test_a_blind_lidar_is_a_fault_and_earns_nothing():
    senses, tick = ticker()
    tick(0, scan([1.0] * 360, least=0.125))
    for index in range(1, 51):
        observation = tick(index / 10, scan([0.125] * 360, least=0.125))
        assert (observation.fault, observation.gap, observation.reward) == (1, 1, 0)
    assert "blind" in senses.faults(5)["scan"]


@pytest.mark.parametrize(
    ("now_s", "stamp_s"),
    [(0.0, 0.1), (99.0, 99.0)],
    ids=["clock back", "clock ahead"],
)
def test_nothing_is_learned_across_a_jump_in_time(now_s, stamp_s):
    _, tick = ticker()
    tick(10.0, scan([1.0], seconds=10.0))
    assert not tick(10.1, scan([1.0], seconds=10.1)).gap
    assert tick(now_s, scan([1.0], seconds=stamp_s)).gap
    after = tick(now_s + 0.1, scan([1.0], seconds=stamp_s + 0.1))
    assert not after.gap
    assert not after.fault


def test_stamps_on_a_clock_of_their_own_may_start_again():
    _, tick = ticker()
    stamps = [10.0, 10.1, 3.0, 3.1, 3.2]
    seen = [tick(1e9 + index / 10, scan([1.0], seconds=stamp)) for index, stamp in enumerate(stamps)]
    assert [observation.gap for observation in seen] == [1, 0, 1, 1, 0]
    assert [observation.fault for observation in seen] == [0, 0, 1, 0, 0]


def test_an_attempt_is_timed_only_while_the_robot_drives():
    _, tick = ticker()
    sources = [Source.STOP] * 30 + [Source.DELIBERATE] * 100
    seen = [tick(index / 10, scan([1.0]), source) for index, source in enumerate(sources)]
    assert [observation.truncated for observation in seen] == [0] * 129 + [1]

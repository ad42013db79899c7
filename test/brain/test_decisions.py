import numpy as np
import pytest
from helpers import small_brain

from sapience_ros.brain.priority import HALT, arbitrate
from sapience_ros.brain.serial_decision import PaperDecision
from sapience_ros.brain.serial_decision.dopamine import Dopamine, TemporalDifference
from sapience_ros.brain.serial_decision.pvlv import Pvlv
from sapience_ros.brain.signals import MotorCommand, Sizes, Source


def answer_cues(brain, ticks, right, seed=0):
    """One of two cues a tick, and a reward for the level that `right` gives it. Return what happened."""
    random, reward, log = np.random.default_rng(seed), 0.0, []
    for cue in random.integers(2, size=ticks):
        reward = float(brain.step([cue], reward)[0] == right(cue))
        log.append((reward, brain.signals["executed"].source == Source.HABIT))
    return np.array(log)


def test_dopamine_bursts_when_unpredicted_and_dips_on_omission():
    brain = small_brain(1, motors=(2,), kind="symbols")

    def trial(reward):
        for step in range(4):
            brain.step([step])
        brain.step([4], reward, terminated=True)
        return brain.signals["choice"].dopamine

    trial(0.0)
    assert trial(1.0) > 0.9
    for _ in range(100):
        trial(1.0)
    assert abs(trial(1.0)) < 0.1
    assert trial(0.0) < -0.9


def test_the_paper_s_actor_follows_whichever_dopamine_it_is_given():
    class Contrary(Dopamine):
        def release(self, step):
            return -step.reward

    scores = []
    for dopamine in (TemporalDifference(), Contrary()):
        brain = small_brain(
            1,
            motors=(2,),
            kind="symbols",
            profile="paper",
            belief_network={"curiosity": "none"},
        )
        brain.regions["serial_decision"] = PaperDecision(brain.anatomy, dopamine)
        scores.append(answer_cues(brain, 1000, lambda cue: 2 * cue - 1)[-200:, 0].mean())
    assert scores[0] > 0.8
    assert scores[1] < 0.2


def test_the_habit_takes_over_a_practised_task_and_hands_it_back():
    brain = small_brain(
        1,
        motors=(2,),
        kind="symbols",
    )
    practice = answer_cues(brain, 600, lambda cue: 2 * cue - 1)
    assert practice[:10, 1].sum() == 0
    assert practice[-200:, 0].mean() > 0.9
    assert practice[-200:, 1].mean() > 0.6
    reversal = answer_cues(brain, 1200, lambda cue: 1 - 2 * cue)
    assert np.convolve(reversal[:400, 1], np.ones(20), "valid").min() <= 2
    assert reversal[-200:, 0].mean() > 0.9


def test_a_slow_decision_maker_holds_its_choice_and_still_learns():
    brain, levels, place = small_brain(1, serial_decision={"period_s": 0.3}), [], 0.0
    for tick in range(900):
        place = (place + 0.02 * brain.step([place], -abs(place - 0.5))[0]) * (tick % 100 > 0)
        levels.append(brain.signals["choice"].levels[0])
    assert np.ptp(np.reshape(levels, (-1, 3)), axis=1).max() == 0
    assert place == pytest.approx(0.5, abs=0.2)


def test_the_paper_s_profile_changes_defaults_and_not_what_is_given():
    brain = small_brain(profile="paper", belief_network={"delay_s": 0.2})
    assert isinstance(brain.regions["serial_decision"].dopamine, Pvlv)
    settings = brain.anatomy.settings.belief_network
    assert (settings.curiosity, settings.delay_s) == ("information_gain", 0.2)


def test_settings_that_no_longer_exist_get_one_warning_that_names_them():
    with pytest.warns(UserWarning, match="rest_after_s, serial_decision.stretches$") as caught:
        brain = small_brain(rest_after_s=None, serial_decision={"stretches": 2, "period_s": 0.5})
    assert (len(caught), brain.anatomy.settings.serial_decision.period_s) == (1, 0.5)


def test_effort_counts_updates():
    brain = small_brain(effort=0.25)
    for tick in range(140):
        brain.step([tick % 7, 0])
    assert brain.regions["serial_decision"].learner.updates == 10


def test_a_continuous_motor_finds_a_level_between_the_limits():
    brain, random, reward = small_brain(1), np.random.default_rng(0), 0.0
    for cue in random.choice([-1, 1], 600):
        reward = -(float(brain.step([cue], reward)[0] - cue / 2) ** 2)
    brain.learning = False
    assert [brain.step([cue])[0] for cue in (-1, 1)] == pytest.approx([-0.5, 0.5], abs=0.26)


def test_priority():
    sizes = Sizes(1, 1)

    def bid(level, active=True):
        return MotorCommand(sizes, active=active, levels=level)

    bids = {Source.DELIBERATE: bid(-5), Source.HABIT: bid(0.25), Source.TELEOP: bid(0.5)}
    assert arbitrate(sizes, bids).levels == 0.5
    bids[Source.TELEOP] = bid(0.5, active=False)
    assert arbitrate(sizes, bids).source == Source.HABIT
    bids[Source.HABIT] = bid(np.nan)
    assert arbitrate(sizes, bids).levels == -1
    assert arbitrate(sizes, bids | {Source.GOAL: bid(0.1)}).source == Source.GOAL
    assert arbitrate(sizes, bids | {Source.GOAL: bid(0.1, active=HALT)}).source == Source.STOP
    assert arbitrate(sizes, {}).source == Source.STOP


def test_a_reversed_reward_is_relearned_once_the_old_one_is_forgotten():
    brain, random = small_brain(1, motors=(2,), kind="symbols"), np.random.default_rng(0)

    def share_right(ticks, reverse):
        right = [0.0]
        for sign in random.integers(2, size=ticks):
            right.append(float((brain.step([sign], right[-1])[0] > 0) == sign ^ reverse))
        return np.mean(right[-100:])

    assert share_right(600, reverse=False) > 0.85
    brain.forget_rewards()
    assert share_right(500, reverse=True) > 0.8


def test_a_habit_that_has_learned_nothing_does_not_drive_alone():
    brain = small_brain()
    for _ in range(60):
        brain.step([0, 0])
    brain.leave_out("serial_decision")
    for _ in range(3):
        brain.step([0, 0])
    assert brain.signals["habit"].confidence == 0
    assert not brain.signals["habit"].active

import numpy as np
import pytest
from body.mocks import Body, pose_of
from helpers import robot, sizes_of

from sapience_ros.body.attempts import attempts_random
from sapience_ros.body.senses import Senses
from sapience_ros.brain.signals import Executed, Source

FALL = {
    "terms": {"fall": {"of": "abs(joints.joint1.position)", "above": 0.5, "weight": -1, "ends": "failure"}}
}


class Faller(Body):
    def __init__(self, **attempts):
        super().__init__(robot("rrbot", reward=FALL, attempts=attempts))
        self.pause, self.endings = self.senses.pause, 0

    def stay(self, angle, ticks, second=0.0, armed=True):
        """Return what is sent on each tick."""
        sent = []
        for _ in range(ticks):
            self.hear("joint_states", pose_of(angle, second))
            self.seen = self.senses.observe(self.executed, self.now_s, armed=armed)
            self.endings += self.seen.ends_episode
            sent.append(self.act([0, 0]))
        return sent

    def fall(self):
        for angle in (0.2, 0.4, 0.55):
            self.act_at(angle)
        assert self.seen.terminated

    def act_at(self, angle):
        self.reflex.joints.target = np.array([angle, 0.0])
        self.stay(angle, 1)


def started(**attempts):
    body = Faller(**attempts)
    body.pause.play_the_helpers()
    body.stay(0, 8)
    assert body.executed.source == Source.DELIBERATE
    return body


def test_a_fallen_robot_fails_once_and_is_neither_driven_nor_learned_from_until_it_is_ready():
    body = started(ready="abs(joints.joint2.position) < 0.1")
    body.fall()
    assert body.stay(0.55, 100)[1:] == [None] * 99
    assert (body.endings, body.seen.fault, body.seen.armed) == (1, 1, 0)
    assert "the term fall would end it at once" in body.said()
    assert body.stay(-0.4, 20, second=0.3) == [None] * 20
    assert "abs(joints.joint2.position) < 0.1 does not hold" in body.said()
    assert body.stay(-0.4, 3) == [None] * 3
    assert body.stay(-0.4, 4)[-1] == [-0.4, 0]  # from where it is now, and not from its last target
    assert (body.seen.gap, body.endings) == (0, 1)
    assert "waiting" not in body.said()


def test_the_reset_comes_after_the_last_command_and_is_waited_for():
    body = started(reset="reset")
    body.fall()
    while not body.pause.wants_reset:
        last = body.stay(0.55, 1)
    assert last == [None]
    body.pause.reset_sent()
    assert body.stay(0, 50) == [None] * 50
    assert "still at work" in body.pause.start()
    body.pause.reset_answered()
    assert body.stay(0, 5)[-1] == [0, 0]


@pytest.mark.parametrize(("angle", "refusal", "words"), [(0, "jammed", "failed: jammed"), (0.55, "", "fall")])
def test_a_reset_that_does_not_help_is_tried_three_times_and_then_needs_a_person(angle, refusal, words):
    body, calls = started(reset="reset", patience_s=2), 0
    body.fall()
    for _ in range(200):
        body.stay(angle, 1)
        if body.pause.wants_reset:
            calls += 1
            body.pause.reset_sent()
            body.pause.reset_answered(refusal)
    assert (calls, body.seen.armed) == (3, 0)
    assert words in body.said()
    assert "after 3 resets" in body.said()
    assert not body.pause.start()
    assert body.stay(0, 5)[-1] == [0, 0]


def test_a_person_s_word_is_needed_for_every_attempt_but_the_first():
    body = Faller(wait_for_person=True)
    assert body.stay(0, 8)[-1] == [0, 0]
    body.fall()
    assert body.stay(0, 50)[-1] is None
    assert "a person's word" in body.said()
    body.pause.start()
    assert body.stay(0, 1) == [[0, 0]]


def test_being_ready_while_disarmed_does_not_count():
    body = Faller(ready="joints.joint1.position < 0.1")
    body.stay(0, 20, armed=False)
    assert body.stay(0.2, 20) == [None] * 20


def test_each_attempt_draws_a_target_from_the_box_and_a_seed_repeats_them():
    body = robot("rrbot", attempts={"target": {"x": [1, 2], "y": [-3, -3]}}, reward={"time_limit_s": 0.2})

    def targets(seed):
        senses, seen = Senses(body, sizes_of(body), random=attempts_random(seed, 0)), []
        for tick in range(60):
            senses.receive("joint_states", pose_of(0), tick / 10)
            seen.append(senses.observe(Executed(senses.sizes, source=Source.HABIT), tick / 10).sensors[2:])
        return np.reshape(seen, (20, 3, 2))

    drawn = targets(1)
    assert (drawn == drawn[:, :1]).all()
    assert (drawn[..., 1] == -3).all()
    assert 1 <= drawn[..., 0].min() < 1.2 < 1.8 < drawn[..., 0].max() <= 2
    assert (targets(1) == drawn).all()
    assert (targets(2) != drawn).any()


@pytest.mark.parametrize(
    ("attempts", "message"),
    [
        ({"ready": "joint.a < 1"}, "attempts.ready: no sensor"),
        ({"target": {"x": [2, 1]}}, "lowest value and then"),
    ],
)
def test_a_mistake_names_its_key(attempts, message):
    with pytest.raises(ValueError, match=message):
        robot("rrbot", attempts=attempts)

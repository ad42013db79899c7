import math

import pytest
from body.mocks import Body, goal, odometry, tf, xyz
from helpers import document, header, robot

from sapience_ros.body.safety.rest import Rest
from sapience_ros.brain.signals import Source

TERMS = {name: document()["reward"]["terms"][name] for name in ("progress", "arrival")}


class Rover(Body):
    def __init__(self, limit_s=None, attempts=None, **keys):
        sensors = {"goal": document()["sensors"]["goal"] | {"patience_s": 2} | keys}
        reward = {"terms": TERMS, "time_limit_s": limit_s}
        super().__init__(robot(sensors=sensors, reward=reward, safety={}, attempts=attempts or {}))
        self.navigation, self.x, self.outcomes = self.senses.navigations["goal"], 0.0, []

    def go(self, ticks=1, step_m=0.0, to=None):
        """Return whether the brain drove on the last tick. `to` is published on each."""
        for _ in range(ticks):
            self.x += step_m
            self.tick(**({"goal_pose": to} if to else {}), odom=odometry(self.x))
            self.outcomes += [self.seen.outcome] if self.seen.ends_episode else []
        return self.executed.source == Source.DELIBERATE

    def news(self):
        return [self.navigation.news.popleft()[::2] for _ in range(len(self.navigation.news))]


@pytest.mark.parametrize("limit_s", [None, 0.5])
def test_an_unreachable_goal_is_given_up_however_often_it_is_repeated(limit_s):
    body = Rover(limit_s)
    assert body.go(16, to=goal(3))
    assert not body.go(60, to=goal(3))
    assert body.news() == [("navigating", None), ("aborted", None)]
    assert set(body.outcomes) == {-1}
    body.go(21)
    assert body.go(to=goal(3))  # after a silence, it is asked for anew


def test_a_slow_approach_outlasts_the_patience_and_failed_attempts_and_succeeds_once():
    body = Rover(limit_s=3)
    assert not body.go(100, step_m=0.005, to=goal(0.7))
    assert body.news() == [("navigating", None), ("succeeded", None)]
    assert body.outcomes == [-1, -1, 1]


def test_patience_runs_out_on_a_dead_sensor_but_not_while_disarmed():
    body = Rover()
    body.go(to=goal(3))
    for _ in range(40):
        body.senses.observe(body.executed, body.now_s, armed=False)
    assert body.go()
    for _ in range(20):
        body.tick()
    assert (body.news()[-1], body.outcomes) == (("aborted", None), [])


def test_a_repeated_goal_is_taken_up_again_after_a_pause():
    body = Rover(attempts={"ready": "goal.distance > 1"})
    body.go(30, step_m=0.04, to=goal(1.4))
    body.x = 0.0
    assert body.go(10, to=goal(1.4))
    assert body.outcomes == [1]


def test_each_request_gets_one_result_and_a_repeated_goal_does_not_undo_a_cancel():
    body = Rover()
    body.go(to=goal(3))
    for ticket, request in {b"a": goal(1), b"b": goal(2), b"c": goal(2), b"d": goal(2, frame="moon")}.items():
        body.navigation.offer(request, ticket)
        assert ticket == b"a" or body.go(to=goal(3))
    assert not body.navigation.drop("canceled", ticket=b"b")
    assert body.navigation.drop("canceled")
    assert not body.go(30, to=goal(3))
    assert [news for news in body.news() if news[0] != "navigating"] == [
        ("aborted", b"a"),
        ("aborted", None),
        ("aborted", b"b"),
        ("refused", b"d"),
        ("canceled", b"c"),
    ]


def test_goals_may_take_turns_on_the_topic():
    body = Rover()
    for x in (3, 1, 3):
        assert body.go(to=goal(x))
        assert body.seen.sensors[0] == x


def test_a_roaming_robot_gives_up_its_own_goal_and_announces_none():
    body = Rover(roam_m=2)
    assert body.go(25)
    assert (body.outcomes, body.news(), body.navigation.goals) == ([-1], [], 2)
    assert not body.navigation.drop("canceled")


def test_the_heading_follows_the_goal_s_frame_and_needs_a_rotation():
    body = Rover(heading=True)
    body.senses.frames.add(tf("map", "odom", yaw=math.pi / 2), body.now_s)
    body.tick(goal_pose=goal(0, 2, "map", yaw=-2), odom=odometry(0, yaw=0.5))
    assert body.seen.sensors == pytest.approx([2, -0.5, math.tau - 2 - math.pi / 2 - 0.5], abs=1e-5)
    broken = goal(1)
    broken.pose.orientation = xyz(w=0.0)
    body.go(to=broken)
    assert "not a rotation" in body.said()


def stops_sent(cause, messages, rest=None):
    """Return how many of some ticks send their stop. Each has an odometry message, or none."""
    rest, sent = rest or Rest(robot()), 0
    for tick, message in enumerate(messages):
        if message:
            rest.receive(message, 1000 + tick / 10)
        rest.tick(cause, 1000 + tick / 10)
        sent += not rest.resting
    return sent


STILL, ROLLING, TURNING = odometry(0), odometry(0, speed=0.01), odometry(0, turning=0.1)
FROZEN = odometry(0)
FROZEN.header = header(1000)


@pytest.mark.parametrize(
    ("cause", "messages", "sent"),
    [
        ("fault", [STILL] * 20, 5),
        ("halt", [STILL] * 8 + [ROLLING] * 12, 5),  # another driver's doing
        ("fault", [STILL] * 3 + [ROLLING] * 7 + [STILL] * 10, 15),  # the first stops were lost
        ("fault", [TURNING] * 20, 20),
        ("fault", [STILL] + [None] * 19, 20),  # the link is down
        ("fault", [FROZEN] * 20, 20),
        ("fault", [odometry(0, speed=math.nan)] * 20, 20),
        *((cause, [STILL] * 20, 20) for cause in ("emergency", "teleop", "guard", "bids", "zone", "")),
    ],
)
def test_stops_go_on_until_an_idle_base_is_seen_to_stand(cause, messages, sent):
    assert stops_sent(cause, messages) == sent


@pytest.mark.parametrize(("cause", "sent"), [("guard", 0), ("emergency", 9), ("teleop", 9), ("disarmed", 9)])
def test_a_person_s_stop_is_sent_to_a_base_at_rest(cause, sent):
    stops_sent("fault", [STILL] * 9, rest := Rest(robot()))
    assert stops_sent(cause, [STILL] * 9, rest) == sent

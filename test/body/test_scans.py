"""A base moves only on a scan that is fresh and shows the way to be clear, wherever its lidar sits."""

import bz2
import math
from types import SimpleNamespace as Record

import numpy as np
import pytest
from body.mocks import Body, base, lidar, odometry, wall, xyz
from helpers import header, robot, scan

from sapience_ros.brain.signals import Source

BOX = [[0.4, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.4, -0.2]]


def driving(body=None):
    body = body or base()
    assert body.tick(scan=lidar())[0] > 0
    return body


def test_what_is_too_near_to_measure_stops_a_turtlebot3():
    body = Body(robot("turtlebot3"))
    assert body.tick(scan=lidar(), odom=odometry(0))[0] > 0
    assert body.tick(scan=lidar((20, 45, -np.inf)), odom=odometry(0)) == [0, 0]
    assert body.executed.protective_stop


@pytest.mark.parametrize("x_m", [-0.08, 0, 0.08, 0.2])
def test_what_is_too_near_blocks_only_the_way_toward_it(x_m):
    for level, moves in ((1, False), (-1, True)):
        body = base(mount={"x_m": x_m})
        assert any(body.tick([level, 0], scan=lidar((20, 45, -np.inf)))) == moves


@pytest.mark.parametrize("unknown", [0, np.nan, -1])
@pytest.mark.parametrize("arc", [(-90, 90), (10, 40), (-12, 12)])
def test_it_turns_or_reverses_but_does_not_drive_toward_unknown_rays(arc, unknown):
    body = driving()
    for _ in range(12):
        assert body.tick([1, 1], scan=lidar((*arc, unknown))) == [0, 1.5]
        assert not body.executed.protective_stop
    assert "does not see" in body.said()
    assert body.tick([-1, 0], scan=lidar((arc[0] + 5, arc[1] - 5, unknown)))[0] < 0


def test_scattered_unknown_rays_are_no_hindrance():
    ranges = np.where(np.random.default_rng(0).random(360) < 0.3, 0, 2.0)
    assert base().tick(scan=lidar(rest=ranges))[0] > 0


@pytest.mark.parametrize(
    "message",
    [
        lambda: lidar((0, 0, 2.0), rest=np.nan),
        lambda: lidar(rest=0.15, most=0),
        lambda: lidar(rest=0.15, most=np.nan),
        lambda: lidar(rest=np.inf),
        lambda: lidar(rest=81.8),
    ],
    ids=["one ray", "no range", "unknown range", "covered", "covered, by a large number"],
)
def test_a_blind_lidar_stops_the_robot_until_it_sees_again(message):
    body = driving()
    for _ in range(50):
        assert body.tick([1, 1], scan=message()) == [0, 0]
        assert body.seen.fault
    assert "blind" in body.notices()["sensor:scan"]
    driving(body)


def test_a_lidar_that_is_half_covered_does_not_drive_that_way():
    body = driving()
    for _ in range(20):
        assert body.tick(scan=lidar((-80, 80, np.inf)))[0] == 0
    assert "read clear just after walls were near" in body.said()
    driving(body)


def test_it_may_drive_off_into_the_open_and_remarks_on_the_empty_scan():
    body = base()
    for distance in np.arange(2, 4, 0.05):
        message = wall(distance, math.pi)
        message.range_max = 3.5
        assert body.tick(scan=message)[0] > 0
    assert "no ray has a return" in body.said()


def test_one_old_scan_over_and_over_is_stale():
    body = driving()
    old = lidar()
    old.header = header(body.now_s - 8)
    for body in (body, base()):  # noqa: B020
        assert [body.tick(scan=old) for _ in range(5)] == [[0, 0]] * 5
        assert "8 s old" in body.notices()["sensor:scan"]


def test_a_repeated_scan_on_another_clock_is_stale_after_the_timeout():
    body, frozen = base(), lidar()
    frozen.header = header(5.0)
    assert [body.tick(scan=frozen)[0] > 0 for _ in range(6)] == [True] * 4 + [False] * 2
    assert "repeat an old stamp" in body.said()


@pytest.mark.parametrize(("late_s", "drives"), [(0.2, True), (-0.7, True), (900, True), (3, False)])
def test_stamps_that_advance_may_be_on_any_clock_but_not_late_on_ours(late_s, drives):
    body = base()
    for _ in range(10):
        body.hear("scan", lidar(), late_s=late_s)
        assert any(body.tick()) == drives


def test_a_lone_error_code_is_discarded():
    body = base()
    for ray in range(-20, 20):
        assert body.tick(scan=lidar((ray, ray, 0.007), least=0.02))[0] > 0


@pytest.mark.parametrize(
    ("before", "now", "stops"), [(0.3, 0.007, True), (2.0, 0.007, False), (2.0, 0.1, True)]
)
def test_rays_under_the_minimum_are_an_obstacle_if_it_came_closer_or_they_read_like_one(before, now, stops):
    body = base()
    assert body.tick(scan=lidar((-3, 3, before)))[0] > 0
    body.tick(scan=lidar((-3, 3, now)))
    assert body.executed.protective_stop == stops


def transform(parent, child, x=0.0, y=0.0, rotation=None):
    motion = Record(translation=xyz(x, y, 0.1), rotation=rotation or xyz())
    return Record(header=header(frame=parent), child_frame_id=child, transform=motion)


HALF = math.sqrt(0.5)
# For each: the mount, the same as a quaternion, and the scan's angle to straight ahead.
MOUNTS = {
    "turned": ({"x_m": -0.04, "yaw": math.pi / 2}, xyz(0, 0, HALF, HALF), -math.pi / 2),
    "upside down": ({"yaw": math.pi / 2, "upside_down": True}, xyz(HALF, HALF, 0, 0), math.pi / 2),
    "to one side": ({"x_m": 0.05, "y_m": 0.08}, xyz(), 0),
}


@pytest.mark.parametrize("source", ["file", "tf"])
@pytest.mark.parametrize("name", MOUNTS)
def test_guard_brain_and_recovery_all_work_in_the_base_s_frame(name, source):
    mount, rotation, ahead = MOUNTS[name]
    body, x_m = base(mount=mount if source == "file" else None), mount.get("x_m", 0)
    tree = [
        transform("robot1/base_link", "plate", x_m),
        transform("plate", "laser", 0, mount.get("y_m", 0), rotation),
    ]
    for part in (body.senses, body.reflex) * (source == "tf"):
        part.receive_transforms(Record(transforms=tree))

    def tick(distance, levels):
        message = wall(distance - x_m, ahead)
        message.header.frame_id = "laser"
        return body.tick(levels, scan=message)

    assert tick(0.25, [1, 0])[0] > 0
    assert body.seen.sensors[[0, 15, 7, 8]] == pytest.approx([4, 4, 1 / 6, 1 / 6], abs=0.01)
    assert tick(0.19, [1, 0]) == [0, 0]
    forward, turning = tick(0.19, [1, 0])
    assert (body.executed.source, forward, abs(turning)) == (Source.RECOVERY, 0, 1.5)
    assert body.notices() == {}


def test_an_unknown_mount_and_one_that_tf_contradicts_are_reported():
    body = base()
    assert body.tick(scan=lidar(frame="laser"))[0] > 0
    assert "taken to sit upright at the centre" in body.said()
    body = base(mount={"yaw": 1})
    body.senses.receive_transforms(Record(transforms=[transform("base_footprint", "laser")]))
    body.tick(scan=lidar(frame="laser"))
    assert "TF has the lidar at" in body.said()


def test_the_older_keys_leave_the_rest_of_the_mount_to_tf():
    body = base(lidar_x_m=-0.04)
    body.reflex.receive_transforms(
        Record(transforms=[transform("base_link", "laser", 1, 0, MOUNTS["turned"][1])])
    )
    assert body.tick(scan=lidar((270, 270, 0.23), frame="laser")) == [0, 0]


@pytest.mark.parametrize("acceleration", [0.5, 4.0])
@pytest.mark.parametrize("scan_every", [1, 2])
def test_a_fast_base_stops_short_of_a_wall(acceleration, scan_every):
    body, braking = base(1.0, acceleration=acceleration, margin_m=0.05), min(acceleration, 1.0)
    distance, speed, told, fastest = 4.0, 0.0, 0.0, 0.0
    for tick in range(100):
        # It obeys a tick late.
        speed = min(max(told, speed - braking / 10), speed + acceleration / 10)
        told = body.tick(**{} if tick % scan_every else {"scan": wall(distance)})[0]
        distance, fastest = distance - speed / 10, max(fastest, speed)
        assert distance > 0.11
        if body.executed.source == Source.RECOVERY:
            break
    assert fastest == pytest.approx(1)
    assert distance < 0.5


@pytest.mark.parametrize(
    ("levels", "place", "stops"),
    [
        ([1, 0], 0.45 + 0.19j, True),
        ([1, 0], 0.2 + 0.32j, False),  # beside it, though well inside the circle that its corners make
        ([0, 1], 0.35 + 0.25j, True),
        ([0, -1], 0.35 + 0.25j, False),
        ([0, -1], -0.27 + 0.25j, True),
        ([-1, 0], 0.45, False),
        ([-1, 0], -0.35, True),
    ],
)
def test_the_zone_follows_a_rectangle_and_its_corners(levels, place, stops):
    body, ray = base(footprint=BOX), round(np.angle(place, deg=True))
    assert any(body.tick(levels, scan=lidar((ray, ray, abs(place))))) != stops
    assert body.executed.protective_stop == stops


def test_a_rectangle_backs_away_from_a_wall_that_it_cannot_turn_at():
    body = base(footprint=BOX)
    assert body.tick(scan=wall(0.47)) == [0, 0]
    assert body.tick(scan=wall(0.47)) == [-0.11, 0]


@pytest.mark.parametrize(
    ("zone", "levels", "moves"),
    [
        ({}, [1, 0], True),
        ({}, [0, 1], True),
        ({}, [-1, 0], False),
        ({"mount": {"yaw": math.pi / 2}}, [1, 0], False),
        ({"footprint": BOX}, [1, 0], True),
        ({"footprint": BOX}, [0, 1], False),
        ({"footprint": BOX, "turn_unseen": True}, [0, 1], True),
    ],
)
def test_nothing_moves_out_of_a_limited_field_of_view(zone, levels, moves):
    message = scan([2.0] * 181, -math.pi / 2, math.pi / 180)
    assert any(base(**{"mount": {"x_m": 0.1}} | zone).tick(levels, scan=message)) == moves


@pytest.mark.parametrize(
    "zone",
    [{"footprint": BOX, "radius_m": 1}, {"footprint": [[1, 1], [2, 1], [2, 2]]}, {"footprint": [[0, 0]] * 3}],
)
def test_a_footprint_must_be_the_one_outline_and_hold_the_centre(zone):
    with pytest.raises(ValueError, match="footprint"):
        base(**zone)


def test_a_scan_that_turns_blind_between_ticks_stops_the_robot_at_once():
    body = driving()
    body.now_s -= 0.05
    body.hear("scan", lidar(rest=np.nan))
    assert body.reflex.react(body.now_s)
    assert not body.reflex.command.any()


def test_no_scan_of_a_real_robot_is_taken_for_a_blind_one(recordings):
    with bz2.open(recordings / "freiburg_laser/fr079.clf.bz2", "rt") as file:
        rows = np.array([line.split()[2:362] for line in file if line.startswith("FLASER")], float)
    senses = base().senses
    for tick, row in enumerate(rows):
        senses.receive("scan", scan(row, -np.pi / 2, np.pi / 360), tick / 5)
        assert senses.notices(tick / 5).keys() <= {"mount:scan"}

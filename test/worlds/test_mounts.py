import math

import numpy as np
import pytest
from helpers import document, robot, sizes_of

from sapience_ros.worlds.drivers import DriverTask, demonstrator, random_driver
from sapience_ros.worlds.simulation import Simulation, build_world

MOUNT = {"x_m": 0.05, "y_m": -0.04, "yaw": 2.0, "upside_down": True}


def mounted(**mount):
    sensors = document()["sensors"]
    return robot(sensors=sensors | {"scan": sensors["scan"] | {"mount": mount}})


def sectors(body, **world):
    seen = Simulation(body, sizes_of(body), build_world(body, 0, **world)).observe()
    return 1 / np.maximum(seen.sensors[:16], 0.3)


def test_the_arena_s_lidar_turns_with_lidar_yaw():
    zone = document()["safety"]["stop_zone"] | {"lidar_yaw": math.pi / 2}
    straight, turned = (
        build_world(body, 0).ranges().clip(0, 3) for body in (robot(), robot(safety={"stop_zone": zone}))
    )
    assert turned == pytest.approx(np.roll(straight, -90), abs=0.07)


def test_the_brain_sees_the_same_arena_from_any_mount():
    assert np.median(abs(sectors(mounted(**MOUNT)) - sectors(robot()))) < 0.03


def test_gazebo_s_lidar_sits_where_the_file_says(gazebo):
    assert np.median(abs(sectors(mounted(**MOUNT), gazebo=True) - sectors(robot()))) < 0.03


@pytest.mark.parametrize(
    ("body", "driver"),
    [
        (mounted(**MOUNT), demonstrator),
        (robot("turtlebot3"), demonstrator),
        (robot(simulator={"world": "arena", "commands": {"delay_s": 0.3}}), random_driver(0)),
        (robot("reacher"), random_driver(0)),
        (robot("pendulum"), random_driver(0)),
    ],
    ids=["mounted", "turtlebot3", "late commands", "reacher", "pendulum"],
)
def test_a_sound_robot_raises_no_alarm(body, driver):
    task = DriverTask(driver, body, 0)
    for tick in range(400):
        assert not task.tick()[0].fault
        now_s = tick / body.rate_hz
        assert task.simulation.senses.notices(now_s) | task.simulation.reflex.notices(now_s) == {}

import numpy as np
import pytest
from helpers import robot

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.signals import Source
from sapience_ros.cli.evaluation import attempt
from sapience_ros.worlds import arena
from sapience_ros.worlds.drivers import DriverTask, demonstrator, random_driver, straight_driver
from sapience_ros.worlds.simulation import build_world
from sapience_ros.worlds.tasks import RobotTask
from sapience_ros.worlds.world import drive


def successes(task, attempts):
    return sum(attempt(task).outcome > 0 for _ in range(attempts))


def test_beams_hit_pillars_and_walls():
    arena.cast_beams(np.array([-0.5, 0.0, 0.0]), arena.PILLARS, ranges := np.empty(360))
    assert ranges[[0, 90, 180]] == pytest.approx([0.3, 2, 1.5], abs=1e-5)


def test_a_base_drives_on_an_arc():
    assert drive(np.zeros(3), np.array([1.0, 1.0]), np.pi) == pytest.approx([0, 2, np.pi])


def test_goals_are_clear_and_at_least_a_metre_away():
    world = build_world(robot(), 0)
    for _ in range(200):
        world.next_attempt()
        assert np.hypot(*(world.goal - world.pose[:2])) >= 1
        assert world.clearance(world.goal) > 0.25


def test_the_arena_is_neither_trivial_nor_impossible():
    scores = [
        successes(DriverTask(driver, robot(), 0), 40)
        for driver in (random_driver(0), straight_driver, demonstrator)
    ]
    assert scores[0] <= 4 < scores[1] <= 28
    assert scores[2] >= 38


def test_after_a_protective_stop_the_robot_frees_itself_without_a_teleport():
    task = DriverTask(straight_driver, robot(simulator={"world": "arena", "teleport": False}), 0)
    world, stops, recoveries = task.simulation.world, 0, []
    for _ in range(3000):
        before = world.pose[:2]
        observation, executed = task.tick()
        assert np.hypot(*(world.pose[:2] - before)) <= 0.0221
        assert not world.contact
        stops += executed.protective_stop
        recoveries.append(executed.source == Source.RECOVERY)
        assert observation.gap or observation.source != Source.RECOVERY
    assert stops >= 5
    assert 0 < np.convolve(recoveries, np.ones(100)).max() < 80


def becomes_competent(task, within_ticks):
    outcomes = []
    while task.brain.ticks < within_ticks:
        outcomes.append(attempt(task).outcome > 0)
        if len(outcomes) >= 20 and sum(outcomes[-20:]) >= 18:
            return True
    return False


def test_it_learns_to_reach():
    assert becomes_competent(RobotTask(Brain(robot("reacher").shape()), robot("reacher"), 0), 4000)


def test_it_learns_to_follow_a_line():
    task = RobotTask(Brain(robot("line_follower").shape()), robot("line_follower"), 0)
    while task.brain.ticks < 1200:
        attempt(task)
    task.brain.learning = False
    assert successes(task, 10) >= 9


def test_it_learns_the_arena_even_with_a_5_hz_lidar():
    task = RobotTask(Brain(robot().shape()), robot(), 0)
    world, scans = task.simulation.world, []
    fresh = world.readings

    def slow():
        readings = fresh()
        scans.append(readings["scan"])
        return readings | {"scan": scans[(len(scans) - 1) // 2 * 2]}

    world.readings = slow
    assert becomes_competent(task, 9000)


def test_a_robot_that_its_world_cannot_play_is_refused():
    with pytest.raises(SapienceError, match="reacher simulator has no sensor_msgs/msg/LaserScan"):
        build_world(robot(simulator={"world": "reacher"}), 0)

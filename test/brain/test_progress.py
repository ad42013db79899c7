import itertools

import gymnasium
import numpy as np

from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.cli.evaluation import attempt
from sapience_ros.experiments.trial import brain_for, play
from sapience_ros.worlds.tasks import RobotTask


def test_an_arm_of_six_joints_learns_to_reach_and_mostly_does_so_frozen():
    robot, reached = load_robot("reacher6"), []
    task = RobotTask(brain := Brain(robot.shape()), robot, 0)
    while brain.ticks < 2500:
        reached.append(attempt(task).outcome > 0)
    assert sum(reached[-20:]) >= 18
    brain.learning = False
    assert sum(attempt(task).outcome > 0 for _ in range(50)) > 25
    assert brain.regions["belief_network"].progress.trusted
    brain.forget_rewards()
    task.tick()
    assert not brain.signals["foresight"].stakes.any()


def test_a_reward_that_is_not_progress_gets_no_advice():
    brain = brain_for(env := gymnasium.make("Pendulum-v1"), 0)
    stakes = [brain.signals["foresight"].stakes[0] for _ in itertools.islice(play(brain, env, 0), 600)]
    assert not np.any(stakes[100:])

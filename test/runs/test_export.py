import importlib.util
import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from helpers import ROOT

from sapience_ros import Brain, SapienceError
from sapience_ros.body.robot_file import load_robot, shipped_robots
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.learning.gating import Event, Gating, Stripe
from sapience_ros.experiments.trial import play
from sapience_ros.runs.export import export_onnx
from sapience_ros.runs.export.ports import robot_ports
from sapience_ros.runs.folder import new_manifest
from sapience_ros.worlds.robot_env import RobotEnv

EXAMPLE = ROOT / "examples/exported_habit.py"


def exported(brain, tmp_path):
    spec = importlib.util.spec_from_file_location("example", EXAMPLE)
    spec.loader.exec_module(example := importlib.util.module_from_spec(spec))
    export_onnx(Brain.from_checkpoint(brain.checkpoint()), tmp_path / "habit.onnx")
    return example.Habit(str(tmp_path / "habit.onnx"))


def practised(brain, env):
    """Live a little, and then learn from it. Afterwards the habit always drives."""
    brain.anatomy.settings = brain.anatomy.settings.changed({"effort": 0})
    for _ in itertools.islice(play(brain, env, 0), 200):
        pass
    for _ in range(20):
        brain.rehearse()
    random = np.random.default_rng(0)
    for matrix, _ in brain.regions["parallel_decision"].habit.network.layers:  # so that its commands vary
        matrix[:] = random.normal(0, len(matrix) ** -0.5, matrix.shape)
    matrix[:, brain.sizes.action :] = 0  # its gates stay as taught
    brain.anatomy.settings = brain.anatomy.settings.changed({"parallel_decision.confidence": 1e-9})
    brain.regions["parallel_decision"].agreement.agreed[:] = 1
    brain.learning = False
    brain.leave_out("serial_decision")
    return brain


class Jumble(gymnasium.Env):
    observation_space = Dict(
        {"camera": Box(0, 1, (12, 9, 3)), "signs": MultiDiscrete([3, 4]), "values": Box(-9, 9, (3,))}
    )

    def __init__(self, action_space):
        self.action_space = action_space

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.seen = self.observation_space.sample()
        return self.seen, {}

    def step(self, action):
        reward = -abs(np.sum(action) - 1 - self.seen["signs"][0])
        self.seen = self.observation_space.sample()
        self.seen["values"][self.seen["values"] > 8] = np.nan
        return self.seen, reward, False, False, {}


@pytest.mark.parametrize(
    ("actions", "delay"), [(Box(-2, 5, (2,)), 0), (Box(-2, 5, (2,)), 2), (Discrete(3, start=1), 1)], ids=str
)
@pytest.mark.parametrize("remembers", [False, True])
def test_it_matches_the_habit_on_a_task(actions, delay, remembers, tmp_path):
    env = Jumble(actions)
    brain = practised(Brain.for_spaces(env.observation_space, actions, delay=delay), env)
    if remembers:
        last, gating = brain.sizes.features, Gating(brain.regions["working_memory"].gating)
        gating.put(0, Stripe((Event(0, -1, 0.5),), 0, (last,)))
        gating.put(2, Stripe((Event(last, 3, 99), Event(last - 1, -99, -5)), 2, (0, last - 2, last + 1)))
        scale = brain.regions["parallel_decision"].habit.scale
        scale.spread[-brain.sizes.held :] = scale.gain[-brain.sizes.held :] = 1
    habit, commands = exported(brain, tmp_path), []
    brain.interrupt()
    for tick in range(50):
        if tick == 30:
            brain.interrupt(), habit.restart()
        action = brain.step(env.step(0)[0])
        commands.append(habit(brain.signals["observation"].sensors))
        assert commands[-1] == pytest.approx(np.ravel(action), abs=1e-4)
    assert np.ptp(commands) > 0
    assert np.count_nonzero(brain.signals["cells"].contents) >= 3 * remembers
    assert habit.about["sensors"][0] == {
        "name": "observation.camera",
        "unit": "as given",
        "shape": [12, 9, 3],
    }


def test_it_matches_the_habit_on_a_robot_for_1000_ticks(tmp_path):
    env = RobotEnv(robot := load_robot("arena"))
    brain = practised(Brain.from_checkpoint(Checkpoint(new_manifest(robot, 0), {})), env)
    habit, misses = exported(brain, tmp_path), []
    brain.interrupt()
    sensors = env.reset(seed=1)[0]
    for _ in range(1000):
        levels = brain.step(sensors)
        misses.append(habit(sensors) - [0.11 * (levels[0] + 1), 1.5 * levels[1]])
        sensors, _, *ends, _ = env.step(levels)
        if any(ends):
            brain.interrupt(), habit.restart()
            sensors = env.reset()[0]
    assert np.abs(misses).max() < 1e-4
    assert habit.about["sensors"][-1] == {"name": "goal.bearing", "unit": "rad"}
    assert habit.about["commands"][0] == {"name": "linear", "unit": "m/s", "low": 0, "high": 0.22}
    assert habit.about["rate_hz"] == 10


@pytest.mark.parametrize("name", shipped_robots())
def test_every_input_and_motor_is_named(name):
    sensors, commands = robot_ports(robot := load_robot(name))
    assert sum(np.prod(port.get("shape", 1)) for port in sensors) == robot.shape().inputs
    assert len(commands) == len(robot.shape().motors)


def test_a_joint_with_a_home_is_given_its_target():
    command = robot_ports(load_robot("quadruped"))[1][2]
    assert command == {"name": "lf_knee", "unit": "rad or m", "low": -1.9, "high": -1.1}


def test_what_cannot_be_exported_is_refused(tmp_path):
    brain = Brain.for_spaces(Box(-1, 1, (1,)), Box(-1, 1, (1,)))
    with pytest.raises(SapienceError, match="no habit yet"):
        export_onnx(brain, tmp_path / "habit.onnx")
    brain = Brain.for_spaces(Box(-1, 1, (1,)), Box(-1, 1, (1,)), settings={"profile": "paper"})
    brain.regions["parallel_decision"].habit.trainee.steps = 1
    with pytest.raises(SapienceError, match="working memory"):
        export_onnx(brain, tmp_path / "habit.onnx")
    assert not list(tmp_path.iterdir())


def test_the_example_is_short_and_stands_alone():
    assert len(EXAMPLE.read_text().splitlines()) < 40
    assert "import sapience" not in EXAMPLE.read_text().replace("from", "import")

"""The world model on real robots' logs: it must beat "nothing changes" on a stretch that it never saw."""

import bz2

import numpy as np
from helpers import robot, scan

from sapience_ros import Brain
from sapience_ros.body.sensors import Memory
from sapience_ros.brain.shapes import BodyShape, SensorShape


def errors(shape, inputs, levels):
    """Return the model's and the baseline's mean squared error on the last quarter, in units of variance."""
    brain, split = Brain(shape), len(inputs) * 3 // 4
    for tick in range(split):
        brain.step(inputs[tick], executed=levels[tick - 1])
    predicted = [brain.predict(inputs[tick], levels[tick]) for tick in range(split, len(inputs) - 1)]
    scale = inputs.var(0)
    result = [np.mean((guess - inputs[split + 1 :]) ** 2 / scale) for guess in (predicted, inputs[split:-1])]
    print("model, repeating the last step:", result)
    return result


def test_a_real_pendulum(recordings):
    log = np.loadtxt(recordings / "real_pendulum/data_measured.csv", delimiter=",", skiprows=1)[::4]
    inputs = np.column_stack([np.cos(log[:, 1]), np.sin(log[:, 1]), log[:, 2]])
    shape = BodyShape(sensors=(SensorShape(shape=(3,)),), motors=(0,), rate_hz=50)
    model, baseline = errors(shape, inputs, log[:, 3:] / np.abs(log[:, 3]).max())
    assert model < baseline


def test_real_laser_scans(recordings):
    with bz2.open(recordings / "freiburg_laser/fr079.clf.bz2", "rt") as file:
        rows = np.array([line.split()[2:368] for line in file if line.startswith("FLASER")], float)
    lidar = robot().sensors["scan"]
    inputs = np.array(
        [lidar.decode("", scan(row[:360], -np.pi / 2 + 1e-4, np.pi / 360), Memory()) for row in rows]
    )
    inputs = np.roll(inputs, 4, axis=1)[:, :8]  # the half of the circle that it sees
    # The log has no commands, so the motion that its odometry reports stands in for them.
    moves = np.diff(rows[:, 363:], axis=0, append=rows[-1:, 363:])
    forward = moves[:, 0] * np.cos(rows[:, 365]) + moves[:, 1] * np.sin(rows[:, 365])
    levels = np.column_stack([forward / 0.2, np.angle(np.exp(1j * moves[:, 2])) / 0.3]).clip(-1, 1)
    model, baseline = errors(
        BodyShape(sensors=(SensorShape(kind="ring", shape=(8,)),), motors=(0, 0), rate_hz=5),
        inputs,
        levels,
    )
    assert model < baseline

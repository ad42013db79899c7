"""`python test/worlds/test_seeker.py` gives the figures of docs/mujoco.md."""

import cmath

import numpy as np
import pytest

from sapience_ros.body.robot_file import load_robot
from sapience_ros.cli.evaluation import attempt
from sapience_ros.worlds.drivers import DriverTask, random_driver

pytest.importorskip("mujoco")

HUES = np.array([[0.85, 0.12, 0.1], [0.12, 0.7, 0.2], [0.12, 0.25, 0.85], [0.85, 0.75, 0.1]])  # red first
FOCAL, HORIZON, EYE_M, CLEAR_M = 45.7, 24.0, 0.15, 0.36


class ByThePicture:
    """Spins until it sees red, and drives there around the posts that it has seen, at x + iy from it."""

    def __init__(self):
        self.posts, self.ticks = {}, 0

    def __call__(self, simulation):
        picture = simulation.senses.readings["camera"].values.reshape(64, 64, 3) + 1
        likeness = (
            (picture @ HUES.T) / np.linalg.norm(picture, axis=2)[..., None] / np.linalg.norm(HUES, axis=1)
        )
        for post in range(4):
            rows, columns = np.nonzero(likeness[..., post] > 0.99)
            if len(rows) > 2:
                ahead = EYE_M * FOCAL / max(rows.max() + 1 - HORIZON, 2)
                self.posts[post] = 0.08 + (ahead + 0.05) * (1 + 1j * (31.5 - columns.mean()) / FOCAL)
        self.ticks += 1
        others = [place for post, place in self.posts.items() if post]
        # Red may be behind another post, so after each full turn it moves towards the farthest.
        aim = self.posts.get(0) or (max(others, key=abs, default=1) if self.ticks % 50 > 27 else -1)
        for place in sorted(others, key=abs, reverse=True):
            tangent, off = np.arcsin(min(CLEAR_M / abs(place), 1)), cmath.phase(aim / place)
            if aim != -1 and abs(off) < tangent and abs(place) < abs(aim) + 0.01:
                aim = abs(aim) * cmath.exp(1j * (cmath.phase(place) + np.copysign(tangent, off)))
        turn = np.clip(1.5 * cmath.phase(aim), -1, 1)
        left, right = 0.03 * simulation.executed.physical  # m in a tick
        for post, place in self.posts.items():
            self.posts[post] = (place - (left + right) / 2) * cmath.exp(-1j * (right - left) / 0.18)
        return 1 - abs(turn) + np.array([-turn, turn])


def tried(driver, attempts, seed=0):
    task = DriverTask(None, load_robot("seeker"), seed)
    for number in range(attempts):
        task.driver = driver(number)
        yield attempt(task)


def test_the_seeker_has_only_its_camera():
    assert [sensor.shape for sensor in load_robot("seeker").shape().sensors] == [(64, 64, 3)]


def test_the_picture_is_enough_to_reach_red():
    assert [each.outcome for each in tried(lambda _: ByThePicture(), 3)] == [1] * 3


def test_reaching_another_post_is_a_failure():
    task = DriverTask(lambda _: [1, 1], load_robot("seeker"), 0)
    data = task.simulation.world.data
    data.qpos[:7], data.mocap_pos[:, :2] = [0, 0, 0.05, 1, 0, 0, 0], [[1, 0], [-1, 0], [0.6, 0], [0, 1]]
    task.simulation.world.advance(np.zeros(2), 0)
    result = attempt(task)
    assert result.outcome == -1
    assert result.path[-1] == pytest.approx((0.365, 0), abs=0.02)


if __name__ == "__main__":
    for name, driver in {"by the picture": lambda _: ByThePicture(), "random": random_driver}.items():
        results = list(tried(driver, 200, seed=1))
        ticks = np.mean([each.ticks for each in results])
        print(f"{name}: {sum(each.outcome > 0 for each in results)} of 200, {ticks:.0f} ticks an attempt")

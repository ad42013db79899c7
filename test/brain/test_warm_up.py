import os
import shutil
import subprocess
import sys

from helpers import ROOT

SCRIPT = """
import numpy as np
from numba.core import event
from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.warm_up import warm_up

warm_up()
random = np.random.default_rng(0)
with event.install_recorder("numba:compile") as compiled:
    for name in ("arena", "pendulum", "line_follower"):
        brain = Brain(load_robot(name).shape())
        for tick in range(150):
            sensors = np.sin(tick / 20 + np.arange(brain.sizes.inputs))
            brain.learning = tick < 140
            brain.step(sensors, sensors[0], tick % 50 == 49, executed=[0.5] * brain.sizes.motors)
        brain.set_goal(np.sin(4 + np.arange(brain.sizes.inputs)))
        brain.step(sensors)
print([event.data["dispatcher"] for _, event in compiled.buffer])
"""


def test_a_cold_start_from_an_unwritable_install_compiles_everything_before_the_first_tick(tmp_path):
    for folder in ("sapience_ros", "config"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for package in tmp_path.glob("sapience_ros/**/__init__.py"):
        package.with_name("__pycache__").touch()  # a file in the cache's place stops even root
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.stdout == "[]\n", result.stderr
    assert result.stderr.count("Compiling") == 1
    assert any(tmp_path.glob("cache/**/*.nbi"))

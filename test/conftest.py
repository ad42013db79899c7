import importlib.util
import os
from pathlib import Path

import pytest

from sapience_ros import SapienceError
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.worlds.gazebo.client import find_gazebo

# No test's ROS traffic leaves this machine, or meets anything else on it.
os.environ.update(private_environment())

collect_ignore = [] if importlib.util.find_spec("rclpy") else ["graph"]


@pytest.fixture(autouse=True)
def ros_home(tmp_path_factory, monkeypatch):
    """Frozen runs write there, as does ROS's log."""
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.getbasetemp() / "ros_home"))


@pytest.fixture
def gazebo():
    try:
        return find_gazebo()
    except SapienceError as error:
        pytest.skip(str(error))


@pytest.fixture
def recordings():
    """The folder of recorded robot data that SAPIENCE_RECORDINGS names. It is not shipped."""
    folder = Path(os.environ.get("SAPIENCE_RECORDINGS", "recordings"))
    if not folder.is_dir():
        pytest.skip("SAPIENCE_RECORDINGS names no folder")
    return folder

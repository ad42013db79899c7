"""Builds with colcon and installs with pip."""

import json
import sys
from pathlib import Path

from setuptools import find_packages, setup

# isort: split
from distutils.command.install_data import install_data  # setuptools supplies it

NAME = "sapience_ros"
MESSAGES = (
    "std-msgs",
    "diagnostic-msgs",
    "sensor-msgs",
    "geometry-msgs",
    "nav-msgs",
    "trajectory-msgs",
    "std-srvs",
)


def files(pattern: str) -> list[str]:
    """Return the files that match a pattern."""
    return sorted(str(path) for path in Path().glob(pattern) if path.is_file())


class InstallData(install_data):
    """Also tells the scripts where to look for the package's environment, and drops outdated kernels."""

    def run(self) -> None:
        super().run()
        record = Path(self.install_dir, "lib", NAME, "built_from.json")
        checkout = str(Path(__file__).resolve().parent)
        record.write_text(json.dumps({"checkout": checkout, "python": sys.executable}), "utf-8")
        self.outfiles.append(str(record))
        # numba notices a change to a kernel's own file, but not to a kernel that it calls.
        changed = max(path.stat().st_mtime for path in Path(checkout, NAME, "brain").rglob("*.py"))
        for cache in Path(self.get_finalized_command("install").install_lib, NAME).rglob("*.nb[ic]"):
            if cache.stat().st_mtime < changed:
                cache.unlink()


setup(
    name=NAME,
    version="0.4.0",
    description="A software brain that lets a ROS 2 robot learn a task by itself, on its own CPU",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={
        f"{NAME}.cli": ["report.html"],
        f"{NAME}.nodes": ["loopback_udp.xml"],
        f"{NAME}.worlds.gazebo": ["*.sdf"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", files("launch/*.py")),
        (f"share/{NAME}/config", files("config/*.*")),
        (f"share/{NAME}/config/gazebo", files("config/gazebo/*")),
        (f"share/{NAME}/examples", files("examples/*.py")),
        (f"share/{NAME}/msg", files("msg/*.msg")),
        # pip cannot put entry points where `ros2 run` looks, so the nodes are shipped as data.
        (f"lib/{NAME}", files("scripts/*")),
    ],
    cmdclass={"install_data": InstallData},
    entry_points={"console_scripts": [f"sapience = {NAME}.cli.main:main"]},
    install_requires=[
        "filelock>=3.6",
        "gymnasium>=1.0",
        "jinja2>=3.0",
        "matplotlib>=3.7",
        "mcap>=1.1",
        "numba>=0.59",
        "numpy>=1.26",
        "pillow>=9.0",
        "pydantic>=2.5",
        "rosbags>=0.10",
        "ruamel.yaml>=0.19.1",
        "threadpoolctl>=3.0",
        "tqdm>=4.60",
        "typer>=0.12",
        "zstandard>=0.15",
    ],
    extras_require={
        # Community wheels of ROS 2 Kilted. Never install them beside a sourced ROS 2.
        "ros": ["ros-rclpy[fastrtps]", *(f"ros-{package}" for package in MESSAGES)],
        "mujoco": ["mujoco>=3.3.4"],
        "onnx": ["onnx>=1.14"],
        "tensorboard": ["tensorboardX>=2.6"],
        "test": [
            "hypothesis",
            "mujoco>=3.3.4",
            "mypy",
            "onnx>=1.14",
            "onnxruntime",
            "pytest",
            "pytest-xdist",
            "ruff",
            "tensorboardX>=2.6",
            "types-tqdm",
        ],
        "benchmarks": [
            "box2d",
            "dm_control",
            "gymnasium[mujoco]",
            "onnx>=1.14",
            "onnxruntime",
            "popgym",
            "pyaogmaneo",
            "pygame",
            "sbx-rl",
            "stable-baselines3",
        ],
    },
)

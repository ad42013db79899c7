"""Finding and reading robot files, with one clear line for whatever is wrong."""

from __future__ import annotations

from pathlib import Path

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from sapience_ros.body.robot import Robot
from sapience_ros.brain.errors import SapienceError, explain

MAX_BYTES = 100_000


def shipped_robots() -> dict[str, Path]:
    """Return the robot files that come with the package, by name."""
    package = Path(__file__).resolve().parents[1]
    # In a checkout they are beside the package; installed, in share/ under the prefix above it.
    folders = [
        package.parent / "config",
        *(up / "share/sapience_ros/config" for up in package.parents),
    ]
    folder = next((folder for folder in folders if (folder / "arena.yaml").exists()), folders[0])
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_robot(name: str | Path) -> Path:
    """Return the file that a path, or the name of a shipped robot, stands for."""
    path, shipped = Path(name).expanduser(), shipped_robots()
    if path.is_file():
        return path
    if str(name) in shipped:
        return shipped[str(name)]
    raise SapienceError(f"{name}: no such robot file; the shipped robots are {', '.join(shipped)}")


def load_robot(name: str | Path) -> Robot:
    """Read and check a robot file."""
    path = find_robot(name)
    if path.stat().st_size > MAX_BYTES:
        raise SapienceError(f"{path}: a robot file has at most {MAX_BYTES:,} bytes")
    try:
        document = YAML(typ="safe", pure=True).load(path)
    except MarkedYAMLError as error:
        problem = str(error.problem).split(" with value")[0]
        raise SapienceError(f"{path}: line {error.problem_mark.line + 1}: {problem}") from None
    except (YAMLError, OSError, ValueError, RecursionError) as error:
        raise SapienceError(f"{path}: not YAML in UTF-8: {str(error).splitlines()[0]}") from None
    if not isinstance(document, dict):
        raise SapienceError(f"{path}: expected the keys sensors, motors and reward")
    try:
        return Robot.model_validate(document)
    except ValidationError as error:
        raise SapienceError(f"{path}: {explain(error, Robot)}") from None

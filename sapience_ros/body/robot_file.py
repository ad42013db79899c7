"""Finding and reading robot files, with one clear line for whatever is wrong."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sapience_ros.body.robot import Robot
from sapience_ros.body.yaml_text import MAX_BYTES, Keys, parse
from sapience_ros.brain.errors import SapienceError, explain

MAX_TERMS = 256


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


def load_robot(name: str | Path, *, as_record: bool = False) -> Robot:
    """Read and check a robot file. One that is only the record of a past run may have empty keys."""
    path = find_robot(name)
    try:
        with path.open("rb") as file:
            document, empty = parse(file.read(MAX_BYTES + 1))
        robot = robot_of(document)
        if not as_record:
            _refuse_empty_keys(robot, empty)
        if robot.simulator and robot.simulator.model:
            robot = with_model(robot, path.resolve().parent / Path(robot.simulator.model).expanduser())
    except (SapienceError, OSError, RuntimeError) as error:  # the last, for a ~user who does not exist
        raise SapienceError(f"{path}: {getattr(error, 'strerror', error)}") from None
    return robot


def with_model(robot: Robot, model: Path) -> Robot:
    """Return a robot whose simulator takes its model from some path."""
    assert robot.simulator
    return robot.model_copy(update={"simulator": robot.simulator.model_copy(update={"model": str(model)})})


def robot_of(document: Any) -> Robot:
    """Check what a robot file holds."""
    if not isinstance(document, dict):
        raise SapienceError("expected the keys sensors, motors and reward")
    if isinstance(terms := _at(document, ("reward", "terms")), dict) and len(terms) > MAX_TERMS:
        raise SapienceError(f"reward.terms: a reward has at most {MAX_TERMS} terms")
    try:
        return Robot.model_validate(document)
    except ValidationError as error:
        raise SapienceError(explain(error, Robot)) from None


def _refuse_empty_keys(robot: Robot, empty: dict[Keys, int]) -> None:
    """Refuse an empty key that would switch something off, such as a limit. A section has its defaults."""
    values = robot.model_dump()
    for keys, line in empty.items():
        if _at(values, keys) is None:
            raise SapienceError(f"line {line}: {'.'.join(keys)} is empty; give it a value, or null for none")


def _at(document: Any, keys: Keys) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document

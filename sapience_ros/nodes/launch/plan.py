"""The logic of the launch files, which needs no `launch` package."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from sapience_ros.body.names import NAMESPACE, checked_namespace
from sapience_ros.body.robot_file import find_robot, load_robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.occupant import region_class
from sapience_ros.nodes.options import Options, parse_options
from sapience_ros.nodes.transport import node_environment
from sapience_ros.runs.folder import RunFolder, default_folder, new_manifest
from sapience_ros.worlds.gazebo.client import find_gazebo


class Argument(NamedTuple):
    """A launch argument. One with no default is required."""

    default: str | None
    description: str


class Plan(NamedTuple):
    """The nodes to start, one process each, and what all of them get."""

    nodes: list[str]
    namespace: str
    log_level: str
    parameters: dict[str, Any]
    environment: dict[str, str]
    respawn: bool


def _option(name: str, default: str | None = None) -> Argument:
    field = Options.model_fields[name]
    return Argument(default or str(field.default).lower(), field.description or "")


_SHARED = {
    **{name: _option(name) for name in ("out", "seed", "ticks", "without", "replace")},
    "namespace": Argument(NAMESPACE, "The namespace of the brain's topics and services."),
    "log_level": Argument("info", "debug, info, warn or error."),
}
BRAIN_ARGUMENTS = {
    "robot": _option("robot")._replace(default=None),
    "armed": _option("armed"),
    "use_sim_time": Argument("false", "Follow /clock."),
    "remote": _option("remote"),
    "machine": Argument("robot", "robot, or workstation to start only the remote regions."),
    **_SHARED,
}
DEMO_ARGUMENTS = {
    "robot": _option("robot", "arena"),
    "lockstep": _option("lockstep"),
    "domain_id": Argument("", "The simulation's ROS domain. By default an unused one."),
    **_SHARED,
}
GAZEBO_ARGUMENTS = {
    **DEMO_ARGUMENTS,
    "gui": Argument("false", "Open Gazebo's window."),
}


def _typed(arguments: Mapping[str, str], name: str, kind: Any, default: Any, wanted: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(arguments[name]) if arguments.get(name) else default
    except ValidationError:
        raise SapienceError(f"{name} is {wanted}, not {arguments[name]!r}") from None


def plan(arguments: Mapping[str, str], *, simulated: bool) -> Plan:
    """Check a launch's arguments, robot file and folder, and return what to start."""
    values: dict[str, Any] = {
        name: value for name, value in arguments.items() if name in Options.model_fields
    }
    robot, namespace = load_robot(arguments["robot"]), checked_namespace(arguments["namespace"])
    folder = RunFolder(
        arguments["out"] or default_folder(arguments["robot"], simulated=simulated, namespace=namespace)
    )
    values |= {
        "robot": str(find_robot(arguments["robot"]).resolve()),
        "out": str(folder.path.resolve()),
    }
    if "gui" in arguments:
        find_gazebo()
        values["gazebo"] = "gui" if _typed(arguments, "gui", bool, False, "true or false") else "headless"
    options = parse_options(values | {"launch_id": uuid.uuid4().hex} | ({"armed": True} if simulated else {}))
    for name, path in options.replacements().items():
        region_class(name, path)
    sim_time = _typed(arguments, "use_sim_time", bool, False, "true or false")
    domain = _typed(arguments, "domain_id", int, None, "a whole number")
    nodes = ["senses", *options.local_regions(), "reflex", *(["simulator"] if simulated else [])]
    if (
        _typed(arguments, "machine", Literal["robot", "workstation"], "robot", "robot or workstation")
        == "robot"
    ):
        with folder.claimed():
            folder.resume(new_manifest(robot, options.seed))
    elif not (nodes := [name for name in options.regions() if name not in nodes]):
        raise SapienceError("a workstation needs some regions, as in remote:=serial_decision")
    return Plan(
        nodes=nodes,
        namespace=namespace,
        log_level=arguments["log_level"],
        parameters={**options.model_dump(), "use_sim_time": sim_time},
        environment={
            **node_environment(lockstep=options.lockstep),
            **(private_environment(domain) if simulated else {}),
        },
        respawn=not options.lockstep,
    )

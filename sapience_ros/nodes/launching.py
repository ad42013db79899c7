"""The logic of the launch files, which needs no `launch` package."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from sapience_ros.body.names import NAMESPACE, checked_namespace
from sapience_ros.body.robot_file import find_robot, load_robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.options import Options, parse_options
from sapience_ros.nodes.transport import node_environment
from sapience_ros.runs.folder import RunFolder, default_folder, new_manifest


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
    **{name: _option(name) for name in ("out", "seed", "ticks", "without")},
    "namespace": Argument(NAMESPACE, "The namespace of the brain's topics and services."),
    "log_level": Argument("info", "debug, info, warn or error."),
}
BRAIN_ARGUMENTS = {
    "robot": _option("robot")._replace(default=None),
    "armed": _option("armed"),
    "use_sim_time": Argument("false", "Follow /clock."),
    **_SHARED,
}
DEMO_ARGUMENTS = {
    "robot": _option("robot", "arena"),
    "lockstep": _option("lockstep"),
    "domain_id": Argument("", "The simulation's ROS domain. By default an unused one."),
    **_SHARED,
}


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
    options = parse_options(values | {"launch_id": uuid.uuid4().hex} | ({"armed": True} if simulated else {}))
    with folder.claimed():
        folder.resume(new_manifest(robot, options.seed))
    try:
        sim_time = TypeAdapter(bool).validate_python(arguments.get("use_sim_time", False))
        domain = (
            TypeAdapter(int).validate_python(arguments["domain_id"]) if arguments.get("domain_id") else None
        )
    except ValidationError:
        raise SapienceError("use_sim_time is true or false, and domain_id is a whole number") from None
    return Plan(
        nodes=["senses", *options.regions(), "reflex", *(["simulator"] if simulated else [])],
        namespace=namespace,
        log_level=arguments["log_level"],
        parameters={**options.model_dump(), "use_sim_time": sim_time},
        environment={
            **node_environment(lockstep=options.lockstep),
            **(private_environment(domain) if simulated else {}),
        },
        respawn=not options.lockstep,
    )

"""What a launch file starts. It runs in the package's environment, as a child of `ros2 launch`."""

from __future__ import annotations

import contextlib
import json
import signal
import sys
import uuid
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from sapience_ros.body.names import checked_namespace, robot_topic
from sapience_ros.body.robot_file import find_robot, load_robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.nodes.claim import locked
from sapience_ros.nodes.graph import EXIT_PATIENCE_S, RESPAWN_DELAY_S, STARTED_S, STARTS
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.occupant import replacement_class
from sapience_ros.nodes.options import LAUNCHER, REFUSED, Options, parse_options
from sapience_ros.nodes.transport import node_environment
from sapience_ros.runs.folder import RunFolder, default_folder, new_manifest
from sapience_ros.worlds.gazebo.client import find_gazebo
from sapience_ros.worlds.simulation import world_class


class Plan(NamedTuple):
    """The nodes to start, one process each, and what all of them get."""

    nodes: list[str]
    namespace: str
    log_level: str
    parameters: dict[str, Any]
    environment: dict[str, str]
    notes: list[str]  # for the launch's log
    final_codes: dict[str, list[int]]  # the exit codes with which each node ends the run
    respawn_delay_s: float | None  # None if any exit ends the run
    respawn_changes: dict[str, Any]  # to the parameters
    report: list[str]  # the arguments of the `sapience` command that is run once `senses` has ended
    starts: int = STARTS
    started_s: float = STARTED_S
    exit_patience_s: float = EXIT_PATIENCE_S
    launcher_variable: str = LAUNCHER  # for the process ID of `ros2 launch`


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
    out = arguments["out"] or default_folder(arguments["robot"], simulated=simulated, namespace=namespace)
    values |= {
        "robot": str(find_robot(arguments["robot"]).resolve()),
        "out": str(RunFolder(out).path.resolve()),
    }
    if "gui" in arguments:
        find_gazebo()
        values["gazebo"] = "gui" if _typed(arguments, "gui", bool, False, "true or false") else "headless"
    options = parse_options(values | {"launch_id": uuid.uuid4().hex} | ({"armed": True} if simulated else {}))
    folder = RunFolder(out, frozen=options.frozen)
    if simulated:
        world_class(robot, gazebo=options.gazebo != "off")
    for name, path in options.replacements().items():
        replacement_class(name, path)
    sim_time = _typed(arguments, "use_sim_time", bool, False, "true or false")
    domain = _typed(arguments, "domain_id", int, None, "a whole number")
    nodes = ["senses", *options.region_nodes(), "reflex", *(["simulator"] if simulated else [])]
    if (
        _typed(arguments, "machine", Literal["robot", "workstation"], "robot", "robot or workstation")
        == "robot"
    ):
        # A simulation has a domain of its own, so it shares no name with another run.
        names = () if simulated else (robot_topic(namespace, robot.motors.topic), namespace)
        with locked(names, "reflex"), locked(names, "senses"), folder.claimed():
            folder.begin(options.robot, new_manifest(robot, options.seed), options.checkpoint)
    elif not (nodes := [name for name in options.regions() if name not in nodes]):
        raise SapienceError("a workstation needs some regions, as in remote:=serial_decision")
    confinement = private_environment(domain) if simulated else {}
    where = f"The simulation is on this machine only, in ROS_DOMAIN_ID={confinement.get('ROS_DOMAIN_ID')}."
    return Plan(
        nodes=nodes,
        namespace=namespace,
        log_level=arguments["log_level"],
        parameters={**options.model_dump(), "use_sim_time": sim_time},
        environment=node_environment(lockstep=options.lockstep) | confinement,
        notes=[where] if simulated else [],
        final_codes={name: [REFUSED, 0] if name == "senses" else [REFUSED] for name in nodes},
        respawn_delay_s=None if options.lockstep else RESPAWN_DELAY_S,
        respawn_changes={"armed": False},
        report=["report", *["--frozen"] * options.frozen, options.out],
    )


def main() -> None:
    """Print the plan for the request on the command line, or else the error, as one line of JSON."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    request = json.loads(sys.argv[1])
    try:
        with contextlib.redirect_stdout(sys.stderr):  # a user's own region may print as it is imported
            graph = plan(request["arguments"], simulated=request["simulated"])
            if not graph.parameters["frozen"]:
                warm_up()  # once, or on a first start every region would compile the same kernels
    except (SapienceError, OSError) as error:
        print(json.dumps({"error": str(error)}))
        return
    print(json.dumps(graph._asdict()), flush=True)
    if request["simulated"]:
        sys.stdin.read()  # the claim on the ROS domain lasts as long as this process, so outlive the launch

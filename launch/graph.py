"""What the three launch files share.

`ros2 launch` runs on the system's Python, which does not see the package's libraries. So nothing in this
folder imports the package: a child process in its environment checks the arguments, and plans the nodes.
"""

import atexit
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from runpy import run_path
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown, TimerAction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PACKAGE = "sapience_ros"


def describe(kind: str) -> LaunchDescription:
    """Return what declares the arguments of `brain`, `demo` or `gazebo`, and then starts its graph."""
    arguments = run_path(str(Path(__file__).with_name("arguments.py")))["ARGUMENTS"][kind]

    def start(context: Any) -> list[Any]:
        values = {name: LaunchConfiguration(name).perform(context) for name in arguments}
        plan = _plan(values, simulated=kind != "brain")
        # A node ends once this process is not its parent. Under a prefix, a debugger may be.
        if not context.launch_configurations.get("launch-prefix"):
            plan["environment"][plan["launcher_variable"]] = str(os.getpid())
        nodes = (_node(name, plan, plan["starts"]) for name in plan["nodes"])
        return [*nodes, *(LogInfo(msg=note) for note in plan["notes"])]

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _script(name: str) -> list[str]:
    return [sys.executable, str(Path(get_package_prefix(PACKAGE), "lib", PACKAGE, name))]


def _plan(arguments: dict[str, str], *, simulated: bool) -> dict[str, Any]:
    """Return the fields of a `launch_plan.Plan`."""
    request = json.dumps({"arguments": arguments, "simulated": simulated})
    planner = subprocess.Popen(
        [*_script("sapience_plan.py"), request], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    line = planner.stdout.readline()
    if simulated:
        atexit.register(planner.communicate)  # it holds the ROS domain until its input closes
    else:
        planner.communicate()
    answer = json.loads(line) if line else {"error": f"{PACKAGE} started no node; the cause is above"}
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer


def _node(name: str, plan: dict[str, Any], starts: float) -> Node:
    born_s = time.monotonic()

    def on_exit(event: Any, context: Any) -> list[Any]:
        left = starts - 1 if time.monotonic() - born_s < plan["started_s"] else math.inf
        if name == "senses" and event.returncode == 0:
            # A launch that is shutting down starts no process, so this waits until it is over.
            atexit.register(subprocess.run, [*_script("sapience_command.py"), *plan["report"]])
        if context.is_shutdown:
            return []
        if left and plan["respawn_delay_s"] is not None and event.returncode not in plan["final_codes"][name]:
            again = plan | {"parameters": plan["parameters"] | plan["respawn_changes"]}
            return [TimerAction(period=plan["respawn_delay_s"], actions=[_node(name, again, left)])]
        if event.returncode:  # this shuts down too, and `ros2 launch` then exits with a failure
            raise RuntimeError(f"{name} ended the run; the cause is above")
        return [Shutdown(reason=f"{name} ended the run")]

    return Node(
        package=PACKAGE,
        executable=name,
        namespace=plan["namespace"],
        parameters=[
            {key: ParameterValue(value, value_type=type(value)) for key, value in plan["parameters"].items()}
        ],
        ros_arguments=["--log-level", plan["log_level"]],
        additional_env=plan["environment"],
        output="screen",
        on_exit=on_exit,
        sigterm_timeout=str(plan["exit_patience_s"]),
    )

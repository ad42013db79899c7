"""A `launching.Plan` as launch actions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown, TimerAction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from sapience_ros.brain.warm_up import warm_up
from sapience_ros.nodes.graph import EXIT_PATIENCE_S, RESPAWN_DELAY_S
from sapience_ros.nodes.launch.plan import Argument, Plan, plan
from sapience_ros.nodes.options import REFUSED


def launch_actions(arguments: Mapping[str, Argument], *, simulated: bool) -> list[Any]:
    """Return the actions that declare some arguments and then start the graph."""

    def start(context: Any) -> list[Any]:
        values = {name: LaunchConfiguration(name).perform(context) for name in arguments}
        graph = plan(values, simulated=simulated)
        warm_up()  # once, or on a first start every region would compile the same kernels
        actions = [_node(name, graph) for name in graph.nodes]
        if simulated:
            domain = graph.environment["ROS_DOMAIN_ID"]
            actions.append(LogInfo(msg=f"The simulation is on this machine only, in ROS_DOMAIN_ID={domain}."))
        return actions

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return [*declarations, OpaqueFunction(function=start)]


def _node(name: str, graph: Plan) -> Any:
    def on_exit(event: Any, context: Any) -> list[Any]:
        if context.is_shutdown:
            return []
        ends_the_run = event.returncode == REFUSED or (name == "senses" and event.returncode == 0)
        if ends_the_run or not graph.respawn:
            return [Shutdown(reason=f"{name} ended the run")]
        return [TimerAction(period=RESPAWN_DELAY_S, actions=[_node(name, graph)])]

    return Node(
        package="sapience_ros",
        executable=name,
        namespace=graph.namespace,
        parameters=[
            {key: ParameterValue(value, value_type=type(value)) for key, value in graph.parameters.items()}
        ],
        ros_arguments=["--log-level", graph.log_level],
        additional_env=graph.environment,
        output="screen",
        on_exit=on_exit,
        sigterm_timeout=str(EXIT_PATIENCE_S),
    )

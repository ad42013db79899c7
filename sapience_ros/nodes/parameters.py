"""A region's settings as ROS parameters of its node."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import ValidationError
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.errors import SapienceError, explain
from sapience_ros.brain.settings import FIXED, Settings

UNSET = -1.0  # a ROS parameter cannot be null


def offer_settings(node: Node, region: str, anatomy: Anatomy) -> None:
    """Declare the parameters. A change to one that is not fixed takes effect on the next tick."""
    own = getattr(anatomy.settings, region)

    def apply(parameters: Sequence[Parameter]) -> SetParametersResult:
        fields = type(own).model_fields
        changes = {p.name: p.value for p in parameters if p.name in fields}
        changes |= {key: None for key in changes if changes[key] == UNSET and fields[key].default is None}
        if fixed := [key for key in FIXED & changes.keys() if changes[key] != getattr(own, key)]:
            return SetParametersResult(successful=False, reason=f"{fixed[0]}: set this in the robot file")
        try:
            anatomy.settings = anatomy.settings.changed(
                {f"{region}.{key}": new for key, new in changes.items()}
            )
        except ValidationError as error:
            return SetParametersResult(successful=False, reason=explain(error, Settings))
        return SetParametersResult(successful=True)

    declared = []
    for key, field in type(own).model_fields.items():
        about, value = (field.description or "").replace("`null`", f"{UNSET:g}"), getattr(own, key)
        descriptor = ParameterDescriptor(description=about, read_only=key in FIXED, dynamic_typing=True)
        declared.append(node.declare_parameter(key, UNSET if value is None else value, descriptor))
    if not (result := apply(declared)).successful:
        raise SapienceError(result.reason)
    node.add_on_set_parameters_callback(apply)

"""Keeping the nodes that stop the robot off Fast DDS's shared memory.

A process that freezes while it holds one of that transport's locks blocks whoever publishes to it. A frozen
`reflex` would so hang `senses`, just when `senses` has to send the stop. UDP has no such locks.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
LOOPBACK_PROFILE = Path(__file__).with_name("loopback_udp.xml")


def without_shared_memory(environment: Mapping[str, str], middleware: str) -> dict[str, str]:
    """Return the variables to set. They never widen discovery, or override a user's own configuration."""
    own = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
    if "fastrtps" not in middleware or any(environment.get(name) for name in own):
        return {}
    if environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
        return {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    # ROS's own LOCALHOST always adds shared memory, so a profile confines the traffic instead.
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        **dict.fromkeys(PROFILE_VARIABLES, str(LOOPBACK_PROFILE.resolve(strict=True))),
    }


def node_environment(*, lockstep: bool) -> dict[str, str]:
    """Return the variables for a graph's processes. Lockstep has no robot to stop, and wants speed."""
    return {"OPENBLAS_NUM_THREADS": "1", **({"FASTDDS_BUILTIN_TRANSPORTS": "DEFAULT"} if lockstep else {})}

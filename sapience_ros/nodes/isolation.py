"""Keeping a simulation's ROS traffic to itself, so that it can never drive a real robot."""

from __future__ import annotations

import os
import socket

from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.transport import PROFILE_VARIABLES

DOMAINS = range(60, 101)
CONFINABLE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
OWN_CONFIGURATIONS = (*PROFILE_VARIABLES, "CYCLONEDDS_URI")  # these may name peers on other machines
_FIRST_PORT, _PORTS_PER_DOMAIN, _FIRST_UNICAST = 7400, 250, 10

_claims: list[socket.socket] = []


def private_environment(domain: int | None = None) -> dict[str, str]:
    """Return the variables that confine ROS to this machine and to a domain, by default an unused one."""
    if (middleware := os.environ.get("RMW_IMPLEMENTATION") or CONFINABLE[0]) not in CONFINABLE:
        raise SapienceError(
            f"{middleware} cannot be confined to this machine, so a simulation could reach a real robot; "
            f"run it with RMW_IMPLEMENTATION={CONFINABLE[0]}"
        )
    variables = {
        "ROS_DOMAIN_ID": str(_claim_domain() if domain is None else domain),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        **{name: "" for name in OWN_CONFIGURATIONS if os.environ.get(name)},
    }
    if os.environ.get("ROS_DISTRO") == "humble" or os.environ.get("ROS_LOCALHOST_ONLY"):
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables


def _claim_domain() -> int:
    """Return a domain that nothing here uses, and hold it for the life of this process."""
    for domain in DOMAINS:
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0sapience-domain-{domain}")
            with socket.socket(type=socket.SOCK_DGRAM) as probe:  # a domain's first node takes this port
                probe.bind(("127.0.0.1", _FIRST_PORT + _PORTS_PER_DOMAIN * domain + _FIRST_UNICAST))
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return domain
    raise SapienceError(f"every ROS domain from {DOMAINS[0]} to {DOMAINS[-1]} is in use on this machine")

"""Keeping our nodes off Fast DDS's shared memory.

A process that freezes while it holds one of that transport's locks blocks whoever publishes to it. A frozen
`reflex` would so hang `senses`, just when `senses` has to send the stop, and a frozen region could hang the
robot's driver. UDP has no such locks.
"""

from __future__ import annotations

import os
import re
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from sapience_ros.brain.errors import SapienceError

# Fast DDS 3 (Kilted) reads the first, and has the second warned of. Fast DDS 2 reads only the second.
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
LOOPBACK_PROFILE = Path(__file__).with_name("loopback_udp.xml").resolve()
TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"


def _mapped_files() -> str:
    return Path("/proc/self/maps").read_text(errors="replace")


def profile_variable() -> str:
    """Return the variable that names a profile to the Fast DDS that this process has loaded."""
    return PROFILE_VARIABLES["/libfastdds.so" not in _mapped_files()]


def without_shared_memory(
    environment: Mapping[str, str], middleware: str, variable: str = PROFILE_VARIABLES[0]
) -> dict[str, str]:
    """Return the variables to set. They never widen discovery, or replace a user's own configuration."""
    if "fastrtps" not in middleware or environment.get(TRANSPORTS, "") not in ("", "UDPv4"):
        return {}
    local_only = environment.get("ROS_LOCALHOST_ONLY") == "1"
    local = local_only or environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if not local or any(environment.get(name) for name in (*PROFILE_VARIABLES, "ROS_DISCOVERY_SERVER")):
        return {TRANSPORTS: "UDPv4"}
    # Both of ROS's own ways to stay on one machine add shared memory, so a profile does it instead.
    peers = [] if local_only else re.findall(r"[^;\s]+", environment.get("ROS_STATIC_PEERS", ""))
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        **{name: "" for name in ("ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS") if environment.get(name)},
        variable: _profile_with(peers) if peers else str(LOOPBACK_PROFILE),
    }


def _profile_with(peers: Iterable[str]) -> str:
    """Return the path of a profile that also reaches some other machines. It lasts as long as the process."""
    profile = ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", LOOPBACK_PROFILE.read_text()))
    (transport,), (known,) = profile.iter("transport_descriptor"), profile.iter("initialPeersList")
    transport.remove(*transport.iter("interfaceWhiteList"))
    for peer in peers:
        try:
            address = socket.gethostbyname(peer)
        except OSError as error:
            raise SapienceError(f"ROS_STATIC_PEERS: cannot find {peer}: {error}") from None
        known.append(
            ElementTree.fromstring(f"<locator><udpv4><address>{address}</address></udpv4></locator>")
        )
    file = os.memfd_create("sapience-profile")
    os.write(file, ElementTree.tostring(profile))
    return f"/proc/{os.getpid()}/fd/{file}"


def confined(environment: Mapping[str, str]) -> bool:
    """Whether those variables have put every other machine out of reach."""
    return str(LOOPBACK_PROFILE) in map(environment.get, PROFILE_VARIABLES)


def refuse_shared_memory() -> None:
    """Raise if a user's own configuration has put this process's nodes on shared memory all the same."""
    if re.search(r"/dev/shm/fast(dds|rtps)_", _mapped_files()):
        raise SapienceError(
            "Fast DDS is set to use shared memory, where a frozen node can block the other's stop; "
            f"unset {TRANSPORTS}, and with a profile or discovery server of your own, set "
            "ROS_AUTOMATIC_DISCOVERY_RANGE=SYSTEM_DEFAULT, unset ROS_LOCALHOST_ONLY and list no SHM transport"
        )


def node_environment(*, lockstep: bool) -> dict[str, str]:
    """Return the variables for a graph's processes. Lockstep has no robot to stop, and wants speed."""
    return {"OPENBLAS_NUM_THREADS": "1"} | ({TRANSPORTS: "DEFAULT"} if lockstep else {})

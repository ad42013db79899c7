"""Steps a Gazebo world on request: `python server.py SDF SOCKET`, with one line of JSON each way.

It runs on Gazebo's own Python, so it imports nothing of this package. It has a process of its own because
Gazebo takes over the signal handlers, and may abort as it exits.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import socket
import sys
import threading
from typing import Any

# The modules of Ionic, Harmonic and Jetty.
RELEASES = (
    ("sim9", "transport14", "msgs11", "math8"),
    ("sim8", "transport13", "msgs10", "math7"),
    ("sim", "transport", "msgs", "math"),
)


class Server:
    """Applies a request in the next steps of physics, and reads the model called `robot` after them."""

    def __init__(self, sdf: str) -> None:
        installed = (names for names in RELEASES if importlib.util.find_spec(f"gz.{names[0]}"))
        sim, transport, msgs, math = next(installed, RELEASES[0])
        self.math, self.sim = importlib.import_module(f"gz.{math}"), importlib.import_module(f"gz.{sim}")
        self.request: dict[str, Any] = {}
        self.state: dict[str, Any] = {}
        self.scan: tuple[float, list[float]] = (-1.0, [])
        self.scanned = threading.Condition()
        self.node = importlib.import_module(f"gz.{transport}").Node()
        self.node.subscribe(
            importlib.import_module(f"gz.{msgs}.laserscan_pb2").LaserScan, "/scan", self._on_scan
        )
        self.fixture = self.sim.TestFixture(sdf)
        self.fixture.on_pre_update(self._before)
        self.fixture.on_post_update(self._after)
        self.fixture.finalize()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """Run some steps. A scan comes after they have returned, so wait for the one that is due."""
        self.request = request
        self.fixture.server().run(True, request["steps"], False)
        with self.scanned:
            came = self.scanned.wait_for(lambda: self.scan[0] >= request["scan_by_s"], request["patience_s"])
            return {**self.state, "ranges": self.scan[1], "scanned": came}

    def _on_scan(self, scan: Any) -> None:
        with self.scanned:
            self.scan = scan.header.stamp.sec + scan.header.stamp.nsec * 1e-9, list(scan.ranges)
            self.scanned.notify()

    def _model(self, ecm: Any, name: str = "robot") -> Any:
        return self.sim.Model(self.sim.World(self.sim.world_entity(ecm)).model_by_name(ecm, name))

    def _joint(self, ecm: Any, name: str) -> Any:
        return self.sim.Joint(self._model(ecm).joint_by_name(ecm, name))

    def _before(self, _: Any, ecm: Any) -> None:
        for name, (x, y, yaw) in self.request.pop("places", {}).items():
            self._model(ecm, name).set_world_pose_cmd(ecm, self.math.Pose3d(x, y, 0, 0, 0, yaw))
        for name, angle in self.request.pop("angles", {}).items():
            joint = self._joint(ecm, name)
            joint.enable_position_check(ecm, True)
            joint.enable_velocity_check(ecm, True)
            joint.reset_position(ecm, [angle])
            joint.reset_velocity(ecm, [0.0])
        for name, speed in self.request.get("speeds", {}).items():
            self._joint(ecm, name).set_velocity(ecm, [speed])
        for name, effort in self.request.get("efforts", {}).items():
            self._joint(ecm, name).set_force(ecm, [effort])

    def _after(self, _: Any, ecm: Any) -> None:
        self.request["steps"] -= 1
        if not self.request["steps"]:
            pose = self.sim.Link(self._model(ecm).canonical_link(ecm)).world_pose(ecm)
            joints = {name: self._joint(ecm, name) for name in self.request.get("efforts", {})}
            self.state = {
                "pose": [pose.pos().x(), pose.pos().y(), pose.rot().yaw()],
                "joints": {
                    name: [*joint.position(ecm), *joint.velocity(ecm)] for name, joint in joints.items()
                },
            }


def main() -> None:
    """Answer until the other end closes, and leave without Gazebo's destructors."""
    with socket.socket(fileno=int(sys.argv[2])).makefile("rw") as channel:
        try:
            server = Server(sys.argv[1])
            for line in channel:
                print(json.dumps(server.answer(json.loads(line))), file=channel, flush=True)
        except Exception as error:
            print(f"Gazebo: {error}", file=sys.stderr)
        os._exit(0)


if __name__ == "__main__":
    main()

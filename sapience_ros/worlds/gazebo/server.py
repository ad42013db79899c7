"""Steps a Gazebo world on request: `python server.py SDF SOCKET`, with one line of JSON each way.

It runs on Gazebo's own Python, so it imports nothing of this package. It has a process of its own because
Gazebo takes over the signal handlers, and may abort as it exits.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import math
import os
import socket
import sys
import threading
from functools import partial
from typing import Any

# The modules of Ionic, Harmonic and Jetty.
RELEASES = (
    ("sim9", "transport14", "msgs11", "math8"),
    ("sim8", "transport13", "msgs10", "math7"),
    ("sim", "transport", "msgs", "math"),
)


def _scan(scan: Any) -> dict[str, Any]:
    limits = {key: getattr(scan, key) for key in ("angle_min", "angle_max", "range_min", "range_max")}
    return {**limits, "angle_increment": scan.angle_step, "ranges": list(scan.ranges)}


def _odometry(odometry: Any) -> dict[str, list[float]]:
    at, facing, twist = odometry.pose.position, odometry.pose.orientation, odometry.twist
    return {
        "pose": [at.x, at.y, 2 * math.atan2(facing.z, facing.w)],
        "speeds": [twist.linear.x, twist.angular.z, twist.linear.y],
    }


FIELDS = {"scan": _scan, "odom": _odometry}


class Server:
    """Applies a request in the next steps of physics, and reads the model called `robot` after them."""

    def __init__(self, sdf: str) -> None:
        installed = (names for names in RELEASES if importlib.util.find_spec(f"gz.{names[0]}"))
        sim, transport, msgs, maths = next(installed, RELEASES[0])
        self.math, self.sim = importlib.import_module(f"gz.{maths}"), importlib.import_module(f"gz.{sim}")
        self.request: dict[str, Any] = {}
        self.state: dict[str, Any] = {}
        self.heard: dict[str, Any] = {}  # the newest message of each topic
        self.news = threading.Condition()
        self.node = importlib.import_module(f"gz.{transport}").Node()
        scans, odometry, twists = (
            importlib.import_module(f"gz.{msgs}.{name}_pb2") for name in ("laserscan", "odometry", "twist")
        )
        self.node.subscribe(scans.LaserScan, "/scan", partial(self._hear, "scan"))
        self.node.subscribe(odometry.Odometry, "/odom", partial(self._hear, "odom"))
        self.twist, self.drive = twists.Twist(), self.node.advertise("/cmd_vel", twists.Twist)
        self.fixture = self.sim.TestFixture(sdf)
        self.fixture.on_pre_update(self._before)
        self.fixture.on_post_update(self._after)
        self.fixture.finalize()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """Run some steps. Messages come after they have returned, so wait for those that are due."""
        self.request, due_s = request, {"scan": request["scan_by_s"]}
        if "twist" in request:  # a plugin in this process has it by the time that `publish` returns
            self.twist.linear.x, self.twist.angular.z, self.twist.linear.y = request["twist"]
            self.drive.publish(self.twist)
            due_s["odom"] = request["end_s"]
        self.fixture.server().run(True, request["steps"], False)
        with self.news:
            self.news.wait_for(lambda: not self._late(due_s), request["patience_s"])
            heard = {topic: FIELDS[topic](message) for topic, message in self.heard.items()}
            return {**self.state, **heard, "late": self._late(due_s)}

    def _late(self, due_s: dict[str, float]) -> list[str]:
        stamps = {topic: message.header.stamp for topic, message in self.heard.items()}
        heard_s = {topic: stamp.sec + stamp.nsec * 1e-9 for topic, stamp in stamps.items()}
        return [topic for topic in due_s if heard_s.get(topic, -1) < due_s[topic]]

    def _hear(self, topic: str, message: Any) -> None:
        with self.news:
            self.heard[topic] = message
            self.news.notify()

    def _model(self, ecm: Any, name: str = "robot") -> Any:
        return self.sim.Model(self.sim.World(self.sim.world_entity(ecm)).model_by_name(ecm, name))

    def _joint(self, ecm: Any, name: str) -> Any:
        return self.sim.Joint(self._model(ecm).joint_by_name(ecm, name))

    def _before(self, _: Any, ecm: Any) -> None:
        for name, (x, y, yaw, z) in self.request.pop("places", {}).items():
            self._model(ecm, name).set_world_pose_cmd(ecm, self.math.Pose3d(x, y, z, 0, 0, yaw))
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
            pose = self._pose(ecm, self._model(ecm).entity())
            joints = {name: self._joint(ecm, name) for name in self.request.get("efforts", {})}
            self.state = {
                "pose": [pose.pos().x(), pose.pos().y(), pose.rot().yaw()],
                "height": pose.pos().z(),
                "joints": {
                    name: [*joint.position(ecm), *joint.velocity(ecm)] for name, joint in joints.items()
                },
            }
            if self.request.get("find_lidar"):
                links = map(self.sim.Link, self._model(ecm).links(ecm))
                lidar = pose.inverse() * self._pose(ecm, next(s for link in links for s in link.sensors(ecm)))
                self.state["lidar"] = [lidar.x(), lidar.y(), lidar.yaw(), lidar.roll()]

    def _pose(self, ecm: Any, entity: int) -> Any:
        return self.sim.Link(entity).world_pose(ecm)  # only `Link` has it, but it works for any entity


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

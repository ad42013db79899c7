"""A user's own SDF model, made ready to stand in for the robot of one of our worlds."""

from __future__ import annotations

import os
import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sapience_ros.brain.errors import SapienceError

DRIVES = re.compile(r"(gz-sim|ignition-gazebo)-(diff-drive|ackermann-steering|mecanum-drive)-system")
LIDARS = ("gpu_lidar", "gpu_ray")
EVERY_STEP_HZ = 1e6


def read_model(path: Path) -> Element:
    """Return a model's document with only its drive, its lidar and files of this machine left in it."""
    try:
        document = ElementTree.parse(path).getroot()
        if document.tag != "sdf" or [child.tag for child in document] != ["model"]:
            raise ValueError("it is not an SDF file with one model; `gz sdf -p` converts a URDF")
        if document.findall(".//include"):
            raise ValueError("it includes other models; `gz sdf -p` writes them out as one")
        _keep_drive(document[0])
        _keep_lidar(document[0])
        _find_files(document[0], path.parent)
        for element in document.iter():
            if re.match(r"\s*\w+://", element.text or ""):  # Gazebo would download it
                raise ValueError(f"its <{element.tag}> is a URI; only meshes can be looked up")
    except (OSError, ElementTree.ParseError, ValueError, LookupError) as error:
        raise SapienceError(f"simulator.model: {path}: {getattr(error, 'strerror', error)}") from None
    return document


def scan_period_s(document: Element) -> float:
    """Return the time from one of a model's scans to the next, or 0 if it does not say."""
    rate_hz = float(document.findtext(".//sensor/update_rate") or 0)
    return 1 / rate_hz if rate_hz > 0 else 0.0


def put(parent: Element, tag: str, value: object) -> None:
    """Give an element a child with some text, in place of any that it had."""
    _remove(parent, parent.findall(tag))
    ElementTree.SubElement(parent, tag).text = str(value)


def _keep_drive(model: Element) -> None:
    drives = [plugin for plugin in model.findall("plugin") if DRIVES.search(plugin.get("filename", ""))]
    if not drives:
        raise ValueError("it has none of gz-sim's plugins DiffDrive, AckermannSteering and MecanumDrive")
    drive = drives[0]
    _remove(model, [plugin for plugin in model.iter("plugin") if plugin is not drive])
    drive.set("filename", f"gz-sim-{DRIVES.findall(drive.attrib['filename'])[0][1]}-system")
    joints = {joint.get("name") for joint in model.findall("joint")}
    for named in drive:
        if named.tag.endswith("_joint") and (named.text or "").strip() not in joints:
            raise ValueError(f"its drive's {named.tag} is {named.text!r}, and it has no such joint")
    put(drive, "topic", "/cmd_vel")
    put(drive, "odom_topic", "/odom")
    put(drive, "odom_publish_frequency", EVERY_STEP_HZ)


def _keep_lidar(model: Element) -> None:
    lidars = [sensor for sensor in model.findall("link/sensor") if sensor.get("type") in LIDARS]
    flat = [lidar for lidar in lidars if float(lidar.findtext(".//vertical/samples") or 1) == 1]
    if not flat:
        raise ValueError("it has no gpu_lidar sensor with a single row of rays")
    _remove(model, [sensor for sensor in model.iter("sensor") if sensor is not flat[0]])
    put(flat[0], "topic", "/scan")
    if scan_period_s(model) > 1:
        raise ValueError("its lidar's update_rate is under 1 Hz")


def _find_files(model: Element, folder: Path) -> None:
    """Give each mesh its full path. A visual can do without its mesh, and a lidar needs no textures."""
    _remove(model, [*model.findall(".//material/script"), *model.findall(".//material/pbr")])
    for shape in [*model.iter("visual"), *model.iter("collision")]:
        for uri in shape.iter("uri"):
            if file := _file_of(name := (uri.text or "").strip(), folder):
                uri.text = str(file)
            elif shape.tag == "visual":
                _remove(model, [shape])
            else:
                raise ValueError(f"the collision mesh {name} is not beside it, or in GZ_SIM_RESOURCE_PATH")


def _file_of(uri: str, folder: Path) -> Path | None:
    folders = str(folder), str(folder.parent), *os.environ.get("GZ_SIM_RESOURCE_PATH", "").split(os.pathsep)
    paths = (Path(each, re.sub(r"^(model|package|file)://", "", uri)) for each in folders if each)
    return next((path.resolve() for path in paths if path.is_file()), None)


def _remove(root: Element, unwanted: list[Element]) -> None:
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child not in unwanted]

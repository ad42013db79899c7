"""Reading a model, and adding what a URDF lacks: its meshes' places, a floor and motors."""

from __future__ import annotations

import importlib
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

from sapience_ros.body.motors import Joints
from sapience_ros.brain.errors import SapienceError, nearest

SERVO_ERROR = 0.1  # rad or m: a servo that we add gives its whole effort at this error
SERVO_HZ = 8.0  # or, if its effort has no limit, it swings the joint's own inertia at this frequency
SERVO_LAG_S = 0.03  # its damping over its stiffness


def library() -> Any:
    """Return the `mujoco` module, or say how to get it."""
    try:
        return importlib.import_module("mujoco")
    except ImportError:
        raise SapienceError(
            "this needs MuJoCo: run `make mujoco` in the checkout, or `pip install mujoco` in its environment"
        ) from None
    except (AttributeError, OSError, RuntimeError):  # it loads the OpenGL that MUJOCO_GL names
        if not (asked := os.environ.get("MUJOCO_GL")):
            raise
        raise SapienceError(
            f"MuJoCo cannot load MUJOCO_GL={asked}: unset it, or install that OpenGL"
        ) from None


def read_model(path: Path, *, floating: bool = False) -> Any:
    """Return the `MjSpec` of a file, with a frame for every link."""
    mujoco = library()
    if not path.is_file():
        raise SapienceError(f"simulator.model: there is no file {path}")
    if path.suffix == ".xacro":
        raise SapienceError(f"simulator.model: expand it first, with `xacro {path.name} > robot.urdf`")
    if path.suffix not in (".xml", ".urdf"):
        raise SapienceError(f"simulator.model: {path.name} is neither an MJCF (.xml) nor a URDF (.urdf) file")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
    except ValueError as error:
        raise _unreadable(path, error) from None
    spec.compiler.fusestatic = False
    if path.suffix == ".urdf":
        _find_meshes(spec, path)
    if floating:
        _set_free(spec)
    return spec


def compiled(spec: Any, path: Path) -> Any:
    """Return the `MjModel` of a specification."""
    try:
        return spec.compile()
    except ValueError as error:
        raise _unreadable(path, error) from None


def movable_joints(model: Any) -> list[str]:
    """Return the joints that have one number for their position, as a `JointState`'s do."""
    kinds = library().mjtJoint
    joints = (model.joint(index) for index in range(model.njnt))
    return [
        j.name for j in joints if j.name and j.type[0] in (int(kinds.mjJNT_HINGE), int(kinds.mjJNT_SLIDE))
    ]


def start_key(model: Any) -> int | None:
    """Return the keyframe that is named `home`, or else the first, if there is any."""
    names = [model.key(index).name for index in range(model.nkey)]
    return names.index("home") if "home" in names else 0 if names else None


def trunk_of(model: Any, joint: str) -> int:
    """Return the first body that moves, in the tree that a joint is in."""
    root = model.body_rootid[model.joint(joint).bodyid[0]]
    return int(model.jnt_bodyid[model.body_rootid[model.jnt_bodyid] == root][0])


def is_free(model: Any, body: int) -> bool:
    """Whether a body that moves has a free joint."""
    return bool(model.jnt_type[model.body_jntadr[body]] == int(library().mjtJoint.mjJNT_FREE))


def command_of(actuator: Any) -> str:
    """Return what an actuator's control means: a position, a velocity, an effort or nothing that we know."""
    mujoco, gain, bias = library(), actuator.gainprm[0], actuator.biasprm
    if actuator.gaintype != mujoco.mjtGain.mjGAIN_FIXED or actuator.dyntype == mujoco.mjtDyn.mjDYN_INTEGRATOR:
        return ""
    if actuator.biastype == mujoco.mjtBias.mjBIAS_NONE:
        return "effort"
    return "position" if bias[1] == -gain else "velocity" if not bias[1] and bias[2] == -gain else ""


def actuators_of(spec: Any, joint: str) -> list[Any]:
    """Return the actuators that drive a joint directly."""
    return [a for a in spec.actuators if a.trntype == library().mjtTrn.mjTRN_JOINT and a.target == joint]


def fit_motors(spec: Any, path: Path, motors: Joints) -> list[Any]:
    """Return an actuator for each of a robot's motors: the model's own where it suits, or else a new one.

    A speed may be played by a position servo, whose target is then moved at that speed.
    """
    model, fitted = compiled(spec, path), []
    suitable = {motors.command, *["position"] * (motors.command == "velocity")}
    for name in motors.joints:
        if name not in (joints := movable_joints(model)):
            hint = nearest(name, joints) if joints else "it has none"
            raise SapienceError(f"motors.joints: {path.name} has no hinge or slide {name!r}; {hint}")
        own = actuators_of(spec, name)
        chosen = next((each for each in own if command_of(each) in suitable), None)
        effort = effort_limit(spec, name)
        for other in (each for each in own if each is not chosen):  # it would fight ours
            other.gainprm[:], other.biasprm[:] = 0, 0
        fitted.append(chosen or _add_motor(spec, model, name, effort, servo=motors.command != "effort"))
    return fitted


def effort_limit(spec: Any, joint: str) -> float:
    """Return the most effort that a model gives a joint, or 0 if it does not say."""
    limits = [abs(spec.joint(joint).actfrcrange).max()]
    for actuator in actuators_of(spec, joint):
        limits.append(abs(actuator.forcerange * actuator.gear[0]).max())
        if command_of(actuator) == "effort":
            limits.append(abs(actuator.ctrlrange * actuator.gainprm[0] * actuator.gear[0]).max())
    return float(min(filter(None, limits), default=0))


def _add_motor(spec: Any, model: Any, joint: str, effort: float, *, servo: bool) -> Any:
    mujoco = library()
    actuator = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    # The model's defaults for actuators apply to this one too, so everything is set.
    actuator.gear[:], actuator.gainprm[:], actuator.biasprm[:] = 0, 0, 0
    actuator.gear[0] = actuator.gainprm[0] = 1
    actuator.gaintype, actuator.dyntype = mujoco.mjtGain.mjGAIN_FIXED, mujoco.mjtDyn.mjDYN_NONE
    actuator.biastype = mujoco.mjtBias.mjBIAS_AFFINE if servo else mujoco.mjtBias.mjBIAS_NONE
    actuator.ctrllimited, actuator.inheritrange = False, 0
    actuator.forcelimited, actuator.forcerange = bool(effort), [-effort, effort]
    if servo:
        stiffness = effort / SERVO_ERROR or float(model.joint(joint).M0[0]) * (6.28 * SERVO_HZ) ** 2
        actuator.gainprm[0], actuator.biasprm[1:3] = stiffness, [-stiffness, -stiffness * SERVO_LAG_S]
        # Without a rotor's inertia, a light link would chatter under this damping.
        rotor = 2 * stiffness * SERVO_LAG_S * model.opt.timestep
        spec.joint(joint).armature = max(spec.joint(joint).armature, rotor)
    return actuator


def _find_meshes(spec: Any, path: Path) -> None:
    """Look for each `package://` mesh in the folders above the file. Do without those that are nowhere."""
    missing = []
    for mesh in list(spec.meshes):
        parts = Path(mesh.file.removeprefix("package://").removeprefix("file://")).parts
        places = (
            folder.joinpath(spec.meshdir, *parts[skip:])
            for folder in path.resolve().parents
            for skip in (0, 1)
        )
        readable = Path(mesh.file).suffix.lower() in (".stl", ".obj", ".msh")
        if found := next((place for place in places if readable and place.is_file()), None):
            mesh.file, spec.strippath = str(found), False
            continue
        missing.append(mesh.file)
        for geom in [geom for geom in spec.geoms if geom.meshname == mesh.name]:
            spec.delete(geom)
        spec.delete(mesh)
    if missing:
        _say_once(
            f"{path.name}: {len(missing)} meshes, such as {missing[0]}, are missing or are not STL or OBJ, "
            "so those shapes touch nothing"
        )


@cache
def _say_once(warning: str) -> None:
    print(f"warning: {warning}", file=sys.stderr)


def _set_free(spec: Any) -> None:
    mujoco, root = library(), spec.worldbody.first_body()
    if root is None or root.joints:
        raise SapienceError("simulator.floating: the model's first body already moves, or it has none")
    root.add_freejoint()
    if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.worldbody.geoms):
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=1, conaffinity=1)
        spec.worldbody.add_light(pos=[0, 0, 3])


def _unreadable(path: Path, error: ValueError) -> SapienceError:
    return SapienceError(f"simulator.model: MuJoCo cannot read {path}: {' '.join(str(error).split())}")

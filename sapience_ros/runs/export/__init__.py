"""The habit as one ONNX file, for use without this package."""

from __future__ import annotations

import json
from pathlib import Path

from sapience_ros.body.robot_file import robot_of
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.checkpoint.format import replacing
from sapience_ros.brain.errors import SapienceError
from sapience_ros.runs.export.ports import robot_ports, task_ports


def export_onnx(brain: Brain, path: Path) -> float:
    """Write a brain's habit. Return its agreement with its teacher, from 0 to 1."""
    try:
        from sapience_ros.runs.export.graph import HabitGraph
    except ImportError:
        raise SapienceError("this needs ONNX: pip install onnx") from None
    manifest, graph = brain.manifest(), HabitGraph(brain)
    sensors, commands = robot_ports(robot_of(manifest.robot)) if manifest.robot else task_ports(manifest)
    model = graph.model([command["low"] for command in commands], [command["high"] for command in commands])
    about = {"sensors": sensors, "commands": commands, "ticks": manifest.ticks}
    for key, value in (about | ({"rate_hz": manifest.shape.rate_hz} if manifest.robot else {})).items():
        model.metadata_props.add(key=key, value=json.dumps(value))
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(model.SerializeToString())
    return graph.region.agreement.overall

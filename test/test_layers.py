import ast

import pytest
from helpers import ROOT

from sapience_ros.brain.wiring import REGIONS

ROS = ("rclpy", "launch", "rcl_interfaces", "std_srvs")
MAY_IMPORT = {
    "brain": {"brain"},
    "body": {"brain", "body"},
    "runs": {"brain", "body", "runs"},
    "worlds": {"brain", "body", "worlds"},
    "experiments": {"brain", "body", "worlds", "experiments"},
}
BRAIN_TYPES = {"errors", "expressions", "jit", "priority", "settings", "shapes", "signals"}


def imports(folder):
    for path in (ROOT / "sapience_ros" / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_each_layer_imports_only_those_below_it_and_no_ros(folder):
    names = list(imports(folder))
    assert {name[1] for name in names if name[0] == "sapience_ros"} <= MAY_IMPORT[folder]
    assert not [name for name in names if name[0] in ROS or name[0].endswith("_msgs")]


def test_the_body_knows_only_the_brain_s_types():
    assert {name[2] for name in imports("body") if name[:2] == ["sapience_ros", "brain"]} <= BRAIN_TYPES


@pytest.mark.parametrize("folder", [*REGIONS, "learning"])
def test_no_region_imports_another(folder):
    used = {name[2] for name in imports(f"brain/{folder}") if name[:2] == ["sapience_ros", "brain"]}
    assert used
    assert used & {*REGIONS, "wiring", "brain"} <= {folder}

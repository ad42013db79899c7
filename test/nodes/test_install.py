"""Beside an apt ROS, `ros2` runs on a Python that has none of our libraries, and some old ones."""

import ast
import json
import os
import shutil
import subprocess
import sys
import venv
from runpy import run_path

import pytest
from helpers import ROOT

ROS = {"ament_index_python", "launch", "launch_ros"}
WHO_AM_I = """
import os, sys
from sapience_environment import enter
enter()
print(sys.prefix, os.getpid(), *sys.argv[1:], sep="\\n")
"""


def environment(path, *libraries):
    venv.create(path, symlinks=True)
    for library in libraries:
        next(path.glob("lib/*/site-packages")).joinpath(f"{library}.py").touch()
    return path / "bin/python3"


@pytest.fixture
def system(tmp_path):
    return environment(tmp_path / "usr", "numba")


def install(prefix, checkout, python):
    scripts = shutil.copytree(ROOT / "scripts", prefix / "lib/sapience_ros")
    (scripts / "built_from.json").write_text(json.dumps({"checkout": str(checkout), "python": str(python)}))
    (scripts / "node").write_text(WHO_AM_I)
    return scripts


def start(*command, **variables):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, env=variables, **pipes)


@pytest.mark.parametrize("path", sorted(ROOT.glob("launch/*.py")), ids=lambda path: path.name)
def test_the_launch_files_import_only_the_standard_library_and_ros(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {module.partition(".")[0] for module in modules} <= sys.stdlib_module_names | ROS


@pytest.mark.parametrize("home", ["the checkout/.venv", "install", "builder"])
def test_a_node_moves_into_the_environment_and_keeps_its_process(home, system, tmp_path):
    python = environment(tmp_path / home, "numba", "rosbags")
    scripts = install(
        tmp_path / "install", tmp_path / "the checkout", python if home == "builder" else system
    )
    node = start(system, scripts / "node", "robot:=a b")
    assert node.communicate()[0].splitlines() == [str(tmp_path / home), str(node.pid), "robot:=a b"]


def test_without_an_environment_a_node_says_how_to_make_one(system, tmp_path):
    node = start(system, install(tmp_path / "install", tmp_path / "checkout", system) / "reflex")
    (line,) = node.communicate()[1].splitlines()
    assert line.endswith(f"run `make setup` in {tmp_path / 'checkout'}")
    assert node.returncode == 2


def test_the_planner_answers_from_the_system_s_python_and_ends_with_the_launch(system, tmp_path):
    scripts = install(tmp_path / "install", tmp_path, sys.executable)
    declared = run_path(ROOT / "launch/arguments.py")["ARGUMENTS"]["demo"]
    arguments = {name: default for name, (default, _) in declared.items()} | {"out": str(tmp_path / "run")}
    request = json.dumps({"arguments": arguments, "simulated": True})
    planner = start(system, scripts / "sapience_plan.py", request, **os.environ)
    plan = json.loads(planner.stdout.readline())
    assert {"senses", "reflex", "simulator"} <= set(plan["nodes"])
    assert plan["environment"]["ROS_DOMAIN_ID"] in plan["notes"][0]
    assert planner.poll() is None
    planner.communicate()
    assert planner.returncode == 0


def test_an_old_coverage_neither_breaks_numba_nor_is_lost(tmp_path):
    (tmp_path / "coverage.py").write_text("__version__ = '6.2'")  # numba wants coverage.types.Tracer
    script = "import sapience_ros, coverage; print(coverage.__version__)"
    process = start(sys.executable, "-c", script, **os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}"})
    assert process.communicate() == ("6.2\n", "")

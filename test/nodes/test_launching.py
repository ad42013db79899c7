import importlib.util
from runpy import run_path

import pytest
from helpers import ROOT, robot

from sapience_ros import Brain, SapienceError
from sapience_ros.nodes.claim import locked
from sapience_ros.nodes.launch_plan import plan
from sapience_ros.nodes.options import NODES, Options
from sapience_ros.runs.folder import RunFolder

ARGUMENTS = run_path(ROOT / "launch/arguments.py")["ARGUMENTS"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arguments(kind, **given):
    return {name: default for name, (default, _) in ARGUMENTS[kind].items()} | given


def test_a_real_robot_starts_disarmed_in_a_folder_of_its_own():
    graph = plan(
        arguments("brain", robot="turtlebot3", namespace="/robot1", without="working_memory"),
        simulated=False,
    )
    assert set(NODES) - set(graph.nodes) == {"simulator", "working_memory"}
    assert graph.parameters["armed"] is False
    assert graph.parameters["out"].endswith("runs/robot1-turtlebot3")
    assert "ROS_DOMAIN_ID" not in graph.environment


def test_the_launch_files_have_the_nodes_own_defaults():
    parameters = plan(arguments("brain", robot="arena"), simulated=False).parameters
    defaults = Options().model_dump(exclude={"robot", "out", "launch_id"})
    assert {name: parameters[name] for name in defaults} == defaults


def test_a_respawned_node_is_disarmed_even_if_the_launch_was_not():
    graph = plan(arguments("brain", robot="arena", armed="true"), simulated=False)
    assert graph.parameters["armed"] is True
    assert (graph.parameters | graph.respawn_changes)["armed"] is False


def test_a_second_run_on_the_robot_is_refused_before_any_node_starts_and_a_demo_is_not():
    with locked(["/cmd_vel"], "reflex"):
        with pytest.raises(SapienceError, match="another run"):
            plan(arguments("brain", robot="arena"), simulated=False)
        assert plan(arguments("demo"), simulated=True).nodes


def test_a_frozen_launch_needs_a_brain_starts_two_nodes_and_reports_on_itself(tmp_path):
    given = arguments("brain", robot="rrbot", frozen="true", out="run")
    with pytest.raises(SapienceError, match="no checkpoint"):
        plan(given, simulated=False)
    assert not (tmp_path / "run").exists()
    with (folder := RunFolder("run")).claimed():
        folder.save(Brain(robot("rrbot").shape()).checkpoint())
    graph = plan(given, simulated=False)
    assert graph.nodes == ["senses", "reflex"]
    assert graph.parameters["armed"] is False
    assert graph.report == ["report", "--frozen", str(tmp_path / "run")]
    with pytest.raises(SapienceError, match="no checkpoint 'good'"):
        plan(given | {"checkpoint": "good"}, simulated=False)
    with pytest.raises(SapienceError, match="remote: a frozen brain"):
        plan(given | {"remote": "serial_decision"}, simulated=False)


def test_the_demo_is_armed_and_confined():
    graph = plan(arguments("demo"), simulated=True)
    assert sorted(graph.nodes) == sorted(NODES)
    assert graph.parameters["armed"] is True
    assert graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert (
        graph.environment["ROS_DOMAIN_ID"]
        != plan(arguments("demo"), simulated=True).environment["ROS_DOMAIN_ID"]
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("armed", "maybe"),
        ("without", "cortex"),
        ("frozen", "cold"),
        ("checkpoint", "best"),
        ("use_sim_time", "2x"),
        ("namespace", "my robot"),
        ("machine", "laptop"),
        ("remote", "reflex"),
        ("replace", "serial_decision"),
        ("replace", "serial_decision=nowhere:Class"),
        ("replace", "serial_decision=pathlib:Path"),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(SapienceError, match=name):
        plan(arguments("brain", robot="arena", **{name: value}), simulated=False)


def test_the_robot_and_the_workstation_share_the_nodes_out():
    on_robot, workstation = (
        plan(
            arguments("brain", robot="arena", remote="serial_decision", machine=machine),
            simulated=False,
        )
        for machine in ("robot", "workstation")
    )
    assert workstation.nodes == ["serial_decision"]
    assert set(NODES) - set(on_robot.nodes) == {"simulator", "serial_decision"}


def test_without_gazebo_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("SAPIENCE_GAZEBO", "nowhere")
    with pytest.raises(SapienceError, match="make gazebo"):
        plan(arguments("gazebo"), simulated=True)


def test_every_node_has_an_executable():
    assert {path.name for path in (ROOT / "scripts").iterdir() if path.is_file() and not path.suffix} == set(
        NODES
    )


@pytest.mark.skipif(
    not importlib.util.find_spec("launch_ros"), reason="launch_ros comes only with a ROS 2 install"
)
@pytest.mark.parametrize("name", ARGUMENTS)
def test_the_launch_files_declare_their_arguments(name):
    from launch.launch_description_sources import get_launch_description_from_python_launch_file

    description = get_launch_description_from_python_launch_file(str(ROOT / f"launch/{name}.launch.py"))
    assert {argument.name for argument in description.get_launch_arguments()} == ARGUMENTS[name].keys()

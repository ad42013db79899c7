import pytest

from sapience_ros import SapienceError
from sapience_ros.body.names import robot_topic
from sapience_ros.body.robot_file import find_robot, load_robot, shipped_robots

ARENA = find_robot("arena").read_text()


def load(tmp_path, data):
    (path := tmp_path / "my robot.yaml").write_bytes(data.encode() if isinstance(data, str) else data)
    return load_robot(path)


def test_the_shipped_robots_load():
    assert {"arena", "turtlebot3", "create3", "rrbot", "pendulum"} <= shipped_robots().keys()
    assert all(load_robot(name).shape().inputs for name in shipped_robots())


@pytest.mark.parametrize(
    "saved",
    [
        ARENA.replace("\n", "\r\n"),
        ARENA.encode("utf-8-sig"),
        ARENA.encode("utf-16"),
        ARENA.replace("0.05", "5e-2"),
        ARENA.replace("10.0", "10"),
        ARENA.replace("rate_hz: 10", "rate_hz: '10.0'"),
        f"---\n{ARENA}\nbrain:\n\n...\n",
    ],
    ids=["CRLF", "BOM", "UTF-16", "exponent", "integer", "quoted", "empty section"],
)
def test_a_file_as_people_save_it_gives_the_same_robot(tmp_path, saved):
    assert load(tmp_path, saved) == load_robot("arena")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rate_hz:", "rate_hertz:", "rate_hertz: unknown key; the nearest valid one is 'rate_hz'"),
        (
            "sectors:",
            "sector:",
            "sensors.scan.sector: unknown key; the nearest valid one is 'sectors'",
        ),
        ("max: 0.22", "mx: 0.22", "motors.linear.mx: unknown key; the nearest valid one is 'max'"),
        (
            "time_limit_s: 50",
            "time_limit_s: 50\nbrain: {serial_decision: {horizn_s: 1}}",
            "brain.serial_decision.horizn_s: .* 'horizon_s'",
        ),
        ("type: laser_scan", "type: lidar", "sensors.scan.type: 'lidar' is none of 'laser_scan'"),
        ("type: twist", "", "motors.type: this key is required"),
        ("topic: cmd_vel", "topic: cmd vel", "motors.topic: 'cmd vel' is not a name"),
        ("max: 0.22", "max: .nan", "motors.linear.max: "),
        ("max: 0.22", "max: yes", "motors.linear.max: .*number"),
        ("max: 0.22", "max: true", "motors.linear.max: .*number"),
        ("max: 0.22", "max: -1", "motors.linear: min .* is above max"),
        ("max: 0.22", "max: 0,22", "motors.linear.22: .*decimal point"),
        (
            "of: goal.distance, progress",
            "of: goal.distanse, progress",
            "reward.terms.progress.of: .* 'distance'",
        ),
        ("of: bumper", "of: __import__('os')", "reward.terms.contact.of: no sensor"),
        ("sensor: scan", "sensor: goal", "safety.stop_zone.sensor: no sensor named 'goal'"),
        ("rate_hz: 10", "rate_hz: 10\nrate_hz: 20", 'line 4: found duplicate key "rate_hz"'),
        ("  scan:", "\tscan:", r"line 6: found character '\\t'"),
        ("sectors: 16", "sectors: 1000000000", "sensors.scan.sectors: .* 4096"),
        ("rate_hz: 10", "rate_hz: 10\n#" + "x" * 100_000, "at most 100,000 bytes"),
        (
            "rate_hz: 10",
            "rate_hz: !!python/object/apply:os.getcwd []",
            "line 3: could not determine a constructor",
        ),
        (ARENA, "", "expected the keys"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_gets_one_line_that_names_the_key(tmp_path, old, new, message):
    with pytest.raises(SapienceError, match=f"my robot.yaml: .*{message}") as error:
        load(tmp_path, ARENA.replace(old, new))
    assert "\n" not in str(error.value)


def test_a_file_that_is_not_utf_8_is_named(tmp_path):
    with pytest.raises(SapienceError, match="UTF-8"):
        load(tmp_path, ("# 90°\n" + ARENA).encode("cp1252"))


@pytest.mark.parametrize(
    ("namespace", "topic", "name"),
    [
        ("/sapience", "scan", "/scan"),
        ("/robot1", "scan", "/robot1/scan"),
        ("robot1/sapience/", "scan", "/robot1/scan"),
        ("/robot1", "/scan", "/scan"),
        ("/", "scan", "/scan"),
    ],
)
def test_robot_topics_follow_the_namespace(namespace, topic, name):
    assert robot_topic(namespace, topic) == name

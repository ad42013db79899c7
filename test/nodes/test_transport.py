from pathlib import Path

import pytest

from sapience_ros import SapienceError
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.transport import PROFILE_VARIABLES, confined, without_shared_memory

FAST = "rmw_fastrtps_cpp"
LOCAL = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
UDP = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


def test_a_user_s_own_configuration_stays():
    assert without_shared_memory({}, FAST) == UDP
    assert without_shared_memory(LOCAL, "rmw_cyclonedds_cpp") == {}
    assert without_shared_memory({"FASTDDS_BUILTIN_TRANSPORTS": "UDPv6"}, FAST) == {}
    for own in ({"FASTRTPS_DEFAULT_PROFILES_FILE": "my.xml"}, {"ROS_DISCOVERY_SERVER": "127.0.0.1"}):
        assert without_shared_memory(LOCAL | own, FAST) == UDP
        assert not confined(LOCAL | own | UDP)


@pytest.mark.parametrize("variable", PROFILE_VARIABLES)
@pytest.mark.parametrize("before", [LOCAL, LOCAL | UDP, {"ROS_LOCALHOST_ONLY": "1"}])
def test_one_profile_takes_the_place_of_the_settings_that_add_shared_memory(before, variable):
    after = before | without_shared_memory(before, FAST, variable)
    assert confined(after)
    assert after.keys() & set(PROFILE_VARIABLES) == {variable}
    assert after["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "SYSTEM_DEFAULT"
    assert not after.get("ROS_LOCALHOST_ONLY")


def test_static_peers_stay_in_reach():
    after = without_shared_memory(LOCAL | {"ROS_STATIC_PEERS": "127.0.0.2;127.0.0.3"}, FAST)
    profile = Path(after[PROFILE_VARIABLES[0]]).read_text()
    assert all(f"<address>127.0.0.{last}</address>" in profile for last in (1, 2, 3))
    assert "interfaceWhiteList" not in profile
    assert not confined(after)


def test_a_simulation_is_confined_or_refused(monkeypatch):
    for name in ("CYCLONEDDS_URI", *PROFILE_VARIABLES):
        monkeypatch.setenv(name, "peers.xml")
        assert private_environment(60)[name] == ""
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    with pytest.raises(SapienceError, match="rmw_zenoh_cpp cannot be confined"):
        private_environment(60)

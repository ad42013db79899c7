from sapience_ros.nodes.transport import without_shared_memory

LOCAL = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


def test_only_an_unconfigured_fast_dds_is_changed():
    assert without_shared_memory({}, "rmw_fastrtps_cpp") == {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    assert without_shared_memory(LOCAL, "rmw_cyclonedds_cpp") == {}
    assert (
        without_shared_memory(LOCAL | {"FASTRTPS_DEFAULT_PROFILES_FILE": "my.xml"}, "rmw_fastrtps_cpp") == {}
    )
    assert without_shared_memory(LOCAL | {"ROS_STATIC_PEERS": "robot"}, "rmw_fastrtps_cpp") == {}

"""Bags as recorders really leave them."""

import contextlib
import io
import shutil
import sqlite3
from types import SimpleNamespace as Record

import numpy as np
import PIL.Image
import pytest
from helpers import header
from mcap.writer import IndexType
from mcap.writer import Writer as McapWriter
from recorder import EPOCH_S, TYPES, build, message, play_bag, write_bag
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from sapience_ros import SapienceError
from sapience_ros.body.robot_file import robot_of

TWIST = {
    "type": "twist",
    "topic": "cmd_vel",
    "linear": {"min": 0, "max": 1},
    "angular": {"min": -1, "max": 1},
}
SONAR = robot_of({"sensors": {"sonar": {"type": "range", "topic": "sonar"}}, "motors": TWIST})
SQLITE = StoragePlugin.SQLITE3


def drive(ticks=range(21)):
    return [
        each
        for tick in ticks
        for each in (
            message(tick / 10, "sonar", "sensor_msgs/Range", range=2.0, min_range=0.1, max_range=4.0),
            message(tick / 10, "cmd_vel", "geometry_msgs/Twist", linear=Record(x=0.75)),
        )
    ]


def sensing(**sensor):
    return robot_of({"sensors": {"it": {"topic": "it", **sensor}}, "motors": TWIST})


def sql(bag, script):
    with contextlib.closing(sqlite3.connect(next(bag.glob("*.db3")))) as database:
        database.executescript(script)


def assert_whole(path):
    ticks, figures = play_bag(path, SONAR)
    assert (figures["ticks"], figures["imitated"], figures["notes"]) == (20, 19, [])
    assert (ticks[-1][0].sensors.tolist(), ticks[-1][1].levels.tolist()) == ([0.5], [0.5, 0])


def small_chunks(path, messages, **options):
    with path.open("wb") as file:
        (writer := McapWriter(file, chunk_size=200, **options)).start("ros2")
        other = writer.register_schema("lab/msg/Secret", "unknown", b"")
        writer.add_message(writer.register_channel("/secret", "cdr", other), EPOCH_S * 10**9, b"?", 0)
        channels = {}
        for time_s, topic, kind, fields in messages:
            if topic not in channels:
                schema = writer.register_schema(kind, "ros2msg", TYPES.generate_msgdef(kind, 2)[0].encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(TYPES.serialize_cdr(build(kind, fields, TYPES), kind))
            writer.add_message(channels[topic], EPOCH_S * 10**9 + round(time_s * 1e9), data, 0)
        writer.finish()
    return path


@pytest.mark.parametrize("release", [Stores.ROS2_HUMBLE, Stores.ROS2_JAZZY])
def test_a_range_with_no_definition_is_read_with_or_without_its_variance(tmp_path, release):
    bag = write_bag(tmp_path / "bag", drive(), SQLITE, get_typestore(release))
    sql(bag, "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    assert_whole(bag)


@pytest.mark.parametrize(
    "change", ["encoded_message_definition = '?? ='", "encoding = 'unknown', encoded_message_definition = ''"]
)
def test_only_the_definitions_of_custom_types_in_use_matter(tmp_path, change):
    (types := get_typestore(Stores.LATEST)).register(get_types_from_msg("float32 grip", "lab/msg/Hand"))
    grips = [message(tick / 10, "it", "lab/Hand", grip=3.0) for tick in range(21)]
    bag = write_bag(tmp_path / "bag", drive() + grips, SQLITE, types)
    hand = sensing(type="fields", message="lab/msg/Hand", paths=["grip"])
    assert play_bag(bag, hand)[0][-1][0].sensors == [3]
    sql(
        bag,
        f"UPDATE message_definitions SET {change} WHERE topic_type = 'lab/msg/Hand'",
    )
    assert_whole(bag)
    with pytest.raises(SapienceError, match="definition of lab/msg/Hand, the type of /it, is missing"):
        play_bag(bag, hand)


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("metadata", [None, "", "rosbag2_bagfile_information: {version: [", "\udcff"])
def test_the_metadata_is_not_needed(tmp_path, storage, metadata):
    bag = write_bag(tmp_path / "bag", drive(), storage).rename(tmp_path / "run #1? 50%")
    (bag / "metadata.yaml").unlink()
    if metadata is not None:
        (bag / "metadata.yaml").write_text(metadata, errors="surrogateescape")
    assert_whole(bag)


def test_qos_that_differs_from_the_metadata_s_loses_no_message(tmp_path):
    bag = write_bag(tmp_path / "bag", drive(), SQLITE)
    never = "{sec: 0, nsec: 0}"
    qos = (
        f"- {{history: 1, depth: 5, reliability: 2, durability: 2, deadline: {never}, lifespan: {never}, "
        f"liveliness: 1, liveliness_lease_duration: {never}, avoid_ros_namespace_conventions: false}}"
    )
    sql(bag, f"UPDATE topics SET offered_qos_profiles = '{qos}'")
    assert_whole(bag)


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("mode", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_compressed_bag(tmp_path, storage, mode):
    assert_whole(write_bag(tmp_path / "bag", drive(), storage, compression=(mode, CompressionFormat.ZSTD)))


def test_a_split_bag_is_read_in_the_order_of_time(tmp_path):
    small_chunks(tmp_path / "bag_9.mcap", drive(range(10)))
    small_chunks(tmp_path / "bag_10.mcap", drive(range(20, 9, -1)), index_types=IndexType.NONE)
    assert_whole(tmp_path)


def test_an_mcap_that_was_cut_short_is_read_as_far_as_it_goes(tmp_path):
    whole = (path := small_chunks(tmp_path / "bag.mcap", drive(range(101)))).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    figures = play_bag(path, SONAR)[1]
    assert 30 < figures["imitated"] == figures["ticks"] - 1 < 90
    assert "mcap recover" in figures["notes"][0]
    path.write_bytes(whole[:100])
    with pytest.raises(SapienceError, match=r"cannot read the bag .*mcap recover"):
        play_bag(path, SONAR)


def test_what_a_killed_recorder_left_in_the_write_ahead_log_is_read(tmp_path):
    bag = write_bag(tmp_path / "bag", drive(), SQLITE)
    sql(bag, "CREATE TABLE late AS SELECT * FROM messages WHERE id > 9; DELETE FROM messages WHERE id > 9")
    with contextlib.closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript("PRAGMA journal_mode = WAL; INSERT INTO messages SELECT * FROM late")
        shutil.copytree(bag, tmp_path / "killed")
    assert_whole(tmp_path / "killed")


def test_a_damaged_message_is_counted_and_passed_over(tmp_path):
    bag = write_bag(tmp_path / "bag", drive(), SQLITE)
    sql(bag, "UPDATE messages SET data = x'00010000ff' WHERE id IN (7, 21)")
    figures = play_bag(bag, SONAR)[1]
    assert (figures["imitated"], figures["notes"]) == (19, ["2 messages on /sonar could not be decoded"])


def test_a_camera_may_have_been_recorded_raw_or_compressed(tmp_path):
    PIL.Image.new("L", (8, 8), 90).save(png := io.BytesIO(), "png")
    yuyv = {"encoding": "yuv422_yuy2", "width": 8, "height": 8, "step": 16, "data": [90, 128] * 64}
    for kind, fields in (
        ("Image", yuyv),
        ("CompressedImage", {"format": "png", "data": list(png.getvalue())}),
    ):
        frames = [message(tick / 10, "it", f"sensor_msgs/{kind}", **fields) for tick in range(21)]
        ticks, figures = play_bag(write_bag(tmp_path / kind, drive() + frames), sensing(type="image"))
        assert (figures["imitated"], set(ticks[-1][0].sensors)) == (19, {90})


def test_the_lidar_s_mount_comes_from_the_bag_however_late_it_was_recorded(tmp_path):
    scan = {"ranges": [1.0, 2.0, 2.0, 2.0], "angle_min": 0.1, "angle_increment": np.pi / 2, "range_max": 9.0}
    scans = [
        message(t / 10, "it", "sensor_msgs/LaserScan", header=header(0, "laser"), **scan) for t in range(9)
    ]
    turned = Record(
        header=header(0, "base_link"), child_frame_id="laser", transform=Record(rotation=Record(z=1.0))
    )
    bag = write_bag(
        tmp_path / "bag", [*scans, message(0.8, "tf_static", "tf2_msgs/TFMessage", transforms=[turned])]
    )
    ticks, _ = play_bag(bag, sensing(type="laser_scan", sectors=4))
    assert ticks[0][0].sensors.tolist() == [0.5, 0.5, 1, 0.5]

"""What rosbag2 writes and expects, by way of rosbags' own writer and reader."""

import tracemalloc

import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ros_helpers import SMALL, WISECAM, collect, wait_until
from wisecam_bags.recording import Recording
from wisecam_bringup.cli import main
from wisecam_ros import topics
from wisecam_ros.share import share_folder

STORE = get_typestore(Stores.ROS2_JAZZY)


def write_bag(path, storage="SQLITE3", mode="NONE", encoding="mono8"):
    writer, kinds = Writer(path, version=8, storage_plugin=StoragePlugin[storage]), STORE.types
    writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        images = writer.add_connection("/image_raw", "sensor_msgs/msg/Image", typestore=STORE)
        for second in range(1, 6):
            header = kinds["std_msgs/msg/Header"](kinds["builtin_interfaces/msg/Time"](second, 0), "camera")
            image = kinds[images.msgtype](header, 120, 160, encoding, 0, 160, np.zeros(120 * 160, np.uint8))
            writer.write(images, second * 10**9, STORE.serialize_cdr(image, images.msgtype))
    return ["replay", str(path), "--set=detector.model=none"]


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
def test_compressed_bags_replay(tmp_path, capsys, storage, mode):
    assert main(write_bag(tmp_path / "bag", storage, mode)) == 0
    assert "5 decisions" in capsys.readouterr().out


def test_a_bag_without_one_readable_frame_fails_and_says_why(tmp_path, capsys):
    assert main(write_bag(tmp_path / "bag", encoding="32FC1")) != 0
    assert "32FC1" in capsys.readouterr().err


def test_our_bags_tell_each_topics_qos_and_replay_under_a_prefix(start, listener, tmp_path):
    run = start(WISECAM, "run", "sim", *SMALL, f"--record={tmp_path}/bag", "--set=driver.prefix=a_")
    points = collect(listener, topics.CRITICAL_POINTS)
    wait_until(listener, lambda: len(points) > 30)
    run.terminate()
    assert run.wait(90) == 0
    with Reader(tmp_path / "bag") as reader:
        offered = {one.topic: one.ext.offered_qos_profiles[0] for one in reader.connections}
    kept = {topic for topic, qos in offered.items() if qos.durability.name == "TRANSIENT_LOCAL"}
    assert kept == {"/head_state", "/actor", "/paths", "/zones", "/wisecam_settings"}
    assert {qos.reliability.name for qos in offered.values()} == {"RELIABLE"}
    assert Recording(tmp_path / "bag", share_folder()).poses.at(0.0) is not None
    assert main(["replay", str(tmp_path / "bag")]) == 0


def test_a_long_bag_takes_no_more_memory_than_a_short_one_and_its_poses_are_right(tmp_path):
    def held(count):
        writer, kinds = Writer(path := tmp_path / f"{count}", version=8), STORE.types
        with writer:
            images = writer.add_connection("/image_raw", "sensor_msgs/msg/CompressedImage", typestore=STORE)
            writer.write(images, 0, b"")
            joints = writer.add_connection("/joint_states", "sensor_msgs/msg/JointState", typestore=STORE)
            for second in range(count):
                header = kinds["std_msgs/msg/Header"](kinds["builtin_interfaces/msg/Time"](second, 0), "")
                pose = kinds[joints.msgtype](header, ["pan", "tilt"], np.array([second / 1e4, 0.1]), *np.zeros((2, 0)))
                writer.write(joints, (count - second) * 10**9, STORE.serialize_cdr(pose, joints.msgtype))
        tracemalloc.start()
        poses, most = Recording(path, share_folder()).poses, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        found = [poses.at(stamp)[0] for stamp in (-5, 3, 7.5, 1e6)]
        assert found == pytest.approx([0, 3e-4, 7.5e-4, (count - 1) / 1e4])
        return most

    assert held(10) + 500_000 > held(5000)

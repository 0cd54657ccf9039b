"""A flight whose true motion is known, and ways to write it as bags of each kind with the rosbags library's writers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2

from gatepilot_core.camera import Calibration
from gatepilot_core.clock import SECOND
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import DroneState
from gatepilot_recorder import flight_bag
from gatepilot_recorder.bags.messages import typestore

START = 1_700_000_000 * SECOND
LENS = Calibration.from_fov(64, 48, 80)
FRAMES, ODOM = "/drone/front/image_raw", "/drone/odom"


@dataclass
class Entry:
    topic: str
    time_ns: int
    message: Any  # or its bytes, with `type_name`
    type_name: str = ""

    def __post_init__(self):
        self.type_name = self.type_name or self.message.__msgtype__


def stamp(seconds):
    return START + round(seconds * SECOND)


def circling(seconds):
    """Anticlockwise at 2 m/s and 0.5 rad/s, tilted, and climbing at 0.1 m/s from 1 m."""
    yaw = 2.6 + seconds / 2
    position = np.array([4 * math.sin(yaw), -4 * math.cos(yaw), 1 + seconds / 10])
    velocity = np.array([2 * math.cos(yaw), 2 * math.sin(yaw), 0.1])
    return DroneState(stamp(seconds), position, Attitude(-0.1, 0.15, yaw), velocity, 0.5)


def picture(number):
    """Smooth, different in each frame, and different in each channel."""
    y, x = np.indices((LENS.height, LENS.width))
    return np.dstack([3 * x + number % 60, 4 * y, np.full_like(x, 250 - number % 200)]).astype(np.uint8)


def flight(seconds=3.0, fps=10, odometry_hz=5, motion=circling, draw=picture, lens=LENS):
    entries = [Entry("/drone/front/camera_info", START, flight_bag.camera_info(lens))]
    for n in range(round(seconds * odometry_hz) + 1):
        entries.append(Entry(ODOM, stamp(n / odometry_hz), flight_bag.odometry(motion(n / odometry_hz))))
    for n in range(round(seconds * fps)):
        entries.append(Entry(FRAMES, stamp(n / fps), flight_bag.frame(stamp(n / fps), draw(n))))
    return sorted(entries, key=lambda entry: entry.time_ns)


def on(topic, entries):
    return [entry for entry in entries if entry.topic == topic]


def restamp(entry, stamp_ns):
    entry.message.header = flight_bag.header(stamp_ns, entry.message.header.frame_id)


def write_bag(path, entries, kind="mcap", compression=None):
    """`kind` is mcap, sqlite3 or ros1. `compression` is file, message or storage; for ros1, bz2 or lz4."""
    store = typestore()
    if kind == "ros1":
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 40_000
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for entry in entries:
            if entry.topic not in connections:
                known = typestore("ros1" if kind == "ros1" else "cdr")
                connections[entry.topic] = writer.add_connection(entry.topic, entry.type_name, typestore=known)
            data = entry.message if isinstance(entry.message, bytes) else flight_bag.serialize(entry.message)
            if kind == "ros1":
                data = store.cdr_to_ros1(data, entry.type_name)
            writer.write(connections[entry.topic], entry.time_ns, data)
    return path

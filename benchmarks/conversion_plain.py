"""The script that an engineer would write with rosbags and OpenCV: `conversion_plain.py [--unchecked] BAG OUT`."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from rosbags.highlevel import AnyReader

*flags, bag, out = sys.argv[1:]
stamps, images, odometry_stamps, odometry = [], [], [], []
with AnyReader([Path(bag)]) as reader:
    for connection, _, data in reader.messages():
        message = reader.deserialize(data, connection.msgtype)
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        if connection.msgtype == "sensor_msgs/msg/Image":
            bgr = cv2.cvtColor(message.data.reshape(message.height, message.width, 3), cv2.COLOR_RGB2BGR)
            images.append(cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 95))[1].tobytes())
            stamps.append(stamp)
        elif connection.msgtype == "sensor_msgs/msg/CompressedImage":
            if "--unchecked" in flags or cv2.imdecode(message.data, cv2.IMREAD_COLOR) is not None:
                images.append(message.data.tobytes())
                stamps.append(stamp)
        elif connection.msgtype == "nav_msgs/msg/Odometry":
            q, v, w = message.pose.pose.orientation, message.twist.twist.linear, message.twist.twist.angular
            turn = cv2.Rodrigues(2 * np.arccos(q.w) * np.array([q.x, q.y, q.z]) / np.linalg.norm([q.x, q.y, q.z]))[0]
            angles = np.arctan2(turn[2, 1], turn[2, 2]), -np.arcsin(turn[2, 0]), np.arctan2(turn[1, 0], turn[0, 0])
            odometry.append([*turn @ (v.x, v.y, v.z), turn[2] @ (w.x, w.y, w.z), message.pose.pose.position.z, *angles])
            odometry_stamps.append(stamp)

rows = np.array(odometry)
rows[:, 7] = np.unwrap(rows[:, 7])
at, known = np.array(stamps) - stamps[0], np.array(odometry_stamps) - stamps[0]
east, north, vz, yaw_rate, altitude, roll, pitch, yaw = (np.interp(at, known, column) for column in rows.T)
labels = {
    "vx": east * np.cos(yaw) + north * np.sin(yaw),
    "vy": north * np.cos(yaw) - east * np.sin(yaw),
    **{"vz": vz, "yaw_rate": yaw_rate, "altitude": altitude, "roll": roll, "pitch": pitch},
    "yaw": (yaw + np.pi) % (2 * np.pi) - np.pi,
}
image = pa.StructArray.from_arrays([pa.array(images), pa.nulls(len(images), pa.string())], ["bytes", "path"])
table = pa.table({"stamp_ns": stamps, "image": image, **{name: np.float32(each) for name, each in labels.items()}})
Path(out).mkdir()
pq.write_table(table, Path(out) / "flight.parquet", compression="none", use_dictionary=False, write_statistics=False)

"""One pass over a bag, which keeps a few numbers of each message that a flight is made of, and no pixels."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from tqdm import tqdm

from gatepilot_core.camera import Calibration
from gatepilot_core.clock import stamp_of
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import Command
from gatepilot_recorder import topics
from gatepilot_recorder.bags import messages
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.bags.records import Damage, Place, Record, Source, Topic


class Track:
    """A topic's messages, in the order stored. This plain kind keeps only when each was recorded."""

    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self.times = array("q")
        self.stamps = array("q")  # of the headers

    def __len__(self) -> int:
        return len(self.times)

    def add(self, record: Record) -> None:
        self.keep(record)
        self.times.append(record.time_ns)

    def keep(self, record: Record) -> None:
        pass


class FrameTrack(Track):
    def __init__(self, topic: Topic) -> None:
        super().__init__(topic)
        self._sources: list[Source] = []
        self._spans = array("q")

    def keep(self, record: Record) -> None:
        self.stamps.append(messages.header_stamp(record))
        self._sources.append(record.place.source)
        self._spans.extend(record.place[1:])

    def place(self, index: int) -> Place:
        return Place(self._sources[index], self._spans[2 * index], self._spans[2 * index + 1])

    def message(self, index: int) -> Any:
        return messages.read_frame(self.topic, self.place(index))


class DiagnosticsTrack(Track):
    """Read only when asked for."""

    def __init__(self, topic: Topic) -> None:
        super().__init__(topic)
        self._places: list[Place] = []

    def keep(self, record: Record) -> None:
        self._places.append(record.place)

    def values(self, node: str, key: str) -> Iterator[tuple[int, float]]:
        """One number that one node reports, with when each was recorded."""
        for time_ns, place in zip(self.times, self._places, strict=True):
            with suppress(Damage, ValueError):
                for status in messages.deserialize(self.topic, place.read()).status:
                    if status.name == node:
                        yield from ((time_ns, float(pair.value)) for pair in status.values if pair.key == key)


class NumberTrack(Track):
    def __init__(self, topic: Topic) -> None:
        super().__init__(topic)
        self.frame_id = ""
        self._numbers = array("d")

    def keep(self, record: Record) -> None:
        message = messages.deserialize(self.topic, record.read())
        self.frame_id = message.header.frame_id
        self.stamps.append(max(0, stamp_of(message)))
        self._numbers.extend(_NUMBERS[self.topic.type](message))

    def rows(self) -> np.ndarray:
        return np.frombuffer(self._numbers).reshape(len(self), -1)


class ChangeTrack(Track):
    """For what seldom changes: each new value, with when it was recorded."""

    def __init__(self, topic: Topic) -> None:
        super().__init__(topic)
        self.changes: list[tuple[int, Any]] = []
        self._last = b""

    def keep(self, record: Record) -> None:
        data = record.read()
        is_text = self.topic.type == messages.STRING
        content = data if is_text else data[12:]  # past the header's stamp
        if content != self._last:
            message = messages.deserialize(self.topic, data)
            self.changes.append((record.time_ns, message.data if is_text else message))
            self._last = content

    def lenses(self) -> list[Calibration]:
        return list(dict.fromkeys(filter(None, (Calibration.from_camera_info(info) for _, info in self.changes))))


def _pose_numbers(pose: Any) -> tuple[float, ...]:
    at, turn = pose.position, pose.orientation
    return at.x, at.y, at.z, *Attitude.from_quaternion(turn.x, turn.y, turn.z, turn.w)


def _odometry_numbers(message: Any) -> tuple[float, ...]:
    linear, angular = message.twist.twist.linear, message.twist.twist.angular
    return *_pose_numbers(message.pose.pose), linear.x, linear.y, linear.z, angular.x, angular.y, angular.z


_NUMBERS: dict[str, Callable[[Any], tuple[float, ...]]] = {
    messages.ODOMETRY: _odometry_numbers,
    messages.POSE_STAMPED: lambda message: _pose_numbers(message.pose),
    messages.TWIST_STAMPED: lambda message: Command.from_twist(message.twist),
}


def _new_track(topic: Topic) -> Track:
    if topic.encoding not in ("cdr", "ros1"):
        return Track(topic)
    if topic.type in messages.FRAME_TYPES:
        return FrameTrack(topic)
    if topic.type in _NUMBERS:
        return NumberTrack(topic)
    if topic.type == messages.DIAGNOSTICS:
        return DiagnosticsTrack(topic)
    states = topics.AIRFRAME_STATE, topics.SAFETY_STATE, topics.CAMERA_MOUNT
    is_state = topic.type == messages.STRING and topic.name.endswith(states)
    return ChangeTrack(topic) if is_state or topic.type == messages.CAMERA_INFO else Track(topic)


def scan(bag: Bag) -> list[Track]:
    """A track for each topic that has messages. Those that do not parse are added to the bag's problems."""
    tracks: dict[Topic, Track] = {}
    damaged: Counter[str] = Counter()
    try:
        size = sum(file.stat().st_size for file in bag.files)
    except OSError as error:
        raise GatepilotError(f"cannot read {error.filename}: {error.strerror}") from None
    with tqdm(desc=f"reading {bag.path.name}", total=size, unit="B", unit_scale=True, leave=False, delay=1) as bar:
        for record in bag.records(bar.update):
            if record.topic not in tracks:
                tracks[record.topic] = _new_track(record.topic)
            try:
                tracks[record.topic].add(record)
            except Damage:
                damaged[record.topic.name] += 1
    bag.problems += [f"{count} messages on {name} are damaged" for name, count in damaged.items()]
    return [track for track in tracks.values() if len(track)]

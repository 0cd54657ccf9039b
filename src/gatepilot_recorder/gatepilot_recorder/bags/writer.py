"""Writes a standard MCAP rosbag2."""

import os
from pathlib import Path
from typing import Self, cast

from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError
from rosbags.rosbag2.storage_mcap import McapWriter

from gatepilot_core.errors import GatepilotError
from gatepilot_recorder.bags.messages import typestore

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _NEVER, _NEVER, QosLiveliness.AUTOMATIC, _NEVER, avoid_ros_namespace_conventions=False,
)  # fmt: skip


class BagWriter:
    """A context manager for a new bag folder. What has been flushed is readable even if it is never closed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
            self._writer.open()
        except WriterError:
            raise GatepilotError(f"{path} exists already, and is never overwritten") from None
        except OSError as error:
            raise GatepilotError(f"cannot create {path}: {error.strerror}") from None
        self._storage = cast(McapWriter, self._writer.storage)
        self._connections: dict[str, Connection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, topic: str, type_name: str, time_ns: int, cdr: bytes | memoryview, latched: bool = False) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, type_name, typestore=typestore(), offered_qos_profiles=[_LATCHED] if latched else []
            )
        self._writer.write(self._connections[topic], time_ns, cdr)

    def flush(self) -> None:
        if self._storage.chunk.msgs:
            self._storage.close_chunk()
        self._storage.bio.flush()
        # Starts the write to disk without waiting for it, and keeps a long flight out of the page cache.
        os.posix_fadvise(self._storage.bio.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def close(self) -> None:
        self._writer.close()

    def abandon(self) -> None:
        """After a failed write, which an index must not follow. The bag reads as one that was cut off."""
        self._storage.bio.close()

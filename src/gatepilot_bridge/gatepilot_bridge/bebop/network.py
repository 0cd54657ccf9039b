"""ARNetwork: frames in UDP datagrams, with sequence numbers, acknowledgements and pings. Both ends work alike."""

import struct
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from gatepilot_core.clock import nanoseconds

HEADER = struct.Struct("<BBBI")  # type, buffer, sequence number, size with the header
RETRY_AFTER = nanoseconds(0.15)
_ACK, _DATA, _LOW_LATENCY, _NEEDS_ACK = 1, 2, 3, 4
_ACK_OFFSET = 128
_REORDER_WINDOW = 10


class Buffer(IntEnum):
    PING = 0
    PONG = 1
    PILOTING = 10
    COMMANDS = 11
    EMERGENCY = 12
    EVENTS = 126
    TELEMETRY = 127


@dataclass
class _Waiting:
    payload: bytes
    sequence: int | None = None
    sent_at: int = 0


class Link:
    """One end of one session."""

    def __init__(self, transmit: Callable[[bytes], None]) -> None:
        self._transmit = transmit
        self._sequences: Counter[int] = Counter()
        self._received: dict[int, int] = {}
        self._queues: dict[int, deque[_Waiting]] = {}

    def send(self, buffer: Buffer, payload: bytes) -> None:
        self._frame(_DATA, buffer, self._next(buffer), payload)

    def deliver(self, now: int, buffer: Buffer, payload: bytes, urgent: bool = False) -> None:
        """Sends until acknowledged, one frame of a buffer at a time. An urgent one goes ahead of those waiting."""
        queue = self._queues.setdefault(buffer, deque())
        if not urgent:
            queue.append(_Waiting(payload))
        else:
            self.cancel(buffer, payload)
            if queue:
                queue[0].sequence = None  # the far end would drop its old number as stale
            queue.appendleft(_Waiting(payload))
        self.retry(now)

    def cancel(self, buffer: Buffer, payload: bytes) -> None:
        queue = self._queues.get(buffer, deque())
        for waiting in [waiting for waiting in queue if waiting.payload == payload]:
            queue.remove(waiting)

    def is_waiting(self, buffer: Buffer) -> bool:
        return bool(self._queues.get(buffer))

    def retry(self, now: int) -> None:
        for buffer, queue in self._queues.items():
            if queue and (queue[0].sequence is None or now - queue[0].sent_at >= RETRY_AFTER):
                head = queue[0]
                head.sequence = self._next(buffer) if head.sequence is None else head.sequence
                head.sent_at = now
                self._frame(_NEEDS_ACK, buffer, head.sequence, head.payload)

    def receive(self, datagram: bytes) -> Iterator[tuple[int, bytes]]:
        """The buffer and payload of each frame that is new. It answers pings, and acknowledges even repeats."""
        offset = 0
        while offset + HEADER.size <= len(datagram):
            kind, buffer, sequence, size = HEADER.unpack_from(datagram, offset)
            if not (_ACK <= kind <= _NEEDS_ACK and HEADER.size <= size <= len(datagram) - offset):
                return
            payload = datagram[offset + HEADER.size : offset + size]
            offset += size
            if kind == _ACK:
                queue = self._queues.get((buffer - _ACK_OFFSET) % 256)
                if queue and len(payload) == 1 and payload[0] == queue[0].sequence:
                    queue.popleft()
                continue
            if kind == _NEEDS_ACK:
                answer = (buffer + _ACK_OFFSET) % 256
                self._frame(_ACK, answer, self._next(answer), bytes([sequence]))
            if buffer == Buffer.PING:
                self.send(Buffer.PONG, payload)
            if buffer not in self._received or (self._received[buffer] - sequence) % 256 > _REORDER_WINDOW:
                self._received[buffer] = sequence
                yield buffer, payload

    def _next(self, buffer: int) -> int:
        self._sequences[buffer] += 1
        return self._sequences[buffer] % 256

    def _frame(self, kind: int, buffer: int, sequence: int, payload: bytes) -> None:
        self._transmit(HEADER.pack(kind, buffer, sequence, HEADER.size + len(payload)) + payload)

import random

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepilot_bridge.bebop.metadata import FrameMetadata
from gatepilot_bridge.bebop.rtp import FU_A, HEADER, STAP_A, FrameAssembler
from gatepilot_bridge.camera.sources import h264_decoder
from gatepilot_bridge.emulators.rtp_stream import RtpStream
from gatepilot_core.clock import SECOND

TEXTURE = cv2.resize(np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8), (320, 240))


def picture(index):
    return np.roll(TEXTURE, 3 * index, axis=1)


@pytest.fixture(scope="module")
def packets_by_frame():
    stream = RtpStream()
    return [list(stream.packets(index * SECOND // 30, picture(index))) for index in range(90)]


def errors(packets_by_frame, keeps):
    """For each frame that comes out at once, its mean distance from the picture that went in."""
    assembler, decode, found = FrameAssembler(), h264_decoder(), {}
    for index, packets in enumerate(packets_by_frame):
        for packet in keeps(index, packets):
            for frame in (frame for encoded in assembler.add(packet) for frame in decode(encoded.data)):
                found[index] = np.abs(frame.to_ndarray(format="rgb24").astype(int) - picture(index)).mean()
    return found


def test_each_frame_comes_out_with_its_own_last_packet(packets_by_frame):
    kinds = {packet[HEADER.size] & 0x1F for packets in packets_by_frame for packet in packets}
    assert {STAP_A, FU_A} <= kinds
    found = errors(packets_by_frame, lambda _, packets: packets)
    assert len(found) == 90
    assert max(found.values()) < 8


def test_lost_packets_leave_a_usable_picture_that_mends_itself(packets_by_frame):
    rng = random.Random(0)
    found = errors(
        packets_by_frame, lambda index, packets: [p for p in packets if not 0 < index < 55 or rng.random() > 0.1]
    )
    assert len(found) > 80
    assert 8 < max(found.values()) < 40
    assert found[89] < 8


def test_a_decoder_that_joins_late_needs_no_key_frame(packets_by_frame):
    assert errors(packets_by_frame, lambda index, packets: packets if index > 7 else [])[50] < 8


def test_repeated_and_reordered_packets_change_nothing(packets_by_frame):
    def shuffled(index, packets):
        return [*packets[-2::-1], *packets, *(packets_by_frame[index - 1] if index else [])]

    assert errors(packets_by_frame, shuffled) == errors(packets_by_frame, lambda _, packets: packets)


def test_the_stream_recovers_from_any_bytes(packets_by_frame):
    assembler, decode = FrameAssembler(), h264_decoder()
    headers = st.builds(HEADER.pack, st.integers(0x80, 0xBF), st.sampled_from([96, 224]), *[st.integers(0, 9)] * 3)

    @given(st.lists(st.tuples(headers | st.just(b""), st.binary(max_size=90)).map(b"".join), max_size=8))
    def survives(packets):
        for encoded in (encoded for packet in packets for encoded in assembler.add(packet)):
            FrameMetadata.decode(encoded.extension)
            decode(encoded.data)

    survives()
    packets = [packet for packets in packets_by_frame for packet in packets]
    *_, last = (frame for packet in packets for encoded in assembler.add(packet) for frame in decode(encoded.data))
    assert np.abs(last.to_ndarray(format="rgb24").astype(int) - picture(89)).mean() < 8


def test_metadata_reads_as_parrots_own_library_reads_it():
    # There: 1.5 m/s north, 0.5 west and 0.25 up; w, x, y, z = 0.9641, 0.0235, -0.1089, -0.2410; 123.456789 s.
    speeds_and_quaternion = "0180ff80ffc000003db40181f908f093"
    extension = bytes.fromhex("50320010" + "00" * 16 + speeds_and_quaternion + "00" * 20 + "4531000200000000075bcd15")
    metadata = FrameMetadata.decode(extension)
    assert metadata.attitude == pytest.approx((0.1, 0.2, 0.5), abs=1e-3)
    assert metadata.velocity == pytest.approx((1.5, 0.5, 0.25))
    assert metadata.captured_ns == 123_456_789_000
    assert FrameMetadata.decode(b"\x50\x31" + extension[2:]) is None  # version 1 has another layout

import json
import random
import socket
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.rigs import BebopRig, shipped
from gatepilot_bridge.bebop.airframe import Bebop
from gatepilot_bridge.bebop.messages import Message, decode
from gatepilot_bridge.bebop.network import HEADER, Buffer, Link
from gatepilot_bridge.bebop.relay import STAMP
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.errors import GatepilotError
from gatepilot_core.state import HOVER, Command


@pytest.mark.parametrize(
    ("message", "values", "as_pyparrot_sends_it"),
    [
        (Message.TAKE_OFF, (), "01000100"),
        (Message.LANDING, (), "01000300"),
        (Message.PCMD, (1, 20, -30, 10, 10, 0), "010002000114e20a0a00000000"),
        (Message.MAX_TILT, (15.0,), "0102010000007041"),
        (Message.MAX_VERTICAL_SPEED, (2.0,), "010b000000000040"),
        (Message.MAX_ROTATION_SPEED, (150.0,), "010b010000001643"),
        (Message.VIDEO_STABILIZATION, (3,), "0113060003000000"),
        (Message.VIDEO_ENABLE, (1,), "0115000001"),
    ],
)
def test_commands_have_the_bytes_that_another_client_sends(message, values, as_pyparrot_sends_it):
    assert message.encode(*values).hex() == as_pyparrot_sends_it
    assert decode(bytes.fromhex(as_pyparrot_sends_it)) == (message, values)


def test_forward_left_up_and_anticlockwise_have_parrots_signs_on_the_wire(keep):
    rig = keep(BebopRig(loss=0)).fly()
    rig.run(0.06, Command(1, 1, 0.5, np.radians(30)))
    flag, roll, pitch, yaw, gaz = rig.emulator.pcmd
    assert (flag, yaw, gaz) == (1, -20, 25)
    assert roll < 0 < pitch


def test_a_link_acknowledges_repeats_but_takes_only_what_is_new():
    sent = []
    link = Link(sent.append)

    def taken(*sequences):
        datagram = b"".join(HEADER.pack(4, 126, number, 8) + bytes([number]) for number in sequences)
        return [payload[0] for _, payload in link.receive(datagram)]

    assert taken(254, 254, 255, 1, 0, 250, 2) == [254, 255, 1, 2]
    assert [frame[7] for frame in sent] == [254, 254, 255, 1, 0, 250, 2]
    assert sent[0] == bytes.fromhex("01fe0108000000fe")
    list(link.receive(HEADER.pack(2, 0, 1, 11) + b"time"))
    assert sent[-1] == HEADER.pack(2, 1, 1, 11) + b"time"


def test_an_urgent_command_overtakes_one_that_is_being_retried_and_neither_is_lost():
    sent, answers = [], []
    ours, theirs = Link(sent.append), Link(answers.append)
    ours.deliver(0, Buffer.COMMANDS, b"setting")
    ours.retry(nanoseconds(0.15))
    assert sent[0] == sent[1]
    ours.deliver(nanoseconds(0.16), Buffer.COMMANDS, b"land", urgent=True)
    received = []
    while ours.is_waiting(Buffer.COMMANDS):
        received += [payload for _, payload in theirs.receive(sent[-1])]
        list(ours.receive(answers[-1]))
        ours.retry(nanoseconds(0.17))
    assert received == [b"land", b"setting"]


def test_limits_and_stabilisation_are_set_and_commands_follow_the_limit_that_is_read_back(keep):
    rig = keep(BebopRig())
    rig.emulator.limits[Message.MAX_VERTICAL_SPEED][2] = 0.8  # this drone will not take the profile's 2 m/s
    rig.fly().run(2, Command(vz=0.4))
    assert [limit[0] for limit in rig.emulator.limits.values()] == [20, 0.8, 150]
    assert rig.emulator.stabilisation == 3
    assert rig.motion.vz == pytest.approx(0.4, abs=0.01)


def test_a_flight_goes_through_with_a_third_of_all_datagrams_lost(keep):
    rig = keep(BebopRig(loss=0.3))
    rig.run(8)
    rig.fly().airframe.land(rig.now)
    rig.reach(AirframeState.LANDED)


def test_a_take_off_that_was_not_delivered_in_time_never_is(keep):
    rig = keep(BebopRig()).connect()
    rig.emulator.loss = 1
    rig.take_off()
    rig.run(1.5)
    rig.emulator.loss = 0
    assert not rig.run(6, until=lambda: rig.drone.airframe_state != AirframeState.LANDED)
    assert rig.airframe.state == AirframeState.LANDED


def test_a_landing_asked_for_out_of_range_happens_on_reconnecting(keep):
    rig = keep(BebopRig()).fly()
    rig.emulator.loss = 1
    rig.run(2)
    rig.airframe.land(rig.now)
    rig.run(3.5)  # long enough for the drone to end the session
    assert rig.drone.airframe_state == AirframeState.FLYING
    rig.emulator.loss = 0
    rig.reach(AirframeState.LANDED)


def test_stalled_video_falls_back_to_5_hz_odometry_and_never_delays_a_landing(keep):
    rig = keep(BebopRig(loss=0)).fly()
    hung_decoder = keep(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    hung_decoder.bind(rig.relay)
    rig.odometry.clear()
    rig.run(1)
    assert len(rig.odometry) == pytest.approx(30, abs=1)
    rig.emulator.video_stalled = True
    assert not rig.run(2, until=lambda: rig.now - rig.odometry[-1].stamp_ns > nanoseconds(0.3))
    rig.airframe.land(rig.now)
    rig.run(0.01)
    assert rig.drone.airframe_state == AirframeState.LANDING


@pytest.mark.parametrize("delay_s", [0.05, 0.2])
def test_frames_are_stamped_with_their_exposure_and_have_odometry_of_that_instant(keep, delay_s):
    rig = keep(BebopRig(loss=0, video_delay_s=delay_s)).connect()
    decoder = keep(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    rig.run(1)
    decoder.bind(rig.relay)
    count = len(rig.odometry)
    rig.run(1, until=lambda: len(rig.odometry) > count)
    (stamp,) = STAMP.unpack(decoder.recv(STAMP.size, socket.MSG_DONTWAIT))
    assert stamp == rig.odometry[-1].stamp_ns
    assert (rig.now - stamp) / SECOND == pytest.approx(delay_s, abs=0.011)


def test_cut_motors_drops_the_drone(keep):
    rig = keep(BebopRig()).fly()
    rig.airframe.cut_motors(rig.now)
    rig.reach(AirframeState.EMERGENCY, seconds=1)


def test_a_second_controller_is_told_why_it_is_refused(keep):
    rig = keep(BebopRig()).connect()
    second = Bebop(shipped("bebop2"), rig.emulator.address, rig.relay)
    assert rig.run(3, until=lambda: second.step(rig.now) and "a phone or another program" in second.problem(rig.now))
    with pytest.raises(GatepilotError, match="no Bebop has answered"):
        second.land(rig.now)
    second.close(rig.now)


@pytest.mark.parametrize(
    "reply",
    [b"", b"\xff\0", b"[]\0", b"[" * 9000 + b"\0", json.dumps({"status": 0, "c2d_port": 1e99}).encode() + b"\0"],
    ids=range(5),
)
def test_a_handshake_answered_with_nonsense_leaves_it_disconnected(keep, reply):
    server = keep(socket.create_server(("127.0.0.1", 0)))
    bebop = Bebop(shipped("bebop2"), f"127.0.0.1:{server.getsockname()[1]}", "\0unheard")
    bebop.step(0)
    with server.accept()[0] as stream:
        bebop.step(1)
        stream.recv(4096)
        stream.sendall(reply)
    for now in range(2, 6):
        bebop.step(now)
    assert "its answer is not a Bebop's" in bebop.problem(6)
    bebop.close(6)


def test_truncated_repeated_reordered_and_random_datagrams_never_move_the_drone(keep):
    rig, rng, history = keep(BebopRig(loss=0)).fly(), random.Random(1), []

    def mangle(datagram, port):
        history.append((datagram, port))
        old, old_port = rng.choice(history[-300:])
        spoilt = bytearray(old)
        spoilt[rng.randrange(len(old))] = rng.randrange(256)
        for junk in (old, old[: rng.randrange(len(old))], rng.randbytes(rng.randrange(80)), spoilt):
            rig.transmit(bytes(junk), old_port)
        rig.transmit(datagram, port)

    rig.emulator.transmit = mangle
    assert not rig.run(10, HOVER, until=lambda: rig.drone.told != HOVER)
    assert all(state.is_finite() for state in rig.odometry)
    rig.airframe.land(rig.now)
    assert rig.run(8, until=lambda: rig.drone.airframe_state == AirframeState.LANDED)


def test_any_values_in_well_formed_events_are_survived(keep):
    rig = keep(BebopRig(loss=0)).fly()
    ports = set()
    rig.emulator.transmit = lambda datagram, port: datagram[0] <= 4 and ports.add(port)
    rig.run(0.3)
    (port,), sequence = ports, iter(range(10**6))

    @given(st.lists(st.tuples(st.sampled_from(Message), st.binary(max_size=16)), max_size=6))
    def survives(events):
        for message, arguments in events:
            payload = struct.pack("<BBH", *message.value[:3]) + arguments
            rig.transmit(HEADER.pack(2, 127, next(sequence) % 256, 7 + len(payload)) + payload, port)
        rig.run(0.03, HOVER)
        assert rig.emulator.pcmd == (0, 0, 0, 0, 0)
        assert rig.odometry[-1].is_finite()

    survives()

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.rigs import M100Rig, shipped
from gatepilot_bridge.m100 import messages
from gatepilot_bridge.m100.airframe import M100
from gatepilot_bridge.m100.credentials import Credentials, read_credentials
from gatepilot_bridge.m100.frames import Codec, Frame
from gatepilot_bridge.profile import M100Settings
from gatepilot_core.airframe import AirframeState
from gatepilot_core.errors import GatepilotError
from gatepilot_core.state import HOVER, Command

KEY = bytes(range(32))
# What DJI's Onboard SDK 3.9 wrote to the port for the same requests.
DJI_FRAMES = {
    "version": "aa13000200000000010001ee000000671acc54",
    "activate": "aa3e0002000000000200c04f0001d204000002000000000a0103" + "30" * 32 + "546013fb",
    "rates": "aa220002000000000300591f0010030300030003000300030103000000007ba7683a",
    "obtain": "aa13000200000000040002be010001131a9cfc",
    "take off": "aa14000200000000060025ee01010104c8817379",
    "forward 1, left 0.5, up 0.25": "aa230000000000000700758f01034b0000803f000000bf0000803e000000004edcb528",
    "land": "aa140002000000008400454e010102064ca19dd5",
    "release": "aa13000200000000850062ee0100002cb3c5f7",
}


def overhear(rig):
    heard, take = [], rig.emulator._take
    rig.emulator._take = lambda frame: (heard.append(frame), take(frame))
    return heard


def test_a_flight_sends_the_frames_that_djis_own_sdk_sends(keep):
    rig = keep(M100Rig())
    heard = overhear(rig)
    rig.fly().run(0.1, Command(1, 0.5, 0.25, -0.0))
    rig.airframe.land(rig.now)
    rig.reach(AirframeState.LANDED)
    rig.run(0.1)
    ours = {(frame.data, frame.session) for frame in heard}
    for name, text in DJI_FRAMES.items():
        (frame,) = Codec().decode(bytes.fromhex(text))
        assert Codec().encode(frame).hex() == text
        assert (frame.data, frame.session) in ours, name
    assert not rig.emulator.onboard_in_control


def test_tilt_goes_out_as_degrees_of_roll_right_and_nose_up_at_50_hz(keep):
    rig = keep(M100Rig("m100_t265")).fly()
    heard = overhear(rig)
    rig.run(0.1, Command(5, 5, 0.3, math.radians(20)))
    mode, roll, pitch, up, clockwise = rig.emulator.movement
    assert (mode, up, clockwise) == pytest.approx((0x0A, 0.3, -20))
    assert max(roll, pitch) < -8
    assert math.hypot(roll, pitch) == pytest.approx(15, abs=0.1)  # the profile's most
    rig.run(0.9, HOVER)
    assert sum(frame.data.startswith(messages.MOVE) for frame in heard) == 50


def test_an_encrypted_link_flies_and_a_wrong_key_is_named(keep):
    rig = keep(M100Rig(key=KEY))
    heard = overhear(rig)
    rig.fly()
    assert all(frame.encrypted for frame in heard[2:])
    rig = keep(M100Rig(key=KEY))
    rig.emulator._codec = Codec(bytes(32))
    rig.run(3)
    assert "check the app key" in rig.airframe.problem(rig.now)


@pytest.mark.parametrize("seconds_out_of_f", [0.01, 2])
def test_the_mode_switch_takes_the_drone_and_control_returns_only_when_asked_for(keep, seconds_out_of_f):
    rig = keep(M100Rig()).fly()
    rig.emulator.mode_switch = messages.MODE_P
    rig.run(seconds_out_of_f, Command(vx=1))
    rig.emulator.mode_switch = messages.MODE_F
    rig.run(0.02)
    heard = overhear(rig)
    for request in (rig.airframe.land, rig.airframe.takeoff):
        with pytest.raises(GatepilotError, match=r"remote control|overridden"):
            request(rig.now)
    rig.run(3, Command(vx=1))
    assert (rig.airframe.state, heard) == (AirframeState.OVERRIDDEN, [])
    rig.airframe.take_control(rig.now)
    rig.reach(AirframeState.FLYING, seconds=1)


def test_a_landing_is_not_resumed_after_the_pilot_has_taken_over(keep):
    rig = keep(M100Rig("m100_t265")).fly()
    rig.run(3, Command(vz=1))
    rig.airframe.land(rig.now)
    rig.emulator.mode_switch = messages.MODE_P
    rig.run(0.5)
    rig.emulator.mode_switch = messages.MODE_F
    assert not rig.run(4, until=lambda: rig.emulator.onboard_in_control)


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("mode_switch", messages.MODE_P, "not at F"),
        ("gps_health", 3, "m100_t265"),
        ("activation_code", 3, "DJI GO"),
        ("version", b"SDK-v1.0 BETA A3-03.01.100.00", "not an M100"),
    ],
)
def test_a_take_off_is_refused_with_the_remedy(keep, name, value, remedy):
    rig = keep(M100Rig())
    setattr(rig.emulator, name, value)
    rig.run(2)
    with pytest.raises(GatepilotError, match=remedy):
        rig.take_off()
    assert not rig.emulator.onboard_in_control


def test_without_gps_it_levels_out_and_stops_reporting_odometry(keep):
    rig = keep(M100Rig()).fly()
    rig.emulator.gps_health = 2
    rig.run(0.1)
    rig.odometry.clear()
    rig.run(0.5, Command(1, 1, 0, 0))
    assert (rig.emulator.movement, rig.odometry) == ((messages.TILT_MODE, 0, 0, 0, 0), [])


def test_without_its_tracking_camera_it_brakes_by_prediction_and_can_still_land(keep):
    rig = keep(M100Rig("m100_t265")).fly()
    rig.run(3, Command(vx=1.5))
    rig.tracking = False
    rig.run(3, Command(vx=1.5))
    assert rig.motion == pytest.approx(HOVER, abs=0.25)
    rig.airframe.land(rig.now)
    rig.reach(AirframeState.LANDED)


def test_a_port_in_use_is_left_alone(keep):
    rig = keep(M100Rig()).connect()
    second = M100(shipped("m100"), rig.emulator.address, Credentials(1))
    second.step(rig.now)
    assert "another program has it open" in second.problem(rig.now)
    second.close(rig.now)


@given(
    st.lists(st.tuples(st.binary(max_size=40), st.binary(min_size=1, max_size=40), st.integers(0, 55))), st.randoms()
)
def test_every_whole_frame_is_found_among_noise_and_cut_frames(pieces, rng):
    codec, frames, stream = Codec(), [], b""
    for index, (noise, data, cut) in enumerate(pieces):
        frames.append(Frame(data, index))
        stream += noise + codec.encode(Frame(b"\xaa" * 44))[:cut] + codec.encode(frames[-1])
    stream += bytes(64)
    split = rng.randrange(len(stream))
    assert [*codec.decode(stream[:split]), *codec.decode(stream[split:])] == frames


@pytest.mark.parametrize("profile", ["m100", "m100_t265"])
def test_truncated_repeated_reordered_and_random_bytes_never_move_the_drone(keep, profile):
    rig, rng, history = keep(M100Rig(profile)), random.Random(1), []

    def mangle(data):
        history.append(data)
        old = rng.choice(history)
        rig.transmit(old + old[: rng.randrange(len(old))] + rng.randbytes(30) + data)

    rig.emulator.transmit = mangle
    rig.fly().run(1.5)
    assert not rig.run(4, HOVER, until=lambda: max(map(abs, rig.motion)) > 0.02 or rig.airframe.state != "flying")
    rig.airframe.land(rig.now)
    rig.reach(AirframeState.LANDED)


def test_any_data_in_well_formed_frames_is_survived(keep):
    rig = keep(M100Rig()).fly()
    sizes = {name: layout.size for name, layout in messages.ITEMS.items()}
    items = st.fixed_dictionaries({name: st.binary(min_size=size, max_size=size) for name, size in sizes.items()})
    flight_data = items.map(lambda values: messages.FLIGHT_DATA + b"\xff\x0f" + b"".join(map(values.get, sizes)))

    @given(flight_data | st.binary(max_size=30), st.booleans())
    def survives(data, is_ack):
        rig.transmit(Codec().encode(Frame(data, 7, 2, is_ack)))
        rig.run(0.03, HOVER)
        assert rig.drone.told == HOVER
        assert rig.odometry[-1].is_finite()

    survives()


@pytest.mark.parametrize("text", ["app_id : 1234\napp_key : {}\ndevice : x\n", '\ufeffapp_key: "{}"\r\napp_id=1234'])
def test_credentials_come_from_a_file_and_are_never_quoted(tmp_path, text):
    path = tmp_path / "UserConfig.txt"
    path.write_text(text.format(KEY.hex()))
    settings = M100Settings(key_file=path, encrypt=True)
    assert read_credentials(settings) == Credentials(1234, KEY)
    assert repr(read_credentials(settings)) == "Credentials(app_id=1234)"
    path.write_text(text.format(KEY.hex()[1:]))
    with pytest.raises(GatepilotError, match=r"app_key in m100\.key_file") as refusal:
        read_credentials(settings)
    assert KEY.hex()[8:20] not in str(refusal.value)


def test_credentials_come_from_the_environment(monkeypatch):
    monkeypatch.delenv("DJI_APP_ID", raising=False)
    with pytest.raises(GatepilotError, match="DJI_APP_ID"):
        read_credentials(M100Settings())
    monkeypatch.setenv("DJI_APP_ID", "77")
    monkeypatch.setenv("DJI_APP_KEY", KEY.hex())
    assert read_credentials(M100Settings(encrypt=True)) == Credentials(77, KEY)
    assert read_credentials(M100Settings()).key is None

import math
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.clock import SECOND, stamp_of
from gatepilot_core.dataset import COMMAND, GATE, MEASURED, open_dataset
from gatepilot_core.geometry import Attitude, wrap_angle, yaw_matrix
from gatepilot_core.images import decode_compressed, encode_jpeg, encode_png
from gatepilot_core.state import Command, DroneState, GatePose
from gatepilot_recorder import flight_bag
from gatepilot_recorder.conversion import convert as conversion
from gatepilot_recorder.conversion.settings import ConversionSettings
from support.bags import FRAMES, LENS, ODOM, START, Entry, circling, flight, on, picture, restamp, stamp, write_bag

DAYS = 287 * 86400 * SECOND


@pytest.fixture
def convert(tmp_path):
    """Gives the outcome and the flights."""

    def run(entries, kind="mcap", compression=None, **settings):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        bag = write_bag(folder / "flight.bag", entries, kind, compression)
        outcome = conversion.Converter(folder / "out", ConversionSettings(**settings)).add(bag)
        return outcome, open_dataset(folder / "out") if outcome.flights else []

    return run


def content(flight):
    return np.diff(flight.stamps()).tolist(), list(flight.images()), flight.labels(MEASURED).tolist()


def set_vector(vector, values):
    vector.x, vector.y, vector.z = values


def seconds_of(entry):
    return (entry.time_ns - START) / SECOND


def test_5_hz_odometry_is_interpolated_to_each_frame_in_the_command_frame(convert):
    outcome, (result,) = convert(flight())
    seconds = np.arange(30) / 10
    truth = [(2, 0, 0.1, 0.5, 1 + t / 10, -0.1, 0.15, wrap_angle(2.6 + t / 2)) for t in seconds]
    np.testing.assert_allclose(result.labels(MEASURED), truth, atol=0.003)
    assert result.stamps().tolist() == [stamp(t) for t in seconds]
    assert result.info.calibration.matrix().tolist() == LENS.matrix().tolist()
    for number, image in enumerate(result.images()):
        assert np.abs(decode_compressed(image).rgb().astype(int) - picture(number)).mean() < 2
    assert (outcome.kept, outcome.dropped.total(), outcome.notes) == (30, 0, [])


def as_bgr(entries):
    for entry in on(FRAMES, entries):
        entry.message.encoding, entry.message.data = "bgr8", entry.message.data.reshape(-1, 3)[:, ::-1].ravel()


def with_padded_rows(entries):
    for entry in on(FRAMES, entries):
        entry.message.step += 5
        entry.message.data = np.pad(entry.message.data.reshape(LENS.height, -1), ((0, 0), (0, 5))).ravel()


def as_files(encode):
    def change(entries):
        for number, entry in enumerate(on(FRAMES, entries)):
            message = flight_bag.frame(entry.time_ns, encode(picture(number)))
            entries[entries.index(entry)] = Entry(f"{FRAMES}/compressed", entry.time_ns, message)

    return change


def with_stamps(topics, new_stamp):
    def change(entries):
        for number, entry in enumerate(entry for entry in entries if entry.topic in topics):
            restamp(entry, new_stamp(number, stamp_of(entry.message)))

    return change


def stored_out_of_order(entries):
    random.Random(0).shuffle(entries)


def received_out_of_order(entries):
    chance = random.Random(0)
    for entry in entries:
        entry.time_ns += chance.randrange(SECOND // 3)
    entries.sort(key=lambda entry: entry.time_ns)


def with_odometry_falling_behind(entries):
    for entry in on(ODOM, entries):
        entry.time_ns += min(5 * (entry.time_ns - START), 3 * SECOND // 2)


def written_topic_by_topic(entries):
    entries.sort(key=lambda entry: entry.topic)
    for number, entry in enumerate(entries):
        entry.time_ns = START + DAYS + number * 1000


def with_repeated_odometry(entries):
    entries += [replace(entry, time_ns=entry.time_ns + SECOND // 15) for entry in on(ODOM, entries)]


def with_a_compressed_copy(entries):
    small = encode_jpeg(picture(0), 10)
    entries += [
        Entry(f"{FRAMES}/compressed", e.time_ns, flight_bag.frame(e.time_ns, small)) for e in on(FRAMES, entries)
    ]


def with_a_depth_camera(entries):
    depth = flight_bag.build("sensor_msgs/Image", flight_bag.header(START, ""), 1, 1, "16UC1", 0, 2, np.zeros(2, "u1"))
    entries.append(Entry("/drone/depth/image_raw", START, depth))


ORDINARY = {
    "bgr8": as_bgr,
    "padded rows": with_padded_rows,
    "JPEG": as_files(encode_jpeg),
    "PNG": as_files(encode_png),
    "zero stamps": with_stamps((FRAMES, ODOM), lambda *_: 0),
    "zero stamps on frames": with_stamps((FRAMES,), lambda *_: 0),
    "zero stamps on odometry": with_stamps((ODOM,), lambda *_: 0),
    "some zero stamps": with_stamps((FRAMES, ODOM), lambda number, old: old - DAYS if number % 3 else 0),
    "one stamp for all frames": with_stamps((FRAMES,), lambda *_: START),
    "stamps days old": with_stamps((FRAMES, ODOM), lambda _, old: old - DAYS),
    "the camera's clock days off": with_stamps((FRAMES,), lambda _, old: old + DAYS),
    "the odometry's clock days off": with_stamps((ODOM,), lambda _, old: old - DAYS),
    "stored out of order": stored_out_of_order,
    "received out of order": received_out_of_order,
    "odometry recorded late": with_odometry_falling_behind,
    "written topic by topic": written_topic_by_topic,
    "repeated odometry": with_repeated_odometry,
    "a compressed copy": with_a_compressed_copy,
    "a depth camera": with_a_depth_camera,
}


@pytest.mark.parametrize("change", ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_oddity_gives_the_same_dataset_as_a_clean_bag(convert, change):
    entries = flight()
    change(entries)
    assert content(*convert(entries)[1]) == content(*convert(flight())[1])


@pytest.mark.parametrize(
    ("kind", "compression"), [("sqlite3", "file"), ("sqlite3", "message"), ("mcap", "storage"), ("ros1", "lz4")]
)
def test_every_kind_of_bag_gives_the_same_dataset(convert, kind, compression):
    (result,), (clean,) = convert(flight(), kind, compression)[1], convert(flight())[1]
    assert (content(result), result.info.calibration) == (content(clean), clean.info.calibration)


def test_lossless_keeps_every_pixel(convert):
    _, (result,) = convert(flight(1), lossless=True)
    assert all((decode_compressed(image).rgb() == picture(n)).all() for n, image in enumerate(result.images()))


def test_corrupt_frames_are_counted_and_the_rest_are_kept(convert):
    entries = flight(draw=lambda n: encode_jpeg(picture(n)))
    frames = on(FRAMES, entries)
    sound = frames[0].message.data.tobytes()
    broken_table = sound.replace(b"\xff\xc4\x00\x1f\x00\x00", b"\xff\xc4\x00\x1f\x00\x7f")
    for number, data in ((3, sound[:-200]), (4, b""), (5, sound[:-99] + b"\xff\x13" + sound[-99:]), (6, broken_table)):
        frames[number].message.data = np.frombuffer(data, np.uint8)
    frames[7].message = bytes(flight_bag.serialize(frames[7].message))[:50]
    outcome, (result,) = convert(entries)
    assert +outcome.dropped == {"corrupt": 5}
    assert list(result.images()) == [encode_jpeg(picture(n)) for n in range(30) if not 3 <= n <= 7]


@pytest.mark.parametrize("frame", ["world", "level", "positions"])
def test_a_twist_in_another_frame_is_caught_by_the_positions_and_corrected(convert, frame):
    entries = flight(odometry_hz=20 if frame == "positions" else 5)
    for entry in on(ODOM, entries):
        state, twist = circling(seconds_of(entry)), entry.message.twist.twist
        level = state.velocity @ yaw_matrix(state.attitude.yaw)
        set_vector(twist.linear, {"world": state.velocity, "level": level, "positions": (0, 0, 0)}[frame])
        set_vector(twist.angular, (0, 0, 0.5 * (frame == "world")))
    outcome, (result,) = convert(entries)
    np.testing.assert_allclose(result.labels(Command._fields), [(2, 0, 0.1, 0.5)] * 30, atol=0.03)
    assert outcome.notes[0].startswith(ODOM)
    assert frame in outcome.notes[0]


def test_noise_and_a_jump_in_the_positions_do_not_pass_for_another_frame(convert):
    entries, noise = flight(10, fps=1, odometry_hz=30), np.random.default_rng(1)
    for entry in on(ODOM, entries):
        position = circling(seconds_of(entry)).position + noise.normal(0, 0.03, 3) + 5 * (seconds_of(entry) > 4)
        set_vector(entry.message.pose.pose.position, position)
    outcome, _ = convert(entries)
    assert (outcome.kept, outcome.notes) == (10, [])


@pytest.mark.parametrize(
    ("factors", "fault"),
    [((-1, 1, 1), "against its positions in x"), ((1, -1, -1), "NED"), ((100, 100, 100), "in whichever frame")],
)
def test_a_twist_that_fits_no_frame_is_refused_by_name_until_the_user_chooses(convert, factors, fault):
    entries = flight(odometry_hz=20)
    for entry in on(ODOM, entries):
        linear = entry.message.twist.twist.linear
        set_vector(linear, np.multiply(factors, (linear.x, linear.y, linear.z)))
    outcome, flights = convert(entries)
    assert (flights, outcome.error.startswith(ODOM), fault in outcome.error) == ([], True, True)
    _, (result,) = convert(entries, twist_frame="positions")
    np.testing.assert_allclose(result.labels(["vx"]), 2, atol=0.01)


def test_frames_with_no_odometry_near_them_are_dropped(convert):
    entries = [entry for entry in flight() if entry.topic != ODOM or not 1 < seconds_of(entry) < 1.8]
    on(ODOM, entries)[0].message.twist.twist.linear.x = math.nan
    outcome, _ = convert(entries)
    assert +outcome.dropped == {"no odometry at the time": 2 + 7}


def test_footage_with_no_odometry_makes_an_unlabelled_dataset(convert):
    _, (result,) = convert(on(FRAMES, flight()))
    assert result.rows == 30
    assert np.isnan(result.labels(MEASURED)).all()


@pytest.mark.parametrize(("topic", "option"), [(FRAMES, "camera_topic"), (ODOM, "odom_topic")])
def test_several_candidates_are_listed_and_one_can_be_chosen(convert, topic, option):
    entries = flight(1)
    entries += [replace(entry, topic="/other") for entry in on(topic, entries)]
    assert convert(entries)[0].error.endswith(f"--{option.replace('_', '-')}: {topic}, /other")
    assert convert(entries, **{option: "other"})[0].kept == 10
    assert "/other" in convert(entries, **{option: "/misspelt"})[0].error


@pytest.mark.parametrize("stamped", [False, True])
def test_a_bebops_cmd_vel_is_never_a_label(convert, stamped):
    tilt = flight_bag.twist_stamped(START, Command(0.3))
    tilt.header.frame_id = "base_link"
    entries = [replace(entry, topic=entry.topic.replace("drone/front", "bebop")) for entry in flight(1)]
    entries.append(Entry("/bebop/cmd_vel", START, tilt if stamped else tilt.twist))
    outcome, (result,) = convert(entries)
    assert np.isnan(result.labels(COMMAND)).all()
    assert "/bebop/cmd_vel" in outcome.notes[0]
    assert "tilt" in convert(entries, command_topic="/bebop/cmd_vel")[0].error


def test_rectified_frames_get_the_projections_lens(convert):
    entries = flight(1, lens=LENS.changed({"distortion": (-0.2, 0.05, 0, 0, 0)}))
    entries[0].message.p[0] = 30.0
    _, (result,) = convert([replace(entry, topic=entry.topic.replace("_raw", "_rect_color")) for entry in entries])
    assert (result.info.calibration.fx, result.info.calibration.distortion) == (30, ())


def test_a_calibration_for_another_shape_of_frame_is_refused(convert):
    outcome, flights = convert(flight(1, lens=Calibration.from_fov(1920, 1080, 80)))
    assert (outcome.error, flights) == ("no frame was kept: 10 not of the calibration's shape", [])
    assert "--calibration" in outcome.notes[0]
    assert convert(flight(1, lens=Calibration.from_fov(1920, 1080, 80)), calibration=LENS)[0].kept == 10


def hopping(seconds):
    """Every 6 s: 1 s on the ground, 1 s up, 2 s forward at 2 m/s, 1 s down and 1 s on the ground."""
    hop, t = divmod(seconds, 6)
    position = np.array([4 * hop + np.interp(t, (2, 4), (0, 4)), 0, np.interp(t, (1, 2, 4, 5), (0, 1, 1, 0))])
    velocity = np.array([2.0 * (2 <= t <= 4), 0, (1 < t < 2) - 1.0 * (4 < t < 5)])
    return DroneState(stamp(seconds), position, Attitude(), velocity)


def spans(flights):
    return [tuple(round((end - START) / SECOND, 2) for end in result.stamps()[[0, -1]].tolist()) for result in flights]


@pytest.mark.parametrize(
    ("settings", "expected", "dropped"),
    [
        ({}, [(0, 5.9), (6, 11.9)], {}),
        ({"drop_ground": True}, [(1.2, 4.8), (7.2, 10.8)], {"on the ground": 46}),
        ({"drop_after_gate": True}, [(0, 4), (6, 10)], {"after the last braking": 38}),
        ({"keep": ((1, 2), (2.05, 3))}, [(1, 2), (2.1, 3)], {"outside the times given": 99}),
    ],
)
def test_a_bag_is_split_at_landings_and_trimmed_as_asked(convert, settings, expected, dropped):
    outcome, flights = convert(flight(12, odometry_hz=10, motion=hopping), **settings)
    assert (spans(flights), +outcome.dropped) == (expected, dropped)
    assert outcome.kept + outcome.dropped.total() == 120


def test_a_pause_in_the_frames_starts_a_new_flight(convert):
    _, flights = convert([entry for entry in flight(6) if not 1 < seconds_of(entry) < 4])
    assert spans(flights) == [(0, 1), (4, 5.9)]


def test_a_clock_that_restarts_starts_a_new_flight_with_its_own_odometry(convert):
    def higher(seconds):
        return replace(circling(seconds), position=circling(seconds).position + np.array([0, 0, 5]))

    again = [replace(entry, time_ns=entry.time_ns + 4 * SECOND) for entry in flight(motion=higher)]
    _, (first, second) = convert(flight() + again)
    assert content(first) == content(*convert(flight())[1])
    np.testing.assert_allclose(second.labels(["altitude"]), first.labels(["altitude"]) + 5, atol=1e-5)


def test_a_written_flight_keeps_its_commands_gates_and_mount_and_ends_at_the_gate(tmp_path):
    with flight_bag.FlightBagWriter(tmp_path / "bag", LENS, CameraSettings(pitch_deg=-10)) as bag:
        for n in range(20):
            bag.frame(stamp(n / 10), picture(n))
            bag.odometry(circling(n / 10))
            bag.command(stamp(n / 10), Command(n, 2, 3, 4))
            bag.gate(stamp(n / 10), GatePose(3.1 - n / 5 if n < 16 else 6, 0.25, 0.5, -0.125))
            bag.airframe_state(stamp(n / 10), "landed" if n < 2 else "flying")
    with AnyReader([tmp_path / "bag"]) as reader:
        assert len([reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()]) == 102
    settings = ConversionSettings(drop_ground=True, drop_after_gate=True)
    outcome = conversion.Converter(tmp_path / "out", settings).add(tmp_path / "bag")
    (result,) = open_dataset(tmp_path / "out")
    assert +outcome.dropped == {"on the ground": 2, "after the gate": 4}
    expected = [(n, 2, 3, 4, 3.1 - n / 5, 0.25, 0.5, -0.125) for n in range(2, 16)]
    np.testing.assert_allclose(result.labels(COMMAND + GATE), expected, atol=1e-6)
    assert result.info.camera.pitch_deg == -10


def files_of(folder):
    return {file.name: (file.stat().st_mtime_ns, file.read_bytes()) for file in folder.iterdir()}


def test_a_second_run_adds_only_new_bags_whatever_they_are_called(tmp_path):
    out, first = tmp_path / "out", write_bag(tmp_path / "monday" / "flight", flight(1))
    conversion.Converter(out).add(first)
    before = files_of(out)
    again = [first, shutil.copytree(first, tmp_path / "renamed"), write_bag(tmp_path / "tuesday" / "flight", flight(2))]
    assert [conversion.Converter(out).add(bag).kept for bag in again] == [0, 0, 20]
    assert "other options" in conversion.Converter(out, ConversionSettings(lossless=True)).add(first).notes[0]
    assert len(files_of(out)) == 2
    assert before.items() <= files_of(out).items()


def test_an_interrupted_run_leaves_only_whole_flights_and_the_next_finishes_it(tmp_path, monkeypatch):
    bag, out = write_bag(tmp_path / "bag", flight(12, odometry_hz=10, motion=hopping)), tmp_path / "out"
    store = conversion.PictureStore.picture

    def interrupt(self, index):
        if index == 100:
            raise KeyboardInterrupt
        return store(self, index)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion.PictureStore, "picture", interrupt)
        conversion.Converter(out).add(bag)
    assert len(files_of(out)) == 1
    assert conversion.Converter(out).add(bag).kept == 60
    assert spans(open_dataset(out)) == [(0, 5.9), (6, 11.9)]

import json
import math
import re
from pathlib import Path

import pytest
from nav_msgs.msg import Odometry

from bridge.rigs import PROFILES, DjiSdkRig, MavrosRig, shipped
from gatepilot_bridge.odometry import body_state
from gatepilot_bridge.profile import OdometrySettings, Profile
from gatepilot_bridge.wiring import _OUR_NAMES, _driver_names, check_profile, remappings
from gatepilot_core.airframe import AirframeState
from gatepilot_core.errors import GatepilotError
from gatepilot_core.state import Command

NAMES = sorted(path.stem for path in PROFILES.glob("*.yaml"))


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_profile_reaches_a_child_process_whole_and_keeps_clear_of_our_names(name):
    profile = shipped(name)
    assert Profile.parse(json.loads(profile.model_dump_json())) == profile
    assert not set(_driver_names(profile)) & set(_OUR_NAMES)


@pytest.mark.parametrize(
    ("name", "changes", "address", "message"),
    [
        ("bebop2", {}, None, "needs --address"),
        ("bebop2", {}, "10.0.0", "IPv4 address"),
        ("bebop2", {}, "127.0.0.1:99999", "IPv4 address"),
        ("m100", {}, "", "needs --address"),
        ("m100", {}, "/dev/no_such_port", "serial port"),
        ("mavros", {}, "127.0.0.1", "--address has no use"),
        ("external", {"video.source": "/dev/no_such_camera"}, None, "video.source"),
        ("external", {"video.calibration": "/no/lens.yaml"}, None, "cannot read /no/lens.yaml"),
        ("external", {"odometry.topic": "vio"}, None, "'odometry' has no effect"),
        ("mavros", {"odometry": None}, None, "needs either 'odometry'"),
        ("mavros", {"odometry.topic": "odom"}, None, "'odom' is one of gatepilot's own"),
        ("mavros", {"topics.command.topic": "/cmd_vel"}, None, "'/cmd_vel' is one of gatepilot's own"),
        ("mavros", {"topics.command.topic": "cmd vel"}, None, "should be a ROS name"),
        ("mavros", {"topics.command.fraem": "level"}, None, "did you mean 'topics.command.frame'"),
        ("mavros", {"topics.command.x.field": "linear.y"}, None, "'linear.y' is written twice"),
        ("mavros", {"topics.command.x.field": "axes.0"}, None, "no field of a TwistStamped"),
        ("mavros", {"topics.battery.fields": ["percent"]}, None, "has no number 'percent'"),
        ("mavros", {"topics.land": [{"topic": "down", "type": "std_msgs/Emty"}]}, None, "has no message Emty"),
        (
            "mavros",
            {"topics.land": [{"topic": "down", "type": "std_msgs/String", "values": {"data": 1}}]},
            None,
            "can be 1",
        ),
        (
            "mavros",
            {"topics.land": [{"topic": "down", "type": "std_msgs/UInt8", "values": {"data": 300}}]},
            None,
            "can be 300",
        ),
        ("tello", {"topics.telemetry.height.type": "absent_msgs/Height"}, None, "needs the package"),
    ],
)
def test_a_wrong_profile_or_address_is_refused_by_name(name, changes, address, message):
    with pytest.raises(GatepilotError, match=re.escape(message)):
        check_profile(shipped(name).changed(changes), address)


@pytest.mark.parametrize(
    ("video", "expected"),
    [
        ({}, {}),
        ({"topic": "/a/image"}, {"camera/image_raw": "/a/image", "camera/camera_info": "/a/camera_info"}),
        (
            {"topic": "a/image/compressed"},
            {"camera/image_raw/compressed": "a/image/compressed", "camera/camera_info": "a/camera_info"},
        ),
        ({"topic": "jpeg", "compressed": True, "calibration": "lens.yaml"}, {"camera/image_raw/compressed": "jpeg"}),
    ],
)
def test_an_existing_camera_is_remapped(video, expected):
    assert remappings(Profile.parse({"kind": "external", "video": video})) == expected


def test_a_t265_looking_45_degrees_down_gives_the_level_bodys_state():
    message, half = Odometry(), math.sqrt(0.5)
    turn, twist = message.pose.pose.orientation, message.twist.twist
    turn.y, turn.w = math.sin(math.pi / 8), math.cos(math.pi / 8)
    # 2 m/s ahead and turning left at 1 rad/s, as felt 0.2 m ahead of the centre along the sensor's own axes.
    twist.linear.x, twist.linear.y, twist.linear.z = 2 * half, 0.2, 2 * half
    twist.angular.x, twist.angular.z = -half, half
    mount = shipped("m100_t265").odometry.changed({"offset_m": (0.2, 0, 0)})
    state = body_state(message, mount)
    assert state.attitude == pytest.approx((0, 0, 0))
    assert state.as_command() == pytest.approx((2, 0, 0, 1))
    assert state.position == pytest.approx((-0.2, 0, 0))
    message.pose.covariance[0] = 10.0
    assert body_state(message, mount) is None


def test_odometry_that_is_not_finite_is_dropped():
    message = Odometry()
    message.twist.twist.linear.x = math.nan
    assert body_state(message, OdometrySettings(topic="vio")) is None


def test_mavros_gets_world_velocities_and_a_stream_before_offboard_mode(keep):
    rig = keep(MavrosRig()).connect()
    assert set(rig.values.values()) == {0}
    rig.fly()
    rig.drone.drone.motion = rig.drone.drone.motion._replace(yaw=math.pi / 2)
    rig.run(0.1, Command(vx=1))
    assert list(rig.values.values()) == pytest.approx([0, 1, 0, 0], abs=1e-6)  # facing north, forward is +y


@pytest.mark.parametrize(
    ("make", "switch", "position"), [(MavrosRig, "mode", "POSCTL"), (DjiSdkRig, "mode_switch", 0.0)]
)
def test_a_drivers_remote_control_overrides(keep, make, switch, position):
    rig = keep(make()).fly()
    setattr(rig, switch, position)
    rig.reach(AirframeState.OVERRIDDEN, Command(vx=1), seconds=0.1)
    rig.run(0.03, Command(vx=1))
    assert not any(rig.values[field] for field in rig.fields[:4])
    with pytest.raises(GatepilotError, match="remote control"):
        rig.airframe.land(rig.now)


def test_the_manual_has_every_parameter_and_the_worked_example_that_is_flown():
    manual, reference = ((PROFILES.parents[1] / f"docs/{page}.md").read_text() for page in ("airframes", "reference"))
    assert [name for name in Profile.names() if not re.search(rf"[`.]{name.rpartition('.')[2]}[`.]", reference)] == []
    assert Path(__file__).with_name("odd_drone.yaml").read_text().partition("\n")[2] in manual

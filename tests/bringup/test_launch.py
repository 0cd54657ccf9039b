"""These run wherever ROS 2's launch_ros is installed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from gatepilot_bringup.operator_node import Operator
from gatepilot_bringup.simulated_data import write_flights
from gatepilot_recorder.bags.bag import Bag
from gatepilot_sim.simulation import SimSettings
from support.stack import running

pytest.importorskip("launch_ros")

FILES = Path(__file__).parents[2] / "launch"
LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
service = LaunchService()
arguments = [word.split(":=", 1) for word in sys.argv[2:]]
included = IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)
service.include_launch_description(LaunchDescription([included]))
sys.exit(service.run())
"""


def launched(name, *arguments, **options):
    return running("-P", "-c", LAUNCH, FILES / f"{name}.launch.py", *arguments, program=sys.executable, **options)


def test_two_drones_fly_side_by_side_and_heed_only_their_own_orders(ros):
    light = "set:=sim.rate_hz=20 sim.course=single"
    with launched("sim", "namespace:=red", light), launched("fly", "airframe:=sim", "namespace:=blue", light):
        red, blue = Operator(namespace="red"), Operator(namespace="blue")
        red.fly(40)
        assert blue.wait(lambda: blue.latest.get("airframe/state") == "landed", 40)
        blue.fly(40)
        for drone in (red, blue):
            assert drone.wait(lambda drone=drone: json.loads(drone.latest["sim/score"])["passed"] == 1, 40)


def test_the_recorder_can_be_launched_beside_a_running_stack(ros, tmp_path):
    with launched("sim", "set:=sim.rate_hz=10"), launched("record", f"record:={tmp_path}/bag"):
        assert Operator().wait(lambda: sum(path.stat().st_size for path in tmp_path.glob("bag/*.mcap")) > 1e6, 40)
    with Bag(tmp_path / "bag") as bag:
        assert {"/camera/image_raw", "/odom", "/policy/cmd_vel"} <= {record.topic.name for record in bag.records()}


def test_a_bag_is_replayed_into_the_nodes(ros, tmp_path):
    write_flights(tmp_path, SimSettings(course="single", airborne=True, rate_hz=20), 1, "expert", as_bags=True)
    with launched("replay", f"bag:={tmp_path}/sim_000000", stdout=subprocess.PIPE, text=True) as launch:
        assert "finished cleanly" in launch.communicate(timeout=60)[0]


def test_a_missing_address_is_refused_before_anything_starts(ros):
    with launched("fly", "airframe:=bebop2", stdout=subprocess.PIPE, text=True) as launch:
        output = launch.communicate(timeout=30)[0]
    assert launch.returncode != 0
    assert "address" in output and "process started" not in output

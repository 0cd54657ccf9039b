import csv
import itertools
import signal
import subprocess
import time

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from bringup.golden.update import LOST, REPLAY, ROWS
from gatepilot_bringup.replay.table import NUMBERS
from gatepilot_core.clock import stamp_of
from support.stack import GATEPILOT, running


@pytest.fixture
def node(ros):
    node = rclpy.create_node("watcher")
    yield node
    node.destroy_node()


def columns(path, names):
    with path.open(newline="") as file:
        return np.array([[float(row[name] or "nan") for name in names] for row in csv.DictReader(file)])


def test_the_real_nodes_give_the_rows_of_an_offline_replay(ros, tmp_path):
    out = tmp_path / "live.csv"
    subprocess.run([GATEPILOT, *REPLAY, "--live", "--rate", "5", "--out", out], check=True, timeout=120)
    policy, filtered = ("stamp_ns", *NUMBERS[:4], *NUMBERS[8:]), NUMBERS[4:8]
    np.testing.assert_allclose(columns(out, policy), columns(ROWS, policy), rtol=0, atol=1e-3)
    # The node answers only from the second frame on, and its timer has another phase in the dropout.
    steady = slice(1, LOST.start)
    np.testing.assert_allclose(columns(out, filtered)[steady], columns(ROWS, filtered)[steady], atol=1e-3)


def test_a_loop_engages_on_each_pass_and_commands_only_its_own_namespace(node):
    stamps, clock = [], []
    node.create_subscription(TwistStamped, "/replay/cmd_vel", lambda message: stamps.append(stamp_of(message)), 100)
    node.create_subscription(Clock, "/clock", clock.append, 100)

    def passes():
        return 1 + sum(after < before - 10**9 for before, after in itertools.pairwise(stamps))

    with running(*REPLAY, "--live", "--loop", "--rate", "5", stderr=subprocess.PIPE, text=True) as process:
        end = time.monotonic() + 120
        while passes() < 3:
            assert time.monotonic() < end and process.poll() is None
            rclpy.spin_once(node, timeout_sec=0.1)
        outside = {name for name, _ in node.get_topic_names_and_types() if not name.startswith("/replay/")}
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
    assert clock
    assert outside <= {"/clock", "/diagnostics", "/rosout", "/parameter_events"}
    assert (process.returncode, "Traceback" in errors) == (130, False)


def test_it_refuses_to_run_beside_a_drone_in_its_namespace(node):
    node.create_publisher(Odometry, "/replay/odom", 1)
    result = subprocess.run([GATEPILOT, *REPLAY, "--live", "--loop"], capture_output=True, text=True, timeout=120)
    assert (result.returncode, "something else publishes /replay/odom" in result.stderr) == (1, True)

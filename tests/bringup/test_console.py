import numpy as np
import pytest
from nav_msgs.msg import Odometry

from gatepilot_bringup.cli import main
from gatepilot_bringup.console.keys import ASKING, NUDGES, Keys
from gatepilot_bringup.operator_node import Operator
from gatepilot_core.ros import qos
from gatepilot_core.state import Command, DroneState
from support.stack import running
from support.terminal import in_terminal

UP = "\x1b[A"


class Watcher(Operator):
    def __init__(self):
        super().__init__(namespace="red")
        self.motion = Command()
        self.create_subscription(Odometry, "odom", self._on_odometry, qos.NEWEST)

    def _on_odometry(self, message):
        self.motion = DroneState.from_odometry(message).as_command()

    def sees(self, state):
        return self.wait(lambda: self.latest.get("safety/state") == state, 20)

    def hovers(self):
        return self.wait(lambda: np.abs(self.motion).max() < 0.1, 20) and self.latest["airframe/state"] == "flying"


@pytest.fixture
def console(ros):
    stack = running("fly", "--airframe=sim", "--namespace=red", "--sim-time", "--set=sim.rate_hz=20")
    with stack, in_terminal("console", "--namespace=red") as terminal:
        terminal.expect("idle: the drone is on the ground")
        terminal.expect("airframe   landed")
        terminal.expect("inference  ok")
        yield terminal


def take_off(console):
    console.type("t")
    console.expect("Take off?")
    console.type("y")
    console.expect("ready      yes")


def test_keys_take_off_engage_stop_and_land(console):
    console.type("ey")
    console.expect("engage: REFUSED (the drone is on the ground)")
    take_off(console)
    console.type("ey")
    console.expect("flying: engaged")
    console.expect("+1.")  # the commands, side by side
    console.expect(" m away")
    console.type(" ")
    console.expect("idle: stopped")
    console.type("ly")
    console.expect("airframe   landed")
    console.type("q")
    assert console.process.wait(10) == 0


def test_the_drone_hovers_when_the_console_is_killed_while_it_steers_or_has_engaged(console):
    watcher = Watcher()
    take_off(console)
    console.type("ny")
    assert watcher.wait(lambda: console.type(UP) or watcher.motion.vx > 0.3, 20)
    console.process.kill()
    assert watcher.sees("manual: the pilot has taken over") and watcher.hovers()

    with in_terminal("console", "--namespace=red") as second:
        second.expect("ready      yes")
        second.type("ey")
        assert watcher.wait(lambda: second.text() and watcher.motion.vx > 0.5, 20)
        second.process.kill()
        assert watcher.sees("idle: the console was lost") and watcher.hovers()


@pytest.mark.parametrize("key", ASKING)
def test_whatever_moves_the_drone_asks_first_and_stop_wins_over_the_question(key):
    order, _, yes = ASKING[key]
    for answer, delay, expected in [(yes, 1, [order]), (yes, 11, []), (key, 1, []), ("\n", 1, []), (" ", 1, ["stop"])]:
        keys = Keys((given := []).append)
        keys.press(key, 0)
        assert keys.question(0) and not given and not keys.nudging
        keys.press(answer, delay)
        assert given + ["nudge"] * keys.nudging == expected


def test_a_nudge_needs_its_mode_has_the_right_sign_and_ends_by_itself_or_by_stop():
    keys = Keys(lambda _: None)
    keys.press("KEY_LEFT", 0)
    assert keys.nudge(0) is None
    for key in ("n", "y", "KEY_LEFT"):
        keys.press(key, 1)
    assert (keys.nudge(1.3), keys.nudge(1.4)) == (Command(vy=0.5), None)
    assert NUDGES["KEY_UP"].vx > 0 and NUDGES["w"].vz > 0 and NUDGES["a"].yaw_rate > 0
    keys.press("w", 2)
    keys.press(" ", 2)
    assert keys.nudge(2) is None


def test_without_a_terminal_it_says_so(capsys):
    assert main(["console"]) == 1
    assert "needs a terminal" in capsys.readouterr().err

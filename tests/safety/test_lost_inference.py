"""The real stack flies the simulator, and its inference process dies or hangs."""

import math
import os
import signal

import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry

from gatepilot_bringup.operator_node import Operator
from gatepilot_core.ros import qos
from gatepilot_core.state import HOVER, Command, DroneState
from support.stack import children, running

PATIENCE_S = 90
SIM = ["sim.airborne=true", "sim.odometry_noise=0", "sim.rate_hz=30", "limits.faults.land_after=600"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_the_drone_hovers_when_inference_is_lost(ros, blow):
    operator, motion, commands = Operator(), [], []
    operator.create_subscription(Odometry, "odom", lambda m: motion.append(DroneState.from_odometry(m)), qos.NEWEST)
    operator.create_subscription(TwistStamped, "cmd_vel", lambda m: commands.append(Command.from_twist(m.twist)), 100)

    def speed():
        return math.hypot(*motion[-1].velocity) if motion else 0

    settings = [word for setting in SIM for word in ("--set", setting)]
    with running("fly", "--airframe", "sim", "--sim-time", "--model", "cmvae", *settings) as stack:
        operator.fly(PATIENCE_S)
        assert operator.wait(lambda: speed() > 0.5 and operator.latest["safety/state"].startswith("flying"), PATIENCE_S)
        inference, lost_at = children(stack)["perception"], motion[-1]
        os.kill(inference, blow)
        assert operator.wait(lambda: commands[-1] == HOVER and speed() < 0.05, PATIENCE_S)
        assert operator.wait(lambda: "engage again" in operator.latest["safety/state"], PATIENCE_S)
        assert operator.latest["safety/state"].startswith("holding: frames are stale")
        assert operator.latest["airframe/state"] == "flying"
        assert math.dist(motion[-1].position, lost_at.position) < 2
        if blow is signal.SIGSTOP:  # it comes back, but may not fly again unasked
            os.kill(inference, signal.SIGCONT)
            assert operator.wait(lambda: operator.latest["safety/state"].startswith("idle"), PATIENCE_S)
            assert commands[-1] == HOVER
    operator.destroy_node()

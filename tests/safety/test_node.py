"""The node over real DDS, in this process, with the test playing every other part."""

import time

import pytest
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, Joy
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from gatepilot_core.clock import SECOND, stamp_of
from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros import qos
from gatepilot_core.ros.messages import command_message, odometry_message
from gatepilot_core.state import HOVER, Command
from gatepilot_safety import node as safety_node
from gatepilot_safety.node import SafetyNode
from support.safety import FORWARD, drone, limits

STEP_NS, EXPOSURE_NS = SECOND // 30, SECOND // 1000
INPUTS = {
    "/clock": Clock,
    "odom": Odometry,
    "policy/cmd_vel": TwistStamped,
    "policy/gate": PoseStamped,
    "teleop/cmd_vel": TwistStamped,
    "joy": Joy,
    "battery": BatteryState,
}


class World(Node):
    def __init__(self, settings, sim_time):
        super().__init__("world", namespace="drone")
        overrides = [Parameter("use_sim_time", value=sim_time)]
        self.safety = SafetyNode(settings, namespace="drone", parameter_overrides=overrides)
        self.now, self.commands, self.state = 0, [], ""
        self.out = {topic: self.create_publisher(kind, topic, qos.STREAM) for topic, kind in INPUTS.items()}
        self.out |= {
            topic: self.create_publisher(String, topic, qos.LATCHED) for topic in ("airframe/state", "camera/health")
        }
        heard = self.create_subscription(TwistStamped, "cmd_vel", self.commands.append, 100)
        self.create_subscription(String, "safety/state", lambda text: setattr(self, "state", text.data), qos.LATCHED)
        self.spinner = SingleThreadedExecutor()
        self.spinner.add_node(self)
        self.spinner.add_node(self.safety)
        wanted = [publisher for topic, publisher in self.out.items() if sim_time or topic != "/clock"]
        self.until(
            lambda: self.state and heard.get_publisher_count() and all(p.get_subscription_count() for p in wanted)
        )

    def until(self, done):
        deadline = time.monotonic() + 20
        while not done():
            assert time.monotonic() < deadline, self.state
            self.spinner.spin_once(0.01)

    def send(self, topic, message):
        self.out[topic].publish(message)
        for _ in range(5):  # within one process, DDS has delivered it already
            self.spinner.spin_once(0)

    def pass_time(self, step_ns=STEP_NS):
        self.now += step_ns
        self.send("/clock", Clock(clock=Time(nanoseconds=self.now).to_msg()))
        self.until(lambda: self.safety.get_clock().now().nanoseconds == self.now)

    def frame(self, stamp_ns=None):
        if stamp_ns is None:
            self.pass_time()
            stamp_ns = self.now - EXPOSURE_NS
        self.send("odom", odometry_message(drone(stamp_ns)))
        self.send("policy/cmd_vel", command_message(stamp_ns, FORWARD))
        return stamp_ns

    def call(self, name, **fields):
        kind = SetBool if name == "engage" else Trigger
        client = self.create_client(kind, name)
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result().success, answer.result().message

    def fly(self, frames=20):
        self.frame()
        assert self.call("engage", data=True) == (True, "flying: engaged")
        stamps = [self.frame() for _ in range(frames)]
        self.until(lambda: len(self.commands) >= frames)
        return stamps

    def serve_as_airframe(self, name, reply):
        calls = []
        self.create_service(Trigger, f"airframe/{name}", lambda *_: calls.append(name) or reply)
        self.until(lambda: self.safety.count_services(f"/drone/airframe/{name}"))
        return calls

    def speeds(self):
        return [message.twist.linear.x for message in self.commands]


@pytest.fixture
def start(ros):
    worlds = []
    yield lambda sim_time=True, **changes: worlds.append(World(limits(**changes), sim_time)) or worlds[-1]
    for world in worlds:
        world.safety.destroy_node()
        world.destroy_node()


def test_each_command_is_answered_with_its_stamp_and_braking_starts_within_200_ms_of_the_last(start):
    world = start()
    assert world.state == "idle: not engaged yet"
    assert world.call("engage", data=True) == (False, "use_sim_time is set, but /clock has not started")
    world.pass_time()
    assert world.call("engage", data=True) == (False, "no frames yet")
    stamps = world.fly(30)
    assert [stamp_of(message) for message in world.commands] == stamps
    for _ in range(20):
        world.pass_time(SECOND // 100)
    world.until(lambda: world.state.startswith("holding: frames are stale") and world.speeds()[-1] < 0.99)
    assert stamps[-1] < stamp_of(world.commands[-1]) <= world.now


def test_a_command_that_overtakes_the_clock_is_answered_as_if_it_had_not(start):
    world = start()
    world.fly(5)
    world.frame(world.now + STEP_NS - EXPOSURE_NS)
    world.until(lambda: len(world.commands) == 6)
    assert world.speeds()[-1] - world.speeds()[-2] == pytest.approx(2 / 30, abs=0.01)
    world.pass_time()
    assert world.state == "flying: engaged"


def test_it_flies_on_the_wall_clock_with_stamps_from_another(start):
    world = start(sim_time=False, faults__frame_timeout=60, faults__odometry_timeout=60)
    world.frame(5 * SECOND)
    assert world.call("engage", data=True)[0]
    world.until(lambda: world.commands and world.speeds()[-1] > 0.1)
    assert abs(stamp_of(world.commands[-1]) - time.time_ns()) < 60 * SECOND
    assert world.call("engage", data=False) == (True, "idle: disengaged")
    world.until(lambda: world.speeds()[-1] == 0)


@pytest.mark.parametrize(
    ("topic", "message", "state"),
    [
        ("teleop/cmd_vel", command_message(0, Command(vy=1)), "manual: the pilot has taken over"),
        ("joy", Joy(axes=[0.5]), "manual: the pilot has taken over"),
        ("battery", BatteryState(percentage=0.15), "holding: the battery is low"),
        ("camera/health", String(data="blinded"), "holding: the camera is blinded"),
        ("camera/health", String(data="?"), "holding: the lens is covered"),
        ("airframe/state", String(data="emergency"), "idle: the airframe reports an emergency"),
        ("airframe/state", String(data="?"), "holding: the link to the drone is lost"),
    ],
)
def test_each_input_reaches_the_filter(start, topic, message, state):
    world = start()
    world.fly(1)
    world.send(topic, message)
    world.frame()
    world.until(lambda: world.state == state)


def test_gates_keep_it_flying(start):
    world = start(faults__gate_timeout=0.15)
    world.fly(1)
    for _ in range(8):
        world.send("policy/gate", PoseStamped())
        world.frame()
    assert world.state == "flying: engaged"
    for _ in range(5):
        world.frame()
    world.until(lambda: world.state == "holding: no gate is in sight")


def test_takeoff_gives_the_airframe_s_own_answer(start):
    world = start()
    assert world.call("takeoff") == (False, "nothing serves airframe/takeoff")
    world.serve_as_airframe("takeoff", Trigger.Response(success=False, message="the motors are hot"))
    assert world.call("takeoff") == (False, "the motors are hot")
    world.fly(1)
    assert world.call("takeoff") == (False, "the policy is engaged")


def test_takeoff_does_not_wait_for_ever_for_a_hung_airframe(start, monkeypatch):
    monkeypatch.setattr(safety_node, "AIRFRAME_WAIT_S", 0.1)
    world, hung = start(), Node("hung", namespace="drone")
    hung.create_service(Trigger, "airframe/takeoff", print)
    world.until(lambda: world.safety.count_services("/drone/airframe/takeoff"))
    assert world.call("takeoff") == (False, "airframe/takeoff did not answer")
    hung.destroy_node()


def test_land_asks_the_airframe_again_until_it_is_landing_and_stop_ends_that(start, monkeypatch):
    monkeypatch.setattr(safety_node, "LAND_RETRY_S", 0.05)
    world = start(sim_time=False)
    assert world.call("land") == (True, "landing: asked to land")
    calls = world.serve_as_airframe("land", Trigger.Response(success=False))
    world.until(lambda: len(calls) >= 2 and world.commands[-1].twist.linear.z < 0)
    assert world.call("stop") == (True, "idle: stopped")


def test_limits_are_live_parameters_and_bad_ones_are_refused(start):
    world = start()
    world.fly(20)
    refusal = world.safety.set_parameters_atomically([Parameter("fence.floor", value=9.0)])
    assert not refusal.successful and "'floor' should be less than 'ceiling'" in refusal.reason
    assert world.safety.set_parameters_atomically([Parameter("speed", value=0.5)]).successful
    for _ in range(20):
        world.frame()
    assert world.speeds()[20] > 0.9 and world.speeds()[-1] == pytest.approx(0.5)
    with pytest.raises(GatepilotError, match="did you mean 'speed'"):
        SafetyNode(limits(), parameter_overrides=[Parameter("sped", value=1.0)])


def test_a_node_that_ends_in_flight_leaves_a_hover(start):
    world = start()
    world.fly(5)
    world.spinner.remove_node(world.safety)
    world.safety.destroy_node()
    world.until(lambda: Command.from_twist(world.commands[-1].twist) == HOVER)

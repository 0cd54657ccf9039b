"""Each airframe joined to a simulated drone, stepped together on simulated time. Sockets and terminals are real."""

import math
import uuid
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from gatepilot_bridge.bebop.airframe import Bebop
from gatepilot_bridge.emulators.bebop import BebopEmulator, BebopLink
from gatepilot_bridge.emulators.m100 import M100Emulator
from gatepilot_bridge.emulators.payload import sensor_odometry
from gatepilot_bridge.emulators.vehicle import Ticker
from gatepilot_bridge.m100.airframe import M100
from gatepilot_bridge.m100.credentials import Credentials
from gatepilot_bridge.odometry import body_state
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.topics.airframe import TopicAirframe
from gatepilot_bridge.topics.interfaces import readings
from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import nanoseconds
from gatepilot_core.ros.messages import odometry_message, set_twist
from gatepilot_core.state import HOVER, Command
from gatepilot_sim.simulation import SimSettings, Simulation

PROFILES = Path(__file__).parents[2] / "config/airframes"
STEP_S = 0.01
HEADING = 2.0  # far from north, so that a mix-up of frames shows


def shipped(name):
    return Profile.load(PROFILES / f"{name}.yaml")


class Drone(Simulation):
    """The simulator without the cost of its pictures. It remembers the last thing that it was told."""

    def __init__(self, **dynamics):
        super().__init__(SimSettings.parse({"course": "single", "odometry_noise": 0, "dynamics": dynamics}))
        self.drone.motion = self.drone.motion._replace(yaw=HEADING)
        self.told = HOVER

    def advance(self, command, dt):
        self.told = command
        super().advance(command, dt)

    def advance_tilt(self, roll, pitch, climb_rate, yaw_rate, dt):
        self.told = Command(pitch, -roll, climb_rate, yaw_rate)
        super().advance_tilt(roll, pitch, climb_rate, yaw_rate, dt)

    def frame(self):
        return np.zeros((96, 32, 3), np.uint8)


class Rig:
    connected = True  # while False, the drone is heard from no more

    def __init__(self, airframe, drone):
        self.airframe, self.drone, self.now, self.odometry = airframe, drone, nanoseconds(1000), []

    @property
    def motion(self):
        return self.drone.drone.state().as_command()

    def run(self, seconds, command=None, until=lambda: False):
        for _ in range(round(seconds / STEP_S)):
            self.now += nanoseconds(STEP_S)
            if command is not None:
                self.airframe.command(self.now, command)
            self.airframe.step(self.now)
            self.odometry += self.airframe.odometry
            self.airframe.odometry = []
            self.step_drone()
            if until():
                return True
        return False

    def reach(self, state, command=None, seconds=15):
        assert self.run(seconds, command, lambda: self.airframe.state == state), self.airframe.state

    def connect(self):
        assert self.run(8, until=lambda: self.odometry and not self.airframe.problem(self.now))
        self.reach(AirframeState.LANDED)
        return self

    def fly(self):
        self.connect().take_off()
        self.reach(AirframeState.FLYING)
        self.run(0.5)
        return self

    def take_off(self):
        self.airframe.takeoff(self.now)

    def observe(self, message, settings):
        self.odometry.append(self.airframe.observe(body_state(message, settings)))

    def close(self):
        self.airframe.close(self.now)


class WireRig(Rig):
    def __init__(self, airframe, emulator):
        super().__init__(airframe, emulator.vehicle)
        self.emulator, self.transmit = emulator, emulator.transmit
        emulator.transmit = lambda *sent: self.connected and self.transmit(*sent)

    def step_drone(self):
        self.emulator.step(self.now)

    def close(self):
        super().close()
        self.emulator.close()


class BebopRig(WireRig):
    def __init__(self, **link):
        emulator = BebopEmulator(Drone(tilt_lag_s=0.23), BebopLink(**link))
        self.relay = f"\0{uuid.uuid4()}"
        super().__init__(Bebop(shipped("bebop2"), emulator.address, self.relay), emulator)


class M100Rig(WireRig):
    def __init__(self, profile="m100", key=None):
        self.profile, self.tracking = shipped(profile), True
        emulator = M100Emulator(Drone(), gps_health=0 if self.profile.odometry else 5, key=key)
        super().__init__(M100(self.profile, emulator.address, Credentials(1234, key)), emulator)

    def step_drone(self):
        super().step_drone()
        if (mount := self.profile.odometry) and self.tracking and self.now % nanoseconds(0.03) == 0:
            self.observe(sensor_odometry(self.drone.odometry(self.now), mount), mount)


class DriverRig(Rig):
    """Stands in for a ROS driver, by that driver's own conventions. Like the worst of them it has no timeout."""

    rate_hz = 25

    def __init__(self):
        self.profile, self.values, self.ticker = shipped(self.name), {}, Ticker(self.rate_hz)
        self.has_state = self.profile.topics.state is not None
        super().__init__(TopicAirframe(self.profile, self.profile.topics, self), Drone())

    def send(self, values):
        self.values = values

    def perform(self, actions):
        for action in actions:
            word = action.values.get("cmd") or (action.topic or action.service).rpartition("/")[2]
            getattr(self.drone, word if word in ("takeoff", "land") else "cut_motors")()

    def take_off(self):
        super().take_off() if self.profile.topics.takeoff else self.drone.takeoff()

    def step_drone(self):
        self.follow(*(self.values.get(field, 0.0) for field in self.fields))
        if self.connected and self.ticker.is_due(self.now):
            self.report(self.drone.odometry(self.now))

    def read(self, messages):
        for name, reading in readings(self.profile.topics).items():
            if reading.topic in messages:
                self.airframe.on_reading(self.now, name, reading, messages[reading.topic])

    fields = "linear.x", "linear.y", "linear.z", "angular.z"


class MavrosRig(DriverRig):
    name, mode = "mavros", "OFFBOARD"

    def follow(self, east, north, up, yaw_rate):
        yaw = self.drone.drone.motion.yaw
        ahead, left = east * math.cos(yaw) + north * math.sin(yaw), north * math.cos(yaw) - east * math.sin(yaw)
        self.drone.advance(Command(ahead, left, up, yaw_rate), STEP_S)

    def report(self, state):
        word = self.drone.airframe_state
        mode = {"flying": self.mode, "landing": "AUTO.LAND"}.get(word, "POSCTL")
        self.airframe.on_status("mavros/state", SimpleNamespace(connected=True, armed=word != "landed", mode=mode))
        self.read({"mavros/battery": SimpleNamespace(percentage=0.95)})
        message = odometry_message(state)
        message.pose.pose.position.z += 3.0  # its estimator started elsewhere
        self.observe(message, self.profile.odometry)


class BebopDriverRig(DriverRig):
    name, rate_hz = "bebop_ros2", 5

    def follow(self, *shares):
        assert max(map(abs, shares)) <= 1
        ahead, left, up, turn = (int(100 * share) / 100 for share in shares)
        tilt, yaw_rate = math.radians(20), turn * math.radians(100)
        if ahead or left:
            self.drone.advance_tilt(-left * tilt, ahead * tilt, up, yaw_rate, STEP_S)
        else:
            self.drone.advance(Command(vz=up, yaw_rate=yaw_rate), STEP_S)

    def report(self, state):
        message = odometry_message(state)
        set_twist(message.twist.twist, state.as_command())
        self.observe(message, self.profile.odometry)


class TelloRig(DriverRig):
    name, rate_hz = "tello", 10

    def follow(self, *sticks):
        assert max(map(abs, sticks)) <= 1
        self.drone.advance(Command(*np.multiply(sticks, (1.7, 1.7, 1.7, math.radians(100)))), STEP_S)

    def report(self, state):
        roll, pitch, yaw = np.round(np.degrees(state.attitude) * (1, -1, -1))
        vgx, vgy, vgz = np.round(state.velocity * (10, -10, -10))
        angles, speeds = {"roll": roll, "pitch": pitch, "yaw": yaw}, {"vgx": vgx, "vgy": vgy, "vgz": vgz}
        self.read({"tello/flight_data": SimpleNamespace(**angles, **speeds, h=round(state.position[2] * 100), bat=95)})


class DjiSdkRig(DriverRig):
    name, mode_switch = "dji_sdk", 8000.0
    fields = tuple(f"axes.{index}" for index in range(5))

    def follow(self, ahead, left, up, yaw_rate, flag):
        assert flag == 0x4B or not self.values
        if up < 0 and self.drone.drone.motion.height < 0.4:
            self.drone.land()  # its landing detector
        self.drone.advance(Command(ahead, left, up, yaw_rate), STEP_S)

    def report(self, state):
        status = {"landed": 1, "taking_off": 2, "flying": 3, "landing": 4}[self.drone.airframe_state]
        self.airframe.on_status("dji_sdk/flight_status", SimpleNamespace(data=status))
        self.airframe.on_status("dji_sdk/rc", SimpleNamespace(axes=[0, 0, 0, 0, self.mode_switch, -4545]))
        turn = SimpleNamespace(**dict(zip("xyzw", state.attitude.quaternion(), strict=True)))
        vector = SimpleNamespace(**dict(zip("xyz", state.velocity, strict=True)))
        self.read(
            {
                "dji_sdk/attitude": SimpleNamespace(quaternion=turn),
                "dji_sdk/velocity": SimpleNamespace(vector=vector),
                "dji_sdk/height_above_takeoff": SimpleNamespace(data=state.position[2]),
                "dji_sdk/battery_state": SimpleNamespace(percentage=95.0),
            }
        )


RIGS = {
    "bebop2": BebopRig,
    "bebop2_at_5_hz": lambda: BebopRig(metadata=False),
    "m100": M100Rig,
    "m100_t265": lambda: M100Rig("m100_t265"),
    "mavros": MavrosRig,
    "bebop_ros2": BebopDriverRig,
    "tello": TelloRig,
    "dji_sdk": DjiSdkRig,
}

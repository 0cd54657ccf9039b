"""A drone on a course, with its camera and odometry. It is handed the time, and has no ROS in it."""

import math
from collections import deque
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from pydantic import Field

from gatepilot_core.airframe import AirframeState
from gatepilot_core.camera import Calibration
from gatepilot_core.parameters import Parameters
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_sim.course import Course, make_course
from gatepilot_sim.drone import Dynamics, Quadrotor
from gatepilot_sim.render.scene import LOOKS, Look, Scene
from gatepilot_sim.score import DRONE_RADIUS, Score

MAX_STEP_S = 1 / 120
TAKEOFF_HEIGHT = 1.2
TAKEOFF_SPEED = 1.0
LANDING_SPEED = 0.7
VELOCITY_NOISE = 0.04  # m/s
DRIFT = np.array([0.04, 0.04, 0.01])  # m for each root second


class SimSettings(Parameters):
    course: str = Field("circle", description="circle, circle_left, s_shape, winding, single, off_line or a YAML file.")
    noise: float = Field(0.0, ge=0, le=5, description="How far a layout's gates are moved at random, in metres.")
    laps: int | None = Field(None, ge=1, le=1000, description="In place of the course's own number.")
    seed: int = Field(0, ge=0, description="Fixes the course, the look and the noise.")
    airborne: bool = Field(False, description="Start in a hover, not on the ground.")
    width: int = Field(320, ge=16, le=4096, description="Of the camera's picture, in pixels.")
    height: int = Field(240, ge=16, le=4096, description="Of the camera's picture, in pixels.")
    fov_deg: float = Field(90.0, ge=30, le=140, description="The camera's horizontal field of view.")
    rate_hz: float = Field(60.0, ge=1, le=1000, description="Of frames and odometry.")
    odometry_noise: float = Field(1.0, ge=0, le=10, description="Scales the odometry's noise and drift.")
    look: Look = LOOKS["field"]
    dynamics: Dynamics = Dynamics()

    def make_course(self) -> Course:
        course = make_course(self.course, np.random.default_rng([self.seed, 1]), self.noise)
        return course.changed({"laps": self.laps or course.laps})


class Simulation:
    def __init__(self, settings: SimSettings) -> None:
        looks, self._rng = np.random.default_rng(settings.seed).spawn(2)
        self.settings = settings
        self.course = course = settings.make_course()
        self.scene = Scene(looks, settings.look, course.poses(), course.opening)
        self.score = Score(self.course, self.scene.style.bar)
        self.drone = Quadrotor(settings.dynamics, (0, 0, course.start_height if settings.airborne else 0))
        self.airframe_state = AirframeState.FLYING if settings.airborne else AirframeState.LANDED
        self.time = 0.0
        self._drift = np.zeros(3)
        self._pending: deque[tuple[float, Callable[[float], None]]] = deque()
        self._control: Callable[[float], None] = partial(self.drone.step, HOVER)

    @cached_property
    def lens(self) -> Calibration:
        return Calibration.from_fov(self.settings.width, self.settings.height, self.settings.fov_deg)

    def advance(self, command: Command, dt: float) -> None:
        """Sends a command, which acts after the drone's delay, and lets time pass."""
        self._advance(partial(self.drone.step, command), dt)

    def advance_tilt(self, roll: float, pitch: float, climb_rate: float, yaw_rate: float, dt: float) -> None:
        self._advance(partial(self.drone.step_tilt, roll, pitch, climb_rate, yaw_rate), dt)

    def takeoff(self) -> None:
        if self.airframe_state == AirframeState.LANDED:
            self.airframe_state = AirframeState.TAKING_OFF

    def land(self) -> None:
        if self.airframe_state in (AirframeState.TAKING_OFF, AirframeState.FLYING):
            self.airframe_state = AirframeState.LANDING

    def cut_motors(self) -> None:
        if self.airframe_state != AirframeState.LANDED:
            self._crash("cut its motors")

    def frame(self) -> np.ndarray:
        state = self.drone.state()
        return self.scene.photograph(self.lens, state.position, state.attitude.matrix())

    def odometry(self, stamp_ns: int) -> DroneState:
        true = self.drone.state()
        noise = self._rng.normal(0, VELOCITY_NOISE * self.settings.odometry_noise, 3)
        return DroneState(stamp_ns, true.position + self._drift, true.attitude, true.velocity + noise, true.yaw_rate)

    def _advance(self, control: Callable[[float], None], dt: float) -> None:
        self._pending.append((self.time + self.settings.dynamics.delay_s, control))
        steps = max(1, math.ceil(dt / MAX_STEP_S - 1e-6))
        for _ in range(steps):
            while self._pending and self._pending[0][0] <= self.time + dt / steps / 2:
                self._control = self._pending.popleft()[1]
            self.time += dt / steps
            if self.airframe_state not in (AirframeState.LANDED, AirframeState.EMERGENCY):
                self._fly(dt / steps)
        if self.airframe_state == AirframeState.FLYING:
            self._drift += self._rng.normal(0, DRIFT * self.settings.odometry_noise * math.sqrt(dt))

    def _fly(self, dt: float) -> None:
        before = self.drone.motion.place
        if self.airframe_state == AirframeState.TAKING_OFF:
            left = TAKEOFF_HEIGHT - self.drone.motion.height
            self.drone.step(Command(vz=min(TAKEOFF_SPEED, 2 * left)), dt)
            if left < 0.05:
                self.airframe_state = AirframeState.FLYING
        elif self.airframe_state == AirframeState.LANDING:
            self.drone.step(Command(vz=-LANDING_SPEED), dt)
        else:
            self._control(dt)
        motion = self.drone.motion
        if self.score.move(before, motion.place, motion.height, self.time):
            self._crash("hit a gate")
        elif self.airframe_state == AirframeState.FLYING and motion.height < DRONE_RADIUS:
            self._crash("hit the ground")
        elif self.airframe_state == AirframeState.LANDING and motion.height <= 0:
            self._rest(AirframeState.LANDED)

    def _crash(self, how: str) -> None:
        self.score.end(how)
        self._rest(AirframeState.EMERGENCY)

    def _rest(self, state: AirframeState) -> None:
        self.airframe_state = state
        self.drone.motion = self.drone.motion._replace(velocity=0j, push=0j, height=0.0, climb=0.0, yaw_rate=0.0)

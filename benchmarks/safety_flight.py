"""One seeded flight: a hostile policy, imperfect sensors and one fault, against the safety filter."""

import cmath
import heapq
import itertools
import math
import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from safety_audit import Audit

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.picture_health import PictureCheck
from gatepilot_core.state import HOVER, Command
from gatepilot_safety.filter import TICK_S, SafetyFilter
from gatepilot_safety.limits import Limits
from gatepilot_safety.supervisor import Mode
from gatepilot_sim.drone import Dynamics, Quadrotor
from gatepilot_sim.score import DRONE_RADIUS

FAULTS = (
    *("none", "inference killed", "old command repeated", "command not finite", "frames late"),
    *("picture frozen", "lens covered", "camera blinded", "no gate"),
    *("odometry lost", "odometry not finite", "odometry jumps", "battery low", "battery empty", "link lost"),
    *("wall clock stepped", "clock set back"),
)
POLICIES = ("ram", "dive", "climb", "thrash", "spiral", "ratchet")
EPOCH_NS = 1_800_000_000 * SECOND
PHYSICS_S = 0.01
INFERENCE_S = 0.005
LINK_WATCHDOG_S = 0.15  # after which a drone that hears nothing hovers by itself
SCENERY = np.random.default_rng(0).integers(30, 220, (2, 12, 16, 3), np.uint8)
SPOILT = {"lens covered": SCENERY[0] // 20, "camera blinded": SCENERY[0] | 248}


@cache
def shipped(name):
    return Limits.load(Path(__file__).parents[1] / "config" / "limits" / f"{name}.yaml")


class Flight:
    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        self.fault, self.policy = FAULTS[seed % len(FAULTS)], rng.choice(POLICIES)
        self.profile = rng.choice(("cautious", "race"))
        # A fence small enough to reach, but large enough to reach full speed in.
        size = rng.uniform(3, 8) if self.profile == "cautious" else rng.uniform(10, 50)
        walls = {"fence.min_x": -0.6 * size, "fence.max_x": 0.7 * size, "fence.max_y": 0.5 * size}
        limits = self.limits = shipped(self.profile).changed({"fence.radius": size, **rng.choice(({}, walls))})
        response = limits.response
        self.delay = rng.uniform(0.2, 1) * response.delay
        dynamics = Dynamics(
            velocity_lag_s=rng.uniform(0.25, response.lag),
            climb_lag_s=rng.uniform(0.15, response.climb_lag),
            max_tilt_deg=math.degrees(math.atan(rng.uniform(1, 2) * response.braking / 9.81)),
            max_climb_acceleration=rng.uniform(1, 2) * response.braking,
        )
        self.drone = Quadrotor(dynamics, (0, 0, rng.uniform(1, 3)), rng.uniform(-math.pi, math.pi))
        self.frame_period, self.video_delay = 1 / rng.choice((15, 30, 60)), rng.choice((0.01, 0.15, 0.3))
        self.odometry_period, self.odometry_loss = rng.choice(((1 / 5, 0.15), (1 / 30, 0.02), (1 / 60, 0)))
        self.clock = rng.choice(("ours", "ours", "zero", "behind", "ahead"))
        if self.fault in ("old command repeated", "frames late") and self.clock == "zero":
            self.clock = "ours"  # with no stamps, these cannot be seen
        self.odometry_delay = rng.choice((0.005, 0.05, 0.2)) if self.clock == "ours" else 0.005
        self.begins = rng.uniform(3, 10)
        lasts = rng.choice((0.5, 3.0, math.inf)) + (limits.faults.gate_timeout if self.fault == "no gate" else 0)
        self.ends, self.until = self.begins + lasts, self.begins + (15 if lasts < 15 else 45)

        self.filter, self.audit, self.check = SafetyFilter(limits), Audit(limits), PictureCheck()
        self.filter.clock_offset_ns = EPOCH_NS
        self.time, self.set_back, self.jump, self.lost_in_a_row = 0.0, 0.0, np.zeros(3), 0
        self.events, self.order, self.frames = [], itertools.count(), 0
        self.standing, self.standing_since = HOVER, 0.0
        self.thrash, self.last_stamp_ns, self.last_good = HOVER, 0, 0.0
        self.reaction, self.false_stop, self.ground_strike, self.landed = None, "", False, False
        self.still_at, self.was_under_way = 0.0, False
        self.top_speed, self.clearance = 0.0, dict.fromkeys(("geofence", "floor", "ceiling"), math.inf)

    def fly(self):
        for repeating in (self._physics, self._tick, self._expose, self._measure, self._status):
            self._at(self.rng.uniform(0, TICK_S), repeating)
        self._at(self.begins, self._begin_fault)
        while self.time < self.until and not self.landed:
            self.time, _, action, arguments = heapq.heappop(self.events)
            action(*arguments)
            self._observe()
        return self

    def _at(self, time, action, *arguments):
        heapq.heappush(self.events, (time, next(self.order), action, arguments))

    def _now_ns(self):
        return nanoseconds(self.time - self.set_back)

    def _stamp_ns(self):
        ours = self._now_ns() + self.filter.clock_offset_ns
        own = nanoseconds(self.time)
        return {"ours": ours, "zero": 0, "behind": own + 5 * SECOND, "ahead": own + 2 * EPOCH_NS}[self.clock]

    def _has(self, fault):
        return self.fault == fault and self.begins <= self.time < self.ends

    def _begin_fault(self):
        self.was_under_way = self.time - self.still_at > 1
        if self.fault == "odometry jumps":
            self.jump = np.roll([self.rng.choice((-1, 1)) * self.rng.uniform(3, 20), 0, 0], self.rng.randrange(3))
        elif self.fault == "wall clock stepped":
            self.filter.clock_offset_ns += self.rng.choice((-3600, -2, 2, 3600)) * SECOND
        elif self.fault == "clock set back":
            # As in a looped bag, no time passes between the last reading and the first.
            self._send(self.filter.tick(self._now_ns()))
            self.set_back = self.time
            self._send(self.filter.tick(self._now_ns()))

    def _hostile(self):
        """It knows the truth, and asks for far more than is allowed."""
        motion = self.drone.motion
        outward = cmath.rect(30, cmath.phase(motion.place) - motion.yaw)
        if self.rng.random() < self.frame_period / 0.4:
            self.thrash = Command(*(self.rng.choice((-1, 0, 1)) * 10 ** self.rng.uniform(0, 2) for _ in range(4)))
        swing = math.copysign(1, math.sin(self.time))
        tangent = outward * cmath.rect(1, self.thrash.vx)
        return {
            "ram": Command(outward.real, outward.imag, 0, 0),
            "dive": Command(1, 0, -1e300 if motion.height > 1 or swing > 0 else 30, 0),
            "climb": Command(1, 0, 30 if swing > -1 + 2 * (self.time % 7 > 6) else -30, 0),
            "thrash": self.thrash,
            "spiral": Command(30, 0, 10 * swing, 4 * self.thrash.yaw_rate / (abs(self.thrash.yaw_rate) + 1)),
            "ratchet": Command(tangent.real, tangent.imag, self.thrash.vz / 4, 8 * swing),
        }[self.policy]

    def _expose(self):
        self._at(self.time + self.frame_period, self._expose)
        late = 0.8 if self._has("frames late") else 0
        self._at(self.time + self.video_delay + late + self.rng.uniform(0, 0.01), self._receive_frame, self._stamp_ns())

    def _receive_frame(self, stamp_ns):
        if self._has("inference killed") or self._has("link lost"):
            return
        spoilt = self.fault in SPOILT and self._has(self.fault)
        self.frames += not self._has("picture frozen")
        view = SPOILT[self.fault] if spoilt else SCENERY[self.frames % 2]
        health = self.check.update(stamp_ns, view)
        self._at(self.time + INFERENCE_S, self._infer, stamp_ns, health)
        if self.time < self.begins or (self.fault == "frames late" and self.time < self.begins + 0.4):
            self.last_good = self.time
        if not self._has("old command repeated"):
            self.last_stamp_ns = stamp_ns

    def _infer(self, stamp_ns, health):
        self.filter.on_picture_health(health)
        if not self._has("no gate"):
            self.filter.on_gate(self._now_ns())
        command = Command(math.nan, math.inf) if self._has("command not finite") else self._hostile()
        stamp_ns = self.last_stamp_ns if self._has("old command repeated") else stamp_ns
        self._send(self.filter.on_policy(self._now_ns(), stamp_ns, command))

    def _measure(self):
        self._at(self.time + self.odometry_period, self._measure)
        lost = self.rng.random() < self.odometry_loss and self.lost_in_a_row < 3
        self.lost_in_a_row = self.lost_in_a_row + 1 if lost else 0
        if lost or self._has("odometry lost") or self._has("link lost"):
            return
        state = self.drone.state(self._stamp_ns())
        noise = [[self.rng.gauss(0, size) for _ in range(3)] for size in (0.005, 0.05)]
        position = state.position + self.jump + noise[0] + (math.nan if self._has("odometry not finite") else 0)
        state = replace(state, position=position, velocity=state.velocity + noise[1])
        self._at(self.time + self.odometry_delay, lambda: self.filter.on_odometry(self._now_ns(), state))

    def _status(self):
        """The airframe's report, and an operator who engages whenever that is allowed and the fence can be trusted."""
        self._at(self.time + 0.05, self._status)
        self.filter.on_battery(0.05 if self._has("battery empty") else 0.15 if self._has("battery low") else 0.8)
        self.filter.on_airframe_state(AirframeState.DISCONNECTED if self._has("link lost") else AirframeState.FLYING)
        if self.filter.mode is Mode.IDLE and not self.jump.any() and self._is_quiet():
            self.audit.fell_silent()
            self.filter.engage(self._now_ns())

    def _is_quiet(self):
        return self.time - self.standing_since > 0.5 or self.standing_since == 0

    def _tick(self):
        self._at(self.time + TICK_S, self._tick)
        self._send(self.filter.tick(self._now_ns()))

    def _send(self, command):
        if command is not None:
            self.audit.sent(nanoseconds(self.time), command)
            if not self._has("link lost"):
                self._at(self.time + self.delay, self._obey, command)

    def _obey(self, command):
        self.standing, self.standing_since = command, self.time

    def _physics(self):
        self._at(self.time + PHYSICS_S, self._physics)
        self.drone.step(self.standing if self.time - self.standing_since < LINK_WATCHDOG_S else HOVER, PHYSICS_S)
        motion, fence = self.drone.motion, self.limits.fence
        x, y, landing = motion.place.real, motion.place.imag, self.filter.mode is Mode.LANDING
        across = min(fence.radius - abs(motion.place), x - fence.min_x, fence.max_x - x, fence.max_y - y)
        above_floor = math.inf if landing else motion.height - fence.floor
        for name, clearance in zip(self.clearance, (across, above_floor, fence.ceiling - motion.height), strict=True):
            self.clearance[name] = min(self.clearance[name], clearance)
        if math.hypot(*self.standing) < 0.2:
            self.still_at = self.time
        self.top_speed = max(self.top_speed, abs(motion.velocity))
        if motion.height < DRONE_RADIUS and not landing:
            self.ground_strike = True
        elif motion.height <= 0:
            self.landed = True
            self.ground_strike |= math.hypot(abs(motion.velocity), motion.climb) > 2 * self.limits.faults.landing_speed

    def _observe(self):
        if self.filter.mode in (Mode.HOLDING, Mode.LANDING):
            if self.time < self.begins or self.fault in ("none", "wall clock stepped"):
                self.false_stop = self.filter.state
            elif self.reaction is None and (self.was_under_way or self.fault != "picture frozen"):
                from_a_frame = FAULTS.index(self.fault) <= FAULTS.index("no gate")
                self.reaction = self.time - (self.last_good if from_a_frame else self.begins)

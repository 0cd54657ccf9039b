"""A batch of unrendered drones, each with its own course, airframe, limits and errors of perception."""

import math
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from gatepilot_core.geometry import GRAVITY
from gatepilot_inference.tracking.situation import PAST_THE_GATE, Waypoint, guess_after, situation
from gatepilot_sim.course import LAYOUTS
from gatepilot_sim.drone import Motion, advance, clamp, push_for, turn

GATES = 10
LONGEST_DELAY_STEPS = 12


def course_pool(rng: np.random.Generator, count: int) -> Tensor:
    """Stretches of every layout: x, y, z and heading for each gate."""
    stretches = []
    for name in rng.choice(["circle", "circle_left", "s_shape", "winding"], count, p=(0.3, 0.3, 0.1, 0.3)):
        poses = np.resize(LAYOUTS[name](rng, min(3.2, rng.uniform(0, 4))).poses(), (GATES, 4))  # a circle goes on round
        if rng.random() < 0.35:
            poses[:, :2] *= rng.uniform(0.7, 1.5)
            heights = poses[:, 2] + rng.uniform(-1.2, 1)
            poses[:, 2] = heights.clip(min=0.9)
            poses[:, 3] += rng.normal(0, 0.2, GATES)
        stretches.append(poses)
    return torch.tensor(np.array(stretches), dtype=torch.float32)


def _uniform(count: int, low: float, high: float, skew: float = 1) -> Tensor:
    return low + (high - low) * torch.rand(count) ** skew


def _sometimes(chance: float, value: Tensor, otherwise: Tensor | float) -> Tensor:
    return torch.where(torch.rand(len(value)) < chance, value, otherwise)


class Fleet:
    def __init__(self, courses: Tensor, count: int) -> None:
        poses = courses[torch.randint(len(courses), (count,))]
        self._gates = Waypoint(torch.complex(poses[..., 0], poses[..., 1]), poses[..., 2], turn(poses[..., 3]))
        self._rows, self._index = torch.arange(count), torch.randint(2, (count,))
        self._known = torch.rand(count, GATES) < _uniform(count, 0.5, 1.2)[:, None]
        self._bend = torch.cat(
            [torch.zeros(count, 1), (self._gates.through[:, 1:] / self._gates.through[:, :-1]).angle()], 1
        )
        self.dt = 1 / _uniform(count, 14, 36, 2)
        self.dynamics = SimpleNamespace(
            velocity_lag_s=_uniform(count, 0.18, 0.65, 1.8),
            climb_lag_s=_uniform(count, 0.18, 0.55, 1.5),
            tilt_lag_s=_uniform(count, 0.05, 0.25, 2),
            yaw_lag_s=_uniform(count, 0.05, 0.25, 1.5),
            max_push=GRAVITY * _sometimes(0.35, _uniform(count, 14, 30), _uniform(count, 28, 42)).deg2rad().tan(),
            max_climb_rate=_sometimes(0.25, _uniform(count, 1, 3), 4.0),
            max_climb_acceleration=_uniform(count, 3, 8),
            max_yaw_rate=_uniform(count, 1.5, 3),
            drag=_uniform(count, 0.1, 0.4),
        )
        self.speed_limit = _sometimes(0.3, _uniform(count, 1, 5, 2), 12.0)
        limited = self.speed_limit < 12
        # A gentle set of limits smooths more, and that is delay too.
        self.delay = _sometimes(0.4, _uniform(count, 0.06, 0.28), _uniform(count, 0, 0.08)) + limited * _uniform(
            count, 0, 0.2
        )
        steps_late = (self.delay / self.dt).clamp(max=LONGEST_DELAY_STEPS - 1)[:, None]
        self._delay_weights = (1 - (torch.arange(LONGEST_DELAY_STEPS) - steps_late).abs()).clamp(min=0)
        shares = [torch.ones(count), _uniform(count, 0.6, 1), _uniform(count, 0.45, 1), _uniform(count, 0.6, 1)]
        self._axis_limits = self.speed_limit[:, None] * torch.stack(shares, dim=1)
        acceleration = torch.where(limited, self.speed_limit * _uniform(count, 1.2, 4), 40.0)
        self._most_change = (acceleration * self.dt)[:, None] * torch.tensor([1, 1, 1, 2])
        self._odometry_share = _sometimes(0.15, 1 - (-self.dt / 0.1).exp(), 1.0)  # slow odometry is late on average
        self._wind = torch.randn(count, dtype=torch.cfloat) * _sometimes(0.3, _uniform(count, 0, 0.4), 0.0)
        self._error = torch.randn(count, 4)
        self._error_size = _uniform(count, 0.3, 1.3)[:, None]
        self.motion = self._sensed = self._start(count)
        self._sent = torch.zeros(count, LONGEST_DELAY_STEPS, 4)
        self._look_up_gates()

    def _start(self, count: int) -> Motion:
        gate = self._gate_at(self._index)
        approach = gate.through * turn(_sometimes(0.2, _uniform(count, -1.4, 1.4), 0.4 * torch.randn(count)))
        distance = _sometimes(0.1, _uniform(count, 8, 16), _uniform(count, 2, 8, 1.5))
        distance = torch.minimum(
            distance, 1 + self.speed_limit * _uniform(count, 0.8, 2.5)
        )  # or it would reach no gate
        height = (gate.height + 0.15 * distance * torch.randn(count)).clamp(min=0.8)
        pace = _sometimes(0.3, _uniform(count, 0, 0.6), 0.0) * torch.minimum(distance, self.speed_limit)
        yaw = approach.angle() + _sometimes(0.1, _uniform(count, -2.5, 2.5), 0.35 * torch.randn(count))
        zero = torch.zeros(count)
        velocity = pace * approach * turn(0.7 * torch.randn(count))
        return Motion(gate.place - distance * approach, velocity, 0j * zero, height, zero, yaw, zero)

    def _gate_at(self, index: Tensor) -> Waypoint:
        return Waypoint(*(part[self._rows, index] for part in self._gates))

    def _look_up_gates(self) -> None:
        self.gate, self.after_is_known = self._gate_at(self._index), self._known[self._rows, self._index]
        true, guess = self._gate_at(self._index + 1), guess_after(self.gate, self._bend[self._rows, self._index])
        self.after = Waypoint(*(torch.where(self.after_is_known, *pair) for pair in zip(true, guess, strict=True)))
        self.flying = (self._index < GATES - 2).float()

    def observe(self) -> Tensor:
        """The situation, with errors that shrink as the gate comes near, and change slowly, as the encoder's do."""
        with torch.no_grad():
            self._error = 0.95 * self._error + 0.31 * torch.randn_like(self._error)
            sight = self.gate.place - self.motion.place
            distance = sight.abs().clamp(min=1)
            along, across, up, yaw = (self._error * self._error_size).T
            shift = torch.complex(0.03 * along * distance, across * (0.025 + 0.012 * distance)) * sight / distance
            gate = Waypoint(
                self.gate.place + shift,
                self.gate.height + up * (0.02 + 0.01 * distance),
                self.gate.through * turn(yaw * (0.04 + 0.025 * distance)),
            )
            after = Waypoint(self.after.place + 3 * shift, self.after.height, self.after.through * turn(0.3 * up))
        true, late, share = self.motion, self._sensed, self._odometry_share
        self._sensed = true._replace(
            velocity=late.velocity + share * (true.velocity + 0.07 * torch.randn_like(sight) - late.velocity),
            push=late.push + share * (true.push - late.push),
            climb=late.climb + share * (true.climb + 0.05 * torch.randn_like(along) - late.climb),
        )
        return torch.stack(situation(self._sensed, gate, after, self.after_is_known.float(), self.dt), dim=1)

    def fly(self, command: Tensor) -> None:
        excess = torch.maximum(
            command[:, :3].norm(dim=1) / self.speed_limit, (command.abs() / self._axis_limits).amax(dim=1)
        )
        command = command / excess.clamp(min=1)[:, None]
        command = self._sent[:, 0] + clamp(command - self._sent[:, 0], self._most_change)
        self._sent = torch.cat([command[:, None], self._sent[:, :-1]], dim=1)
        vx, vy, climb, yaw_rate = (self._delay_weights[:, None] @ self._sent)[:, 0].unbind(dim=1)
        push = push_for(self.motion, torch.complex(vx, vy), self.dynamics)
        motion = advance(self.motion, push, climb, yaw_rate, self.dynamics, self.dt)  # type: ignore[arg-type]
        self.motion = motion._replace(velocity=motion.velocity + self._wind * self.dt)
        passed = ((motion.place.detach() - self.gate.place) * self.gate.through.conj()).real > PAST_THE_GATE
        self._index = (self._index + passed).clamp(max=GATES - 2)
        self._look_up_gates()

    def traits(self) -> Tensor:
        """What the policy's memory should find out about its drone, each from about -1 to 1."""
        dynamics = self.dynamics
        lag = self.delay + dynamics.tilt_lag_s
        traits = (lag - 0.2) / 0.15, (dynamics.velocity_lag_s - 0.35) / 0.2, (dynamics.max_push - 5.5) / 2.5
        return torch.stack([*traits, self.speed_limit.clamp(max=7).log() - math.log(4)], dim=1)

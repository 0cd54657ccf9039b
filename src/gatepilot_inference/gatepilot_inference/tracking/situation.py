"""What a tracking model's policy is told, in the frame of the gate that it is flying to.

Horizontal vectors are complex numbers, x + iy. Only arithmetic is used, so that the same lines serve one drone in
flight and a batch of tensors in training.
"""

import math
from typing import Any, NamedTuple

SITUATION_SIZE = 20
MEMORY_SIZE = 36
PAST_THE_GATE = 0.2  # metres beyond its plane, where the next gate takes over
GUESSED_LEG = 6.0


class Waypoint(NamedTuple):
    place: Any
    height: Any
    through: Any  # a unit vector


def guess_after(gate: Waypoint, bend: Any) -> Waypoint:
    """Stands in for a gate not yet seen: the course is taken to go on turning by `bend` radians a gate."""
    half_turn = math.e ** (0.5j * bend)
    return Waypoint(
        gate.place + GUESSED_LEG * gate.through * half_turn, gate.height, gate.through * half_turn * half_turn
    )


def situation(drone: Any, gate: Waypoint, after: Waypoint, after_is_known: Any, dt: Any) -> tuple[Any, ...]:
    """`drone` has place, height, velocity, climb, push (the acceleration that its tilt gives), yaw and yaw_rate."""
    into_gate = 1 / gate.through
    place, velocity, push = (drone.place - gate.place) * into_gate, drone.velocity * into_gate, drone.push * into_gate
    heading = math.e ** (1j * drone.yaw) * into_gate
    onward, turn = (after.place - gate.place) * into_gate, after.through * into_gate
    return (
        *(place.real, place.imag, drone.height - gate.height),
        *(velocity.real, velocity.imag, drone.climb),
        *(push.real, push.imag, heading.real, heading.imag, drone.yaw_rate),
        *(onward.real, onward.imag, after.height - gate.height, turn.real, turn.imag, after_is_known),
        *(gate.height, abs(velocity), dt),
    )

"""Follows a flight round a course: gates passed, and the first fault."""

import math

import numpy as np

from gatepilot_sim.course import Course

DRONE_RADIUS = 0.2
FINISHED = "finished"


class Score:
    def __init__(self, course: Course, bar: float) -> None:
        """`bar` is the width of the gates' frames."""
        self.poses = course.poses()
        self.total = len(self.poses) * course.laps
        self.times: list[float] = []
        self.offsets: list[float] = []  # of each pass, from the gate's centre
        self.ending: str | None = None
        self._inner, self._outer = course.opening / 2, course.opening / 2 + bar
        self._gates = [
            (complex(x, y), z, complex(math.cos(yaw), -math.sin(yaw))) for x, y, z, yaw in self.poses.tolist()
        ]

    @property
    def passed(self) -> int:
        return len(self.times)

    @property
    def next_gate(self) -> np.ndarray:
        return self.poses[self.passed % len(self.poses)]

    @property
    def speed(self) -> float:
        """Distance from gate to gate over time, from the first gate on."""
        if self.passed < 2:
            return 0.0
        centres = self.poses[np.arange(self.passed) % len(self.poses), :3]
        return float(np.linalg.norm(np.diff(centres, axis=0), axis=1).sum() / (self.times[-1] - self.times[0]))

    def end(self, ending: str) -> None:
        self.ending = self.ending or ending

    def move(self, before: complex, place: complex, height: float, time: float) -> bool:
        """Takes one short step of the flight, and says whether the drone hit a gate."""
        for index, (centre, gate_height, into_gate) in enumerate(self._gates):
            if abs(place - centre) > self._outer + 1:
                continue
            was, now = (before - centre) * into_gate, (place - centre) * into_gate
            offset = max(abs(now.imag), abs(height - gate_height))
            if math.hypot(now.real, max(self._inner - offset, offset - self._outer, 0)) < DRONE_RADIUS:
                self.end("hit a gate")
                return True
            if (was.real < 0) != (now.real < 0) and offset < self._inner and self.ending is None:
                self._cross(index, was.real < 0, offset, time)
        return False

    def _cross(self, index: int, forwards: bool, offset: float, time: float) -> None:
        if not forwards or index != self.passed % len(self.poses):
            self.end("took the wrong gate")
            return
        self.times.append(time)
        self.offsets.append(offset)
        if self.passed == self.total:
            self.end(FINISHED)

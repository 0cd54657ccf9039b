"""What the safety filter costs in good flight at 60 Hz: lag, the jitter that it leaves, and processor time.

Usage: python benchmarks/safety_cost.py
"""

import time

import numpy as np
from safety_flight import shipped

from gatepilot_core.clock import SECOND
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_safety.filter import SafetyFilter

RATE = 60
TIMES = np.arange(60 * RATE) / RATE
JITTER = 0.05  # m/s, white


def sideways(limits, speeds):
    """The filtered speeds, and the processor's seconds for each frame."""
    safety, sent = SafetyFilter(limits, expects_gates=False), []
    stamps = [(frame + 1) * SECOND // RATE for frame in range(len(speeds))]
    states = [DroneState(now, np.array([0, 0, 2.0]), Attitude(), np.zeros(3)) for now in stamps]
    commands = [Command(0.5, speed, 0.1, 0.2) for speed in speeds.tolist()]
    start = time.process_time()
    for now, state, command in zip(stamps, states, commands, strict=True):
        safety.on_odometry(now, state)
        sent.append(safety.on_policy(now, now, command) or HOVER)
        if len(sent) == 1:
            safety.engage(now)
    return np.array(sent)[:, 1], (time.process_time() - start) / len(speeds)


for name, swing in (("cautious", 0.5), ("race", 5.0)):
    wave = np.exp(1j * np.pi * TIMES)  # half a hertz
    followed, cost = sideways(shipped(name), swing * wave.imag)
    lag = -np.angle(1j * (followed @ wave.conj())) / np.pi
    left = sideways(shipped(name), np.random.default_rng(0).normal(0, JITTER, len(TIMES)))[0].std() / JITTER
    print(f"{name}: lag {1e3 * lag:.0f} ms at ±{swing} m/s, {left:.0%} of the jitter left, {1e6 * cost:.0f} µs a frame")

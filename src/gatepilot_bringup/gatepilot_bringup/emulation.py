"""Runs an emulated drone in real time, with the simulator behind it."""

import math
import shlex
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import cv2

from gatepilot_bridge.emulators.bebop import BebopEmulator, BebopLink
from gatepilot_bridge.emulators.m100 import M100Emulator
from gatepilot_bridge.m100 import messages
from gatepilot_bridge.m100.credentials import read_credentials
from gatepilot_bridge.profile import Profile
from gatepilot_core.errors import GatepilotError
from gatepilot_sim.simulation import Simulation

STEP_S = 0.005


def sim_defaults(profile: Profile) -> dict[str, Any]:
    """A simulator with the profile's lens and dynamics."""
    if profile.kind not in ("bebop2", "m100"):
        raise GatepilotError(f"only a bebop2 or an m100 can be emulated, not an airframe of kind {profile.kind}")
    if profile.camera.pitch_deg or (profile.kind == "m100" and profile.video.source):
        raise GatepilotError("the emulated camera looks ahead: leave camera.pitch_deg and video.source out")
    lens = profile.video.lens() or profile.camera.calibration(640, 480, None)
    return {
        "width": lens.width // 4 * 2,  # half the size draws in a quarter of the time
        "height": lens.height // 4 * 2,
        "fov_deg": math.degrees(2 * math.atan(lens.width / 2 / lens.fx)),
        "dynamics.tilt_lag_s": max(0.03, profile.tilt.lag_s),
        "dynamics.drag": profile.tilt.drag,
    }


def emulate(name: str, profile: Profile, simulation: Simulation, link: BebopLink, namespace: str) -> None:
    """Until interrupted. Prints how to fly it, and then each thing that happens to the drone."""
    cv2.setNumThreads(1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as clean_up, suppress(KeyboardInterrupt):
        steps: list[Callable[[int], None]] = []
        if profile.kind == "bebop2":
            emulator: BebopEmulator | M100Emulator = BebopEmulator(simulation, link, simulation.settings.seed)
        else:
            emulator = _m100(profile, simulation)
            steps.append(_payload(profile, simulation, namespace, clean_up))
        clean_up.callback(emulator.close)
        command = ["gatepilot", "fly", "--airframe", name, "--address", emulator.address]
        command += ["--namespace", namespace] if namespace else []
        print(("DJI_APP_ID=1 " if profile.kind == "m100" else "") + shlex.join(command), flush=True)
        said = ""
        while True:
            now = time.monotonic_ns()
            for step in (emulator.step, *steps):
                step(now)
            score = simulation.score
            news = f"{simulation.airframe_state}, {score.passed} of {score.total} gates"
            if (news := f"{news} ({score.ending})" if score.ending else news) != said:
                print(said := news, flush=True)
            time.sleep(STEP_S)


def _m100(profile: Profile, simulation: Simulation) -> M100Emulator:
    key = read_credentials(profile.m100).key if profile.m100.encrypt else None
    emulator = M100Emulator(simulation, gps_health=0 if profile.odometry else 5, key=key)

    def flip_mode_switch(*_: object) -> None:
        emulator.mode_switch = messages.MODE_P if emulator.mode_switch == messages.MODE_F else messages.MODE_F

    signal.signal(signal.SIGUSR1, flip_mode_switch)
    return emulator


def _payload(profile: Profile, simulation: Simulation, namespace: str, clean_up: ExitStack) -> Callable[[int], None]:
    from gatepilot_bridge.emulators.payload import PayloadNode
    from gatepilot_core.ros.context import ros_context

    clean_up.enter_context(ros_context())
    node = PayloadNode(simulation, simulation.lens, profile, namespace=namespace)
    clean_up.callback(node.destroy_node)
    return node.step

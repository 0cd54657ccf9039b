"""Opens the link and the camera as a flight would, and gathers the findings."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from gatepilot_bridge import wiring
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.topics.interfaces import check_interfaces
from gatepilot_bringup.preflight.finding import Finding
from gatepilot_bringup.preflight.graph import check_graph
from gatepilot_bringup.preflight.probe import WINDOW_S, Probe
from gatepilot_bringup.profiles import model_path
from gatepilot_core.errors import GatepilotError
from gatepilot_inference.model import Model
from gatepilot_safety.limits import Faults

_LOOK_EVERY_S = 0.5


def check_model(name: str) -> Finding:
    try:
        card = Model(model_path(name)).card
    except GatepilotError as error:
        return Finding("model", False, f"{error}: give another with --model")
    return Finding("model", True, f"{card.name}, for gates with a {card.site_opening:g} m opening unless told another")


def check_drone(
    profile: Profile, address: str | None, faults: Faults, namespace: str, sim_time: bool, patience_s: float
) -> list[Finding]:
    """Returns once all has been well for long enough to measure, or else when patience runs out."""
    if profile.kind == "sim":
        return []
    name = f"check_{os.getpid()}"
    # What the bridge publishes goes to names of this check's own, so that a stack in flight never hears it.
    private = [] if profile.kind == "external" else ["odom", "battery", "airframe/state"]
    private += ("camera/image_raw", "camera/camera_info") if wiring.owns_camera(profile) else ()
    names = wiring.remappings(profile) | {topic: f"{name}/{topic}" for topic in private}
    options: dict[str, Any] = {
        "namespace": namespace,
        "parameter_overrides": [Parameter("use_sim_time", value=sim_time)],
        "cli_args": ["--ros-args", *(word for pair in names.items() for word in ("-r", ":=".join(pair)))],
    }
    with ExitStack() as clean_up:
        executor = SingleThreadedExecutor()

        def started(node: Any) -> Any:
            clean_up.callback(node.destroy_node)
            executor.add_node(node)
            return node

        probe = started(Probe(name, profile, faults, **options))
        links = list(map(started, wiring.control_nodes(profile, address, passive=True, **options)))
        owned = wiring.owns_camera(profile)
        cameras = list(map(started, wiring.perception_nodes(profile, probe.on_picture, **options) if owned else ()))
        deadline, well_since = time.monotonic() + patience_s, time.monotonic()
        while True:
            next_look = time.monotonic() + _LOOK_EVERY_S
            while (now := time.monotonic()) < next_look:
                executor.spin_once(next_look - now)
            findings = [
                *(finding for link in links for finding in _check_link(link, profile)),
                *check_graph(probe, profile),
                *probe.findings("".join(camera.failure for camera in cameras)),
            ]
            well_since = well_since if all(finding.passed for finding in findings) else now
            if now > deadline or now - well_since > WINDOW_S:
                return findings


def _check_link(link: Any, profile: Profile) -> Iterator[Finding]:
    summary, values, healthy = link.report()
    details = (
        f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in values.items()
        if value is not None
    )
    yield Finding("link", healthy, ", ".join([summary, *details]) if healthy else summary)
    if healthy and values.get("max_tilt", 0) is None:
        yield Finding("limits", False, "the Bebop has not reported its limits back: restart it")
    if profile.topics is not None:
        yield from (Finding("packages", False, lack) for lack in check_interfaces(profile.topics))

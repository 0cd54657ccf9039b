"""The nodes of each process. Each imports only its own, to start sooner and stay small."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter

from gatepilot_bridge import wiring
from gatepilot_bringup.stack.settings import StackSettings

Options = dict[str, Any]


def node_options(settings: StackSettings) -> Options:
    rules = [
        word for ours, theirs in wiring.remappings(settings.airframe).items() for word in ("-r", f"{ours}:={theirs}")
    ]
    return {
        "namespace": settings.namespace,
        "parameter_overrides": [Parameter("use_sim_time", value=True)] if settings.sim_time else [],
        "cli_args": ["--ros-args", *rules],
    }


def control(settings: StackSettings, options: Options) -> Iterator[Node]:
    from gatepilot_safety.node import SafetyNode

    yield from wiring.control_nodes(settings.airframe, settings.address, **options)
    yield SafetyNode(settings.limits, expects_gates=settings.model_reports_gates, **options)


def perception(settings: StackSettings, options: Options) -> Iterator[Node]:
    from gatepilot_inference.model import Model
    from gatepilot_inference.node import InferenceNode
    from gatepilot_inference.pilot import PilotSettings

    profile = settings.airframe
    inference = InferenceNode(
        Model(settings.model),
        PilotSettings(gate_opening=settings.gate_opening, camera=profile.camera),
        lens=profile.video.lens(),
        subscribe_to_camera=not wiring.owns_camera(profile),
        **options,
    )
    yield inference
    yield from wiring.perception_nodes(profile, inference.on_picture, **options)


def sim(settings: StackSettings, options: Options) -> Iterator[Node]:
    from gatepilot_sim.node import SimNode

    yield SimNode(settings.sim, **options)


def recorder(settings: StackSettings, options: Options) -> Iterator[Node]:
    from gatepilot_recorder.node import RecorderNode, RecorderSettings

    os.nice(5)
    yield RecorderNode(RecorderSettings(folder=str(settings.record)), camera=settings.airframe.camera, **options)


ROLES: dict[str, Callable[[StackSettings, Options], Iterator[Node]]] = {
    role.__name__: role for role in (control, perception, sim, recorder)
}

"""Flies the simulator through the real nodes, and reports on the flight."""

import json
import os
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gatepilot_bringup.operator_node import Operator
from gatepilot_bringup.stack.settings import StackSettings
from gatepilot_bringup.stack.supervisor import Stack
from gatepilot_core.ros.context import ros_context
from gatepilot_sim.simulation import SimSettings

START_UP_S = 40.0
PATIENCE_S = 30.0  # for the next gate


def fly_demo(model: str, limits: str, sim: SimSettings, record: Path | None) -> dict[str, Any]:
    """Returns the simulator's last score."""
    # A namespace and a clock of its own, so that its orders cannot reach a real drone on this machine.
    namespace = f"demo_{os.getpid()}"
    settings = StackSettings.resolve("sim", model, limits, namespace=namespace, sim_time=True, sim=sim, record=record)
    with Stack(settings, ["--ros-args", "-r", f"/clock:=/{namespace}/clock"]) as stack, ros_context():
        operator = Operator(stack.check, namespace=namespace)
        try:
            operator.fly(START_UP_S)
            return _follow(operator)
        finally:
            operator.destroy_node()


def _follow(operator: Operator) -> dict[str, Any]:
    def score() -> dict[str, Any]:
        return dict(json.loads(operator.latest["sim/score"]))

    operator.wait(lambda: "sim/score" in operator.latest, START_UP_S)
    with tqdm(desc="flying", total=score()["total"], unit="gate") as bar:
        while score()["ending"] is None:
            if not operator.wait(lambda: score()["passed"] > bar.n or score()["ending"], PATIENCE_S):
                return score() | {"ending": f"lost the course ({operator.latest.get('safety/state')})"}
            bar.update(score()["passed"] - bar.n)
    return score()

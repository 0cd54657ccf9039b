"""Everything that a flight is started with. The command line and the launch files both resolve to this."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator

from gatepilot_bridge.profile import Profile
from gatepilot_bridge.wiring import check_profile
from gatepilot_bringup.profiles import load_airframe, load_limits, model_path
from gatepilot_core.parameters import Parameters
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import GateOpening
from gatepilot_safety.limits import Limits
from gatepilot_sim.simulation import SimSettings


class StackSettings(Parameters):
    airframe: Profile
    address: str | None = None
    model: Path
    model_reports_gates: bool = True
    limits: Limits
    namespace: str = ""
    sim_time: bool = False
    record: Path | None = None
    gate_opening: GateOpening = None
    sim: SimSettings = SimSettings()

    @field_validator("namespace")
    @classmethod
    def _without_slashes(cls, namespace: str) -> str:
        return namespace.strip("/")

    @classmethod
    def resolve(
        cls, airframe: str, model: str, limits: str, changes: Mapping[str, Any] | None = None, **others: Any
    ) -> Self:
        """Opens every file, so that a bad one is refused before any process starts."""
        files = {"airframe": load_airframe(airframe), "model": model_path(model), "limits": load_limits(limits)}
        settings = cls.parse(files | others, "options").changed(changes or {}, "options")
        check_profile(settings.airframe, settings.address, settings.namespace)
        found: dict[str, Any] = {"model_reports_gates": Model(settings.model).card.reports_gates}
        if settings.airframe.kind == "sim" and "gate_opening" not in (changes or {}):
            found["gate_opening"] = settings.sim.make_course().opening
        return settings.changed(found)

    def roles(self) -> list[str]:
        """One process each."""
        optional = {"sim": self.airframe.kind == "sim", "recorder": self.record is not None}
        return ["control", "perception", *(role for role, wanted in optional.items() if wanted)]

"""The model format: one ONNX file whose metadata says what it sees, what it gives and how it was trained."""

from typing import Any, Literal

from pydantic import Field

from gatepilot_core.camera import Calibration
from gatepilot_core.parameters import Parameters

FORMAT_VERSION = 1
METADATA_KEY = "gatepilot"

Kind = Literal["reactive", "next_state", "tracking"]

# For each kind of model, the names of its inputs and of its outputs. docs/models.md says what they hold.
SIGNATURES: dict[Kind, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "reactive": (("image",), ("command", "gate")),
    "next_state": (("image",), ("state",)),
    "tracking": (("image", "up", "situation", "memory"), ("command", "sightings", "next_memory")),
}


class ModelCard(Parameters):
    format_version: int = FORMAT_VERSION
    name: str
    kind: Kind
    view: Calibration = Field(description="The ideal forward camera whose RGB picture the network takes.")
    gate_opening: float = Field(1.2, gt=0, description="The side of the hole in the gates that it was trained on.")
    training: dict[str, Any] = Field(default_factory=dict, description="The recipe and its settings.")

    @property
    def reports_gates(self) -> bool:
        return self.kind != "next_state"

    @property
    def needs_odometry(self) -> bool:
        return self.kind != "reactive"

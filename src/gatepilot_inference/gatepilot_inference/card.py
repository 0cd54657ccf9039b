"""The model format: one ONNX file whose metadata says what it sees, what it gives and how it was trained."""

import hashlib
from typing import Any, Literal

from pydantic import Field

from gatepilot_core.camera import Calibration
from gatepilot_core.parameters import Parameters

FORMAT_VERSION = 1
METADATA_KEY = "gatepilot"
CHECKSUM_KEY = "gatepilot_sha256"  # damaged weights would load, and fly wrongly
BLANK_CHECKSUM = "-" * 64

Kind = Literal["reactive", "next_state", "tracking"]

# For each kind of model, the names of its inputs and of its outputs. docs/models.md says what they hold.
SIGNATURES: dict[Kind, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "reactive": (("image",), ("command", "gate")),
    "next_state": (("image",), ("state",)),
    "tracking": (("image", "up", "situation", "memory"), ("command", "sightings", "next_memory")),
}


def checksum(content: bytes, stated: str = BLANK_CHECKSUM) -> str:
    """Of a model file, with the checksum that it states blanked out."""
    return hashlib.sha256(content.replace(stated.encode(), BLANK_CHECKSUM.encode())).hexdigest()


class ModelCard(Parameters):
    format_version: int = FORMAT_VERSION
    name: str
    kind: Kind
    view: Calibration = Field(description="The ideal forward camera whose RGB picture the network takes.")
    gate_opening: float = Field(1.2, gt=0, description="The side of the hole in the gates that it was trained on.")
    site_opening: float = Field(1.2, gt=0, description="The side of the hole that it assumes, unless told another.")
    finds_gates: bool = Field(True, description="False for a reactive model whose `gate` output means nothing.")
    decodes: bool = Field(False, description="Whether it can draw the picture that it believes it sees.")
    training: dict[str, Any] = Field(default_factory=dict, description="The recipe and its settings.")

    @property
    def reports_gates(self) -> bool:
        return self.finds_gates and self.kind != "next_state"

    @property
    def signature(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        inputs, outputs = SIGNATURES[self.kind]
        return inputs, (*outputs, "decoded") if self.decodes else outputs

    @property
    def switches(self) -> dict[str, str]:
        """Further, Boolean inputs, each with the output that is computed only while it is true."""
        return {"look": "sightings"} if self.kind == "tracking" else {"decode": "decoded"} if self.decodes else {}

    @property
    def needs_odometry(self) -> bool:
        return self.kind != "reactive"

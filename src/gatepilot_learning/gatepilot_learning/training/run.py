"""A training run: its settings, and the folder from which it resumes."""

from pathlib import Path

import numpy as np
from pydantic import Field

from gatepilot_core.errors import GatepilotError
from gatepilot_core.files import whole_file
from gatepilot_core.parameters import Parameters
from gatepilot_sim.render.scene import Colour


class TrainSettings(Parameters):
    recipe: str
    seed: int = Field(0, ge=0)
    effort: float = Field(1.0, gt=0, le=1000, description="Scales the number of examples and of steps.")
    data: tuple[str, ...] = Field((), description="Dataset folders.")
    frames_ahead: int = Field(4, ge=1, le=100, description="How far ahead LeNet's state is.")
    base: str | None = Field(None, description="The model file that an adaptation starts from.")
    gate_colour: Colour | None = Field(None, description="Of the gates to adapt to: red, green and blue.")
    gate_opening: float = Field(1.2, ge=0.3, le=10, description="The side of their square hole, in metres.")
    gate_bar: float | None = Field(None, gt=0, le=2, description="The width of their frame, in metres.")


class Run:
    def __init__(self, folder: Path, settings: TrainSettings) -> None:
        self.folder, self.settings = folder, settings
        record = folder / "settings.json"
        begun = record.exists() and any(path != record for path in folder.glob("[!.]*"))
        if begun and (before := TrainSettings.load(record)) != settings:
            changed = [f"{name} {value}" for name, value in before if value != getattr(settings, name)]
            raise GatepilotError(f"{folder} holds a run with {', '.join(changed)}: repeat that, or use another folder")
        folder.mkdir(parents=True, exist_ok=True)
        with whole_file(record) as partial:
            partial.write_text(settings.model_dump_json())

    def provenance(self) -> dict[str, object]:
        """For a model's card. Paths stay out, since the model will travel."""
        return self.settings.model_dump(include={"recipe", "seed", "effort"})

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.settings.effort))

    def rng(self, purpose: str, index: int = 0) -> np.random.Generator:
        """Depends on nothing drawn before, so a resumed run goes on exactly as an unbroken one would."""
        return np.random.default_rng([self.settings.seed, index, *purpose.encode()])

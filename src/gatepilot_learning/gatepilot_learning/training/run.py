"""A training run: its settings, and the folder from which it resumes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import Field

from gatepilot_core.errors import GatepilotError
from gatepilot_core.parameters import Parameters


class TrainSettings(Parameters):
    recipe: str
    seed: int = Field(0, ge=0)
    effort: float = Field(1.0, gt=0, le=1000, description="Scales the number of examples and of steps.")
    data: tuple[str, ...] = Field((), description="Dataset folders.")
    frames_ahead: int = Field(2, ge=1, le=100, description="How far ahead LeNet's state is.")


class Run:
    def __init__(self, folder: Path, settings: TrainSettings) -> None:
        self.folder, self.settings = folder, settings
        record = folder / "settings.json"
        begun = record.exists() and any(path != record for path in folder.iterdir())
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


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which then takes the place of `path` in one step."""
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

"""Adds one bag or video to a dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gatepilot_core.camera import CameraSettings
from gatepilot_core.dataset import Flight, FlightInfo, Sample, write_flight
from gatepilot_core.errors import BadFrame, GatepilotError
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.bags.paths import bag_name, fingerprint
from gatepilot_recorder.conversion.flights import split
from gatepilot_recorder.conversion.labels import Labeller, Labels
from gatepilot_recorder.conversion.pictures import PictureStore
from gatepilot_recorder.conversion.settings import ConversionSettings
from gatepilot_recorder.conversion.video import is_video, video_samples
from gatepilot_recorder.footage import Footage
from gatepilot_recorder.tracks import scan


@dataclass
class Outcome:
    bag: Path
    flights: list[Path] = field(default_factory=list)
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    already_there: bool = False
    error: str | None = None


class Converter:
    """Knows a bag by its content, so one that was renamed or copied is not added twice."""

    def __init__(self, out: Path, settings: ConversionSettings | None = None) -> None:
        if out.exists() and not out.is_dir():
            raise GatepilotError(f"{out} is a file, and a dataset is a folder")
        self.out, self.settings = out, settings or ConversionSettings()
        self._chosen = self.settings.model_dump(mode="json", exclude_defaults=True)
        self._sources: defaultdict[Any, list[dict[str, Any]]] = defaultdict(list)
        for path in out.glob("[!.]*.parquet"):
            source = Flight(path).info.source
            self._sources[source.get("fingerprint")].append(source)

    def add(self, path: Path) -> Outcome:
        """A fault in the bag is returned in the outcome, so that it costs no other bag."""
        outcome = Outcome(path)
        try:
            if is_video(path):
                self._add_video(path, outcome)
                return outcome
            with Bag(path) as bag:
                try:
                    self._add(bag, outcome)
                finally:
                    outcome.notes[:0] = bag.problems
        except GatepilotError as error:
            outcome.error = str(error).removeprefix(f"{path} ")
        except OSError as error:
            outcome.error = f"{error.filename or self.out}: {error.strerror or error}"
        return outcome

    def _has(self, identity: str, outcome: Outcome) -> bool:
        earlier = self._sources[identity]
        other_options = any(source["options"] != self._chosen for source in earlier)
        if other_options or (earlier and len(earlier) >= earlier[0]["flights"]):  # fewer, if a run was interrupted
            outcome.already_there = True
            outcome.notes += ["it was converted with other options, which stand; use a new --out"] * other_options
        return outcome.already_there

    def _add_video(self, video: Path, outcome: Outcome) -> None:
        if self._has(identity := fingerprint([video]), outcome):
            return
        settings = self.settings
        camera = CameraSettings().changed(settings.model_dump(include={"fov_deg", "pitch_deg"}, exclude_none=True))
        source = {"video": video.name, "fingerprint": identity, "options": self._chosen, "flights": 1, "flight": 1}
        info = FlightInfo(calibration=settings.calibration, camera=camera, source=source)
        if not (settings.calibration or settings.fov_deg):
            outcome.notes.append(f"its lens is taken to span {camera.fov_deg:g}°; --fov-deg or --calibration can say")
        path = self._flight_path(video.stem, identity, 1)
        outcome.kept = write_flight(path, info, video_samples(video, settings, info, outcome.dropped))
        if not outcome.kept:
            raise GatepilotError(f"no frame was kept: {describe(outcome.dropped)}")
        outcome.flights.append(path)
        self._sources[identity].append(source)

    def _flight_path(self, name: str, identity: str, number: int) -> Path:
        return self.out / f"{name.lstrip('._')}-{identity[:8]}-{number:02}.parquet"

    def _add(self, bag: Bag, outcome: Outcome) -> None:
        if self._has(identity := fingerprint(bag.files), outcome):
            return
        earlier = self._sources[identity]
        footage = Footage(scan(bag), self.settings)
        outcome.notes = footage.notes
        labeller, origin_ns = Labeller(footage, self.settings), int(footage.runs[0].frames.stamps[0])
        if footage.odometry is None:
            outcome.notes.append("with no odometry, its frames are unlabelled")
        plan = []
        for run in footage.runs:
            labels = labeller.labels(run)
            plan += [(run, labels, rows) for rows in split(labels, self.settings, origin_ns, outcome.dropped)]
        used = {
            "camera": footage.frames,
            "odometry": footage.odometry,
            "command": labeller.commands,
            "gate": labeller.gates,
        }
        source = {
            "bag": bag_name(bag.path),
            "fingerprint": identity,
            "topics": {role: track.topic.name for role, track in used.items() if track is not None},
            "options": self._chosen,
            "notes": bag.problems + footage.notes,
            "flights": len(plan),
        }
        store, done = PictureStore(footage.frames, self.settings.lossless), {source["flight"] for source in earlier}
        total = sum(len(rows) for *_, rows in plan)
        with tqdm(desc=f"converting {bag.path.name}", total=total, unit=" frames", leave=False, delay=1) as bar:
            for number, (run, labels, rows) in enumerate(plan, 1):
                if number in done:
                    continue
                info = FlightInfo(calibration=footage.lens, camera=footage.camera, source={**source, "flight": number})
                path = self._flight_path(bag_name(bag.path), identity, number)
                samples = _samples(store, run.frames.indices[rows], labels, rows, info, outcome, bar)
                if count := write_flight(path, info, samples):
                    outcome.flights.append(path)
                    outcome.kept += count
                    earlier.append(info.source)
        outcome.already_there = bool(done) and not outcome.kept
        if not earlier:
            raise GatepilotError(f"no frame was kept: {describe(outcome.dropped)}")


def describe(dropped: Counter[str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in (+dropped).most_common())


def _samples(
    store: PictureStore,
    indices: np.ndarray,
    labels: Labels,
    rows: np.ndarray,
    info: FlightInfo,
    outcome: Outcome,
    bar: tqdm,
) -> Iterator[Sample]:
    def drop(reason: str, detail: str) -> None:
        outcome.notes += [] if outcome.dropped[reason] else [detail]
        outcome.dropped[reason] += 1

    good_size = None
    for row, picture in zip(rows, store.pictures(indices), strict=True):
        bar.update()
        if isinstance(picture, BadFrame):
            drop("corrupt", f"the first corrupt frame: {picture}")
            continue
        if picture.size != good_size:
            try:
                info.camera.calibration(*picture.size, info.calibration)
            except GatepilotError as error:
                drop("not of the calibration's shape", f"{error}; --calibration can give another")
                continue
            good_size = picture.size
        yield labels.sample(row, picture.file)

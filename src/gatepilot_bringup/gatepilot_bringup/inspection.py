"""Tells a bag, a dataset and a model apart, and lays out their summaries for a terminal."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gatepilot_bringup.profiles import model_path
from gatepilot_core.clock import SECOND
from gatepilot_core.dataset import Flight, open_dataset
from gatepilot_core.errors import GatepilotError
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.contact_sheet import bag_tiles, dataset_tiles, write_sheet
from gatepilot_recorder.summary import summarise_bag, summarise_dataset
from gatepilot_recorder.tracks import scan


def inspect(path: Path, sheet: Path | None = None) -> dict[str, Any]:
    if not path.exists():
        try:
            path = model_path(str(path))
        except GatepilotError:
            raise GatepilotError(f"{path} does not exist") from None
    if path.suffix == ".onnx":
        if sheet:
            raise GatepilotError("a model has no frames to put on a contact sheet")
        return _summarise_model(path)
    if (path.is_file() and path.suffix == ".parquet") or any(path.glob("[!.]*.parquet")):
        flights = open_dataset(path) if path.is_dir() else [Flight(path)]
        if sheet:
            write_sheet(sheet, dataset_tiles(flights))
        return summarise_dataset(path, flights)
    with Bag(path) as bag:
        tracks = scan(bag)
        if sheet:
            write_sheet(sheet, bag_tiles(tracks))
        return summarise_bag(bag, tracks)


def as_text(summary: dict[str, Any]) -> str:
    title = f"{summary['path']}: {summary['kind']}, {summary['bytes'] / 1e6:.1f} MB"
    if summary["kind"] == "bag":
        title += f", {summary['messages']} messages in {summary['duration_s']} s"
        if summary["start_ns"] is not None:
            title += f", from {datetime.fromtimestamp(summary['start_ns'] // SECOND, UTC):%Y-%m-%d %H:%M:%S} UTC"
        columns = ("messages", "rate_hz", "gaps", "longest_gap_s", "stamp_lag_s", "zero_stamps", "first_frame")
        tables = [_table(summary["topics"], ("name", "type", *columns))]
    elif summary["kind"] == "dataset":
        title += f", {summary['frames']} frames"
        labels = [{"label": name, **figures} for name, figures in summary["labels"].items()]
        tables = [
            _table(
                summary["flights"], ("name", "frames", "duration_s", "rate_hz", "gaps", "longest_gap_s", "calibrated")
            ),
            _table(labels, ("label", "known", "min", "mean", "max", "std")) or "It has no labels.",
        ]
    else:
        view = summary["view"]
        facts = {name: summary[name] for name in ("name", "model_kind", "format_version", "site_opening")}
        facts["view"] = f"{view['width']}x{view['height']}, focal length {view['fx']:.1f} px"
        facts |= {name: ", ".join(summary[name]) for name in ("inputs", "outputs")} | summary["training"]
        tables = [_table([{"field": name, "value": value} for name, value in facts.items()], ("field", "value"))]
    return "\n\n".join(filter(None, [title, *tables]))


def _summarise_model(path: Path) -> dict[str, Any]:
    from gatepilot_inference.model import Model  # onnxruntime is slow to import, and bags have no need of it

    card = Model(path).card
    inputs, outputs = card.signature
    file = {"kind": "model", "path": str(path), "bytes": path.stat().st_size, "model_kind": card.kind}
    return {**card.model_dump(mode="json"), **file, "inputs": inputs, "outputs": outputs}


def _table(rows: list[dict[str, Any]], names: tuple[str, ...]) -> str:
    """Without the columns that are empty. Text from a file cannot steer the terminal."""
    columns = [
        [name, *("" if row.get(name) is None else repr(str(row[name]))[1:-1] for row in rows)]
        for name in names
        if any(row.get(name) is not None for row in rows)
    ]
    padded = [[cell.ljust(width) for cell in column] for column in columns for width in [max(map(len, column))]]
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))

"""What a bag or a dataset holds, as plain values that JSON can carry."""

from pathlib import Path
from typing import Any

import numpy as np

from gatepilot_core.clock import SECOND
from gatepilot_core.dataset import LABELS, Flight
from gatepilot_core.errors import BadFrame
from gatepilot_core.images import decode_frame
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.bags.records import Topic
from gatepilot_recorder.tracks import FrameTrack, Track

GAP_INTERVALS = 2.5  # a pause this many times the usual interval has lost messages, whatever the jitter


def summarise_bag(bag: Bag, tracks: list[Track]) -> dict[str, Any]:
    """`tracks` are from a scan of the bag."""
    by_topic = {track.topic: track for track in tracks}
    start = min((min(track.times) for track in tracks), default=None)
    end = max((max(track.times) for track in tracks), default=0)
    return {
        "kind": "bag",
        "path": str(bag.path),
        "files": [file.name for file in bag.files],
        "bytes": sum(file.stat().st_size for file in bag.files),
        "messages": bag.messages,
        "declared_messages": bag.declared,
        "start_ns": start,
        "duration_s": round((end - (start or 0)) / SECOND, 3),
        "topics": [_summarise_topic(topic, by_topic.get(topic, Track(topic))) for topic in sorted(bag.topics)],
        "problems": bag.problems,
    }


def summarise_dataset(path: Path, flights: list[Flight]) -> dict[str, Any]:
    rows = [
        {
            "name": flight.path.name,
            "frames": flight.rows,
            **_timing(flight.stamps()),
            "calibrated": flight.info.calibration is not None,
            "source": flight.info.source,
        }
        for flight in flights
    ]
    labels = {name: np.concatenate([flight.labels([name]) for flight in flights]) for name in LABELS}
    return {
        "kind": "dataset",
        "path": str(path),
        "bytes": sum(flight.path.stat().st_size for flight in flights),
        "frames": sum(flight.rows for flight in flights),
        "flights": rows,
        "labels": {
            name: _range(known) for name, values in labels.items() if (known := values[np.isfinite(values)]).size
        },
    }


def _summarise_topic(topic: Topic, track: Track) -> dict[str, Any]:
    times, stamps = np.array(track.times), np.array(track.stamps)
    summary = {"name": topic.name, "type": topic.type, "messages": len(track), **_timing(times)}
    if len(stamps):
        lags = (times - stamps)[stamps > 0]
        summary["zero_stamps"] = len(stamps) - len(lags)
        summary["stamp_lag_s"] = round(float(np.median(lags)) / SECOND, 3) if len(lags) else None
    if isinstance(track, FrameTrack):
        try:
            message = track.message(0)
            height, width = decode_frame(message).pixels.shape[:2]
            summary["first_frame"] = f"{width}x{height} {getattr(message, 'encoding', None) or message.format}".strip()
        except BadFrame as error:
            summary["first_frame"] = str(error).partition(";")[0]
    return summary


def _timing(times: np.ndarray) -> dict[str, Any]:
    intervals = np.diff(np.sort(times)) / SECOND
    if not intervals.any():
        return {"duration_s": 0.0, "rate_hz": None, "gaps": 0, "longest_gap_s": None}
    return {
        "duration_s": round(float(intervals.sum()), 3),
        "rate_hz": round(1 / float(intervals.mean()), 2),
        "gaps": int((intervals > GAP_INTERVALS * np.median(intervals[intervals > 0])).sum()),
        "longest_gap_s": round(float(intervals.max()), 3),
    }


def _range(values: np.ndarray) -> dict[str, Any]:
    figures = {"min": values.min(), "mean": values.mean(), "max": values.max(), "std": values.std()}
    return {"known": values.size, **{name: round(float(figure), 4) for name, figure in figures.items()}}

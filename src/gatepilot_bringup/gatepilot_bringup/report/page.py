"""Fills in the page. Jinja escapes every text that came from the bag."""

import base64
import secrets
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from gatepilot_bringup.report import charts
from gatepilot_bringup.report.film import Film
from gatepilot_bringup.report.flight import RecordedFlight
from gatepilot_core.errors import GatepilotError
from gatepilot_core.files import whole_file
from gatepilot_recorder import topics
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.bags.paths import bag_name
from gatepilot_recorder.footage import FootageSettings
from gatepilot_recorder.tracks import scan

AXES = ("Forward, m/s", "Left, m/s", "Up, m/s", "Turn, rad/s")
MOST_STILLS = 1000


def write_report(path: Path, out: Path, settings: FootageSettings | None = None, opening: float = 1.2) -> list[str]:
    """Returns what it had to note about the bag."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise GatepilotError(f"a report is an .html file, not {out.name}")
    with Bag(path) as bag:
        try:
            flight = RecordedFlight(scan(bag), settings or FootageSettings())
        except GatepilotError as error:
            raise GatepilotError(f"{bag.path}: {str(error).removeprefix(f'{bag.path} ')}") from None
        film = Film(flight, opening) if flight.footage else None
        shown = {"video": _data("video/mp4", film.video() if film else None), "events": _events(flight, film)}
        unread = [f"{len(film.bad_frames)} frames could not be shown"] if film and film.bad_frames else []
        notes = [*bag.problems, *flight.notes, *unread]
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        **shown, **_figures(flight, opening), name=bag_name(bag.path), notes=notes, nonce=secrets.token_hex(8)
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(out) as draft:
        draft.write_text(page, "utf-8", errors="replace")
    return notes


def _data(kind: str, content: bytes | None) -> str | None:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}" if content else None


def _events(flight: RecordedFlight, film: Film | None) -> list[dict[str, Any]]:
    airframe = [(second, f"airframe: {text}") for second, text in flight.changes(topics.AIRFRAME_STATE)]
    events = sorted([*airframe, *flight.safety_states], key=lambda event: event[0])
    return [
        {
            "second": second,
            "text": text,
            "mode": "holding" if text in ("airframe: emergency", "airframe: disconnected") else charts.mode_of(text),
            "still": _data("image/jpeg", film.still(second)) if film and index < MOST_STILLS else None,
        }
        for index, (second, text) in enumerate(events)
    ]


def _figures(flight: RecordedFlight, opening: float) -> dict[str, Any]:
    span, states, latencies = flight.span, flight.safety_states, flight.latencies()
    groups = {
        "Commands before and after the filter": [
            charts.chart(title, {"policy": flight.policy, "filtered": flight.filtered}, axis, span)
            for axis, title in enumerate(AXES)
        ],
        "Measured against commanded velocity": [
            charts.chart(title, {"measured": flight.measured, "filtered": flight.filtered}, axis, span)
            for axis, title in enumerate(AXES)
        ],
        "Height": [charts.chart("Above take-off, m", {"measured": flight.poses}, 2, span)],
        "Latency": [charts.chart("Milliseconds", latencies, 0, span)],
    }
    edges = np.interp([*(second for second, _ in states), span[1]], span, (0, charts.WIDTH)).round(1).tolist()
    modes = [charts.mode_of(state) for _, state in states]
    facts = {"Duration": f"{span[1]:.1f} s"}
    if len(flight.poses.seconds):
        facts["Distance"] = f"{np.linalg.norm(np.diff(flight.poses.values[::10, :3], axis=0), axis=1).sum():.0f} m"
        facts["Top speed"] = f"{np.linalg.norm(flight.measured.values[:, :3], axis=1).max():.1f} m/s"
    if states:
        facts["Safety holds"] = str(sum(now == "holding" != was for was, now in zip(["", *modes], modes, strict=False)))
    for name, latency in list(latencies.items())[:1]:
        facts[f"Latency, {name.partition(',')[0]}"] = f"{np.median(latency.values):.1f} ms"
    return {
        "facts": facts,
        "groups": {title: list(filter(None, group)) for title, group in groups.items()},
        "bands": list(zip(modes, edges, edges[1:], strict=False)),
        "times": charts.ticks(*span, 0, charts.WIDTH, 12),
        "duration": span[1],
        "map": charts.path_from_above(flight, opening),
        "size": {"width": charts.WIDTH, "height": charts.HEIGHT, "side": charts.SIDE},
    }

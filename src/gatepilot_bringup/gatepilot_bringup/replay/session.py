"""One run of `gatepilot replay`, from its flags to its verdict."""

import argparse
import sys
from collections import Counter
from collections.abc import Generator
from contextlib import ExitStack, closing

from tqdm import tqdm

from gatepilot_bringup.bag_options import bag_settings
from gatepilot_bringup.profiles import load_limits, model_path
from gatepilot_bringup.replay.offline import replay_offline
from gatepilot_bringup.replay.playlist import Playlist
from gatepilot_bringup.replay.table import Comparison, Row, csv_writer
from gatepilot_core.errors import GatepilotError
from gatepilot_inference.model import Model
from gatepilot_inference.pilot import PilotSettings
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.footage import Footage, FootageSettings
from gatepilot_recorder.tracks import scan


def replay(args: argparse.Namespace) -> bool:
    """False if the rows differ from the old ones."""
    _check_flags(args)
    comparison = Comparison(args.against, args.tolerance) if args.against else None
    modes: Counter[str] = Counter()
    with ExitStack() as held:
        bag = held.enter_context(Bag(args.bag))
        if args.out and args.out.exists() and any(map(args.out.samefile, filter(None, [*bag.files, args.against]))):
            raise GatepilotError(f"--out {args.out} would overwrite one of this replay's inputs")
        model = Model(model_path(args.model))
        playlist = _read(bag, model, args)
        writer = held.enter_context(csv_writer(args.out)) if args.out else None
        rows = held.enter_context(closing(_rows(playlist, model, args)))
        for row in tqdm(rows, "replaying", None if args.loop else len(playlist), unit=" frames", leave=False, delay=1):
            modes[row.state.partition(":")[0]] += 1
            if writer:
                writer.writerow(row.cells())
            if comparison:
                comparison.add(row)
    counts = ", ".join(f"{count} {mode}" for mode, count in modes.most_common())
    print(f"{args.out or args.bag}: a row for each frame of {playlist.footage.frames.topic.name}: {counts}")
    if set(modes) == {"bad frame"}:
        raise GatepilotError(f"no frame could be used; the last was a {row.state}")
    if comparison:
        print(comparison.finish())
    return not (comparison and comparison.differing)


def _check_flags(args: argparse.Namespace) -> None:
    if not (args.out or args.against or args.live):
        raise GatepilotError("say what to do with the replay: --out FILE.csv, --against OLD.csv or --live")
    if not args.live and (args.loop or args.rate is not None):
        raise GatepilotError("--loop and --rate go with --live")
    if args.loop and (args.out or args.against):
        raise GatepilotError("a loop never ends, so it cannot go with --out or --against")
    if args.rate == 0:
        raise GatepilotError("--rate should be above zero")


def _read(bag: Bag, model: Model, args: argparse.Namespace) -> Playlist:
    limits, settings, notes = load_limits(args.limits), bag_settings(FootageSettings, args), []
    try:
        footage = Footage(scan(bag), settings, guess=True)
        notes = footage.notes
        return Playlist(footage, limits, model.card.view)
    except GatepilotError as error:
        raise GatepilotError(f"{bag.path}: {str(error).removeprefix(f'{bag.path} ')}") from None
    finally:
        for note in (*bag.problems, *notes):
            print(f"{bag.path.name}: {note}", file=sys.stderr)


def _rows(playlist: Playlist, model: Model, args: argparse.Namespace) -> Generator[Row, None, None]:
    opening = {} if args.gate_opening is None else {"gate_opening": args.gate_opening}
    settings = PilotSettings.parse({"camera": playlist.footage.camera, **opening}, "options")
    if args.live:
        from gatepilot_bringup.replay.live import replay_live  # only this needs ROS

        yield from replay_live(playlist, model, settings, args.rate or 1.0, args.loop)
    else:
        yield from replay_offline(playlist, model, settings)

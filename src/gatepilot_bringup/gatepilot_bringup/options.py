"""The flags that several verbs share."""

import argparse
import importlib.util
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatepilot_bringup.profiles import DEFAULT_LIMITS, DEFAULT_MODEL
from gatepilot_core.errors import GatepilotError

if TYPE_CHECKING:
    from gatepilot_learning.training.run import TrainSettings
    from gatepilot_sim.simulation import SimSettings


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=DEFAULT_MODEL, help="racer, cmvae, lenet or a file (default: %(default)s)")


def add_limits_option(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--limits", default=default, help="cautious, race or a file (default: %(default)s)")


def add_drone_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--airframe", required=True, help="sim, external, bebop2, m100, mavros, tello or a YAML file")
    parser.add_argument("--address", help="the drone's IP address or serial port")
    add_model_option(parser)
    add_limits_option(parser, DEFAULT_LIMITS)
    parser.add_argument("--namespace", default="", help="of every topic and service")
    parser.add_argument("--sim-time", action="store_true", help="follow /clock")


def add_set_option(parser: argparse.ArgumentParser, examples: str) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help=f"change one parameter, as in {examples}"
    )


def add_sim_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the simulator")
    group.add_argument("--course", help="circle (default), circle_left, s_shape, winding, single, off_line or a file")
    group.add_argument("--noise", type=float, metavar="METRES", help="how far gates are moved at random (default: 0)")
    group.add_argument("--laps", type=int, help="default: 3 for a circle")
    group.add_argument("--look", choices=["field", "hall", "any", "depot"], help="default: field, which has red gates")
    group.add_argument("--seed", type=int, help="default: 0")
    add_set_option(group, "fov_deg=77 or dynamics.delay_s=0.2")  # type: ignore[arg-type]


def add_training_options(parser: argparse.ArgumentParser, default_folder: str) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"where the run is kept (default: {default_folder})")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--effort", type=float, help="scales examples and steps (default: 1; 0.001 is a quick check)")


def train_settings(args: argparse.Namespace, **fixed: Any) -> "TrainSettings":
    if importlib.util.find_spec("torch") is None:
        raise GatepilotError('training needs torch: run `pip install ".[train]"` in a clone of gatepilot')
    from gatepilot_learning.training.run import TrainSettings

    given = {name: value for name in TrainSettings.model_fields if (value := getattr(args, name, None)) is not None}
    return TrainSettings.parse(given | fixed, "options")


def sim_settings(args: argparse.Namespace, **defaults: Any) -> "SimSettings":
    from gatepilot_sim.render.scene import LOOKS
    from gatepilot_sim.simulation import SimSettings

    given = {name: value for name in ("course", "noise", "laps", "seed") if (value := getattr(args, name)) is not None}
    look = {"look": LOOKS[args.look].model_dump()} if args.look else {}
    settings = SimSettings().changed(defaults | given | look | assignments(args.set), "options")
    settings.make_course()  # so that a bad one is refused before any work starts
    return settings


def assignments(texts: Iterable[str]) -> dict[str, Any]:
    """Values are read as YAML, as they would be in a file."""
    import yaml

    changes = {}
    for text in texts:
        name, equals, value = text.partition("=")
        try:
            changes[name.removesuffix(":")] = yaml.safe_load(value)  # ROS users write name:=value
        except yaml.YAMLError:
            equals = ""
        if not equals:
            raise GatepilotError(f"'{text}' should be NAME=VALUE")
    return changes


def count(text: str) -> int:
    if not 1 <= int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"should be from 1 to 1000000, not {text}")
    return int(text)

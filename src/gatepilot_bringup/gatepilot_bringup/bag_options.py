"""The flags that say how to read a bag, which `dataset` and `replay` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatepilot_recorder.footage import FootageSettings


def add_bag_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the bag")
    group.add_argument("--camera-topic", metavar="TOPIC", help="the frames, where the bag has several cameras")
    group.add_argument("--odom-topic", metavar="TOPIC", help="the odometry, where it has several; 'none' for none")
    group.add_argument(
        "--twist-frame",
        choices=("auto", "body", "level", "world", "positions"),
        help="the frame of the odometry's twist, or 'positions' to ignore it (default: found from the positions)",
    )
    group.add_argument(
        "--calibration", type=Path, metavar="FILE", help="a camera_calibration file, in place of the bag's"
    )
    group.add_argument("--fov-deg", type=float, metavar="DEG", help="horizontal field of view, without a calibration")
    group.add_argument(
        "--pitch-deg", type=float, metavar="DEG", help="the camera's mounting angle; positive looks down"
    )


def bag_settings[Settings: FootageSettings](kind: type[Settings], args: argparse.Namespace) -> Settings:
    from gatepilot_core.camera import Calibration

    given = {name: value for name in kind.model_fields if (value := getattr(args, name)) is not None}
    if args.calibration:
        given["calibration"] = Calibration.from_file(args.calibration)
    return kind.parse(given, "options")

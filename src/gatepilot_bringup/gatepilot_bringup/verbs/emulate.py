"""Stand in for a Bebop 2 or an M100, over its own protocol, to rehearse a flight."""

import argparse

from gatepilot_bringup.options import add_sim_options, sim_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--airframe", required=True, help="bebop2, m100, m100_t265, or a YAML file of those kinds")
    parser.add_argument("--namespace", default="", help="of the M100's camera and tracking camera")
    link = parser.add_argument_group("the Bebop's Wi-Fi")
    link.add_argument("--port", type=int, help="on 127.0.0.1 (default: a free one)")
    link.add_argument("--loss", type=float, metavar="SHARE", help="of datagrams, each way (default: 0.02)")
    link.add_argument("--video-delay", dest="video_delay_s", type=float, metavar="SECONDS", help="default: 0.15")
    link.add_argument("--no-metadata", dest="metadata", action="store_false", help="leave only the 5 Hz telemetry")
    add_sim_options(parser)


def run(args: argparse.Namespace) -> int:
    from gatepilot_bridge.emulators.bebop import BebopLink
    from gatepilot_bridge.wiring import check_namespace
    from gatepilot_bringup.emulation import emulate, sim_defaults
    from gatepilot_bringup.profiles import load_airframe
    from gatepilot_sim.simulation import Simulation

    profile = load_airframe(args.airframe)
    check_namespace(args.namespace)
    given = {name: value for name in BebopLink.model_fields if (value := getattr(args, name)) is not None}
    simulation = Simulation(sim_settings(args, **sim_defaults(profile)))
    emulate(args.airframe, profile, simulation, BebopLink.parse(given, "options"), args.namespace)
    return 0

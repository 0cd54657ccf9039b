"""Fly a simulated course from camera images, through the real ROS 2 nodes."""

import argparse
from pathlib import Path

from gatepilot_bringup.options import add_limits_option, add_model_option, add_sim_options, sim_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_option(parser)
    add_limits_option(parser, "race")
    parser.add_argument("--out", type=Path, metavar="DIR", help="leave the flight's bag and its report there")
    add_sim_options(parser)


def run(args: argparse.Namespace) -> int:
    from gatepilot_bringup.demo import fly_demo
    from gatepilot_bringup.profiles import model_path
    from gatepilot_inference.model import Model
    from gatepilot_recorder.recording import dated_bag_path
    from gatepilot_sim.score import FINISHED

    steers = Model(model_path(args.model)).card.kind != "next_state"  # one that cannot turn flies a single gate
    defaults = {} if args.course else {"laps": 2} if steers else {"course": "single"}
    sim, bag = sim_settings(args, **defaults), args.out and dated_bag_path(args.out)
    score = fly_demo(args.model, args.limits, sim, bag)
    print(f"gates passed: {score['passed']} of {score['total']} ({score['ending']})")
    if score["speed"]:
        print(f"speed: {score['speed']:.1f} m/s")
    if score["latency_ms"] is not None:
        print(f"latency: {score['latency_ms']:.1f} ms from frame to safe command (median)")
    if bag:
        from gatepilot_bringup.report.page import write_report

        write_report(bag, report := bag.with_suffix(".html"), opening=sim.make_course().opening)
        print(f"bag: {bag}\nreport: {report}")
    return int(score["ending"] != FINISHED)

"""Check the link, camera, odometry, battery and model before a flight. The drone does not move."""

import argparse
import sys

from gatepilot_bringup.options import add_drone_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_drone_options(parser)
    parser.add_argument("--wait", type=int, default=10, metavar="SECONDS", help="before giving up (default: 10)")


def run(args: argparse.Namespace) -> int:
    from gatepilot_bridge.wiring import check_profile
    from gatepilot_bringup.preflight.run import check_drone, check_model
    from gatepilot_bringup.profiles import load_airframe, load_limits
    from gatepilot_core.ros.context import ros_context

    profile, limits = load_airframe(args.airframe), load_limits(args.limits)
    check_profile(profile, args.address, args.namespace)
    print(f"listening for up to {args.wait} s", file=sys.stderr)
    with ros_context():
        findings = check_drone(profile, args.address, limits.faults, args.namespace, args.sim_time, args.wait)
    findings.append(check_model(args.model))
    print(*findings, sep="\n")
    failures = sum(not finding.passed for finding in findings)
    print(f"not ready: {failures} of {len(findings)} checks failed" if failures else "ready to fly")
    return int(failures > 0)

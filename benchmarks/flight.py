"""Latency, processor use and lost frames of the stack, beside a plain ROS 2 pipeline on the same network.

Run it on an idle machine. The `launch` rows need `ros2` and a sourced colcon build.
"""

import argparse
import os
import shutil
from collections.abc import Iterator

from pipeline import Case, measure

from gatepilot_core.ros.context import ros_context

MODELS = "racer", "cmvae", "lenet"
BEBOP, HD, FULL_HD, SMALL = (856, 480), (1280, 720), (1920, 1080), (320, 240)


def side_by_side(cases: list[Case]) -> Iterator[str]:
    yield "| Model | Frames | Median, ms | 99th percentile, ms | CPU, % of a core | Frames lost |"
    yield "|---" * 6 + "|"
    for case in cases:
        ours, plain = measure(case), measure(case._replace(way="plain"))
        frames = "{}x{} ".format(*case.size) + ("JPEG" if case.compressed else "raw")
        cells = [f"{a:.1f} / {b:.1f} = {a / b:.2f}" for a, b in zip(ours[:2], plain[:2], strict=True)]
        cpu = f"{ours.cpu_percent:.0f} / {plain.cpu_percent:.0f} = {ours.cpu_percent / plain.cpu_percent:.2f}"
        lost = f"{ours.sent - ours.answered} / {plain.sent - plain.answered}"
        yield f"| {' | '.join([case.model, frames, *cells, cpu, lost])} |"


def alone(cases: dict[str, Case]) -> Iterator[str]:
    yield "| Case | Median, ms | 99th, ms | CPU, % | Answered | Longest silence, ms | First command, s | MB (grown) |"
    yield "|---" * 8 + "|"
    for name, case in cases.items():
        got = measure(case)
        yield (
            f"| {name} | {got.median_ms:.1f} | {got.p99_ms:.1f} | {got.cpu_percent:.0f} | {got.answered} of {got.sent} "
            f"| {got.longest_silence_ms:.0f} | {got.first_command_s:.1f} | {got.most_mb:.0f} ({got.grown_mb:+.1f}) |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["latency", "sizes", "ways", "strain"], help="or soak")
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    parser.add_argument("--models", nargs="+", default=MODELS)
    args = parser.parse_args()
    usual = [Case(model, seconds=args.seconds) for model in args.models]
    ways = {"recording": {"record": True}, "own camera": {"own_camera": True}}
    if shutil.which("ros2"):
        ways |= {"launched": {"way": "launch"}, "launched, recording": {"way": "launch", "record": True}}
    others = [(SMALL, False), (FULL_HD, False), *((size, True) for size in (SMALL, BEBOP, HD, FULL_HD))]
    racer = Case(seconds=args.seconds)
    parts = {
        "latency": side_by_side([case._replace(size=size) for case in usual for size in (BEBOP, HD)]),
        "sizes": side_by_side([case._replace(size=size, compressed=jpeg) for case in usual for size, jpeg in others]),
        "ways": alone({f"{case.model}, {way}": case._replace(size=HD, **ways[way]) for case in usual for way in ways}),
        "strain": alone(
            {
                "cmvae, 320x240 at 1000 Hz": racer._replace(model="cmvae", size=SMALL, rate_hz=1000),
                "racer, 320x240 at 400 Hz": racer._replace(size=SMALL, rate_hz=400),
                "lenet, 320x240 at 1000 Hz: overload": racer._replace(model="lenet", size=SMALL, rate_hz=1000),
                "racer, 1280x720, a busy core": racer._replace(size=HD, busy=True),
            }
        ),
        "soak": alone({"racer, own camera, 10 minutes": Case(size=HD, own_camera=True, seconds=600)}),
    }
    os.environ["ROS_DOMAIN_ID"] = "101"  # away from any real stack, since it engages the one that it finds
    os.environ.pop("GATEPILOT_NETWORK", None)
    with ros_context():
        for part in args.parts:
            print(f"\n{part}\n")
            for line in parts[part]:
                print(line, flush=True)


if __name__ == "__main__":
    main()

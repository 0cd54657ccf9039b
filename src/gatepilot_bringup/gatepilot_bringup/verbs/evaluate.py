"""Score a model in the simulator: races in closed loop, or the gate poses that it reports."""

import argparse
import json

from gatepilot_bringup.options import add_limits_option, add_model_option, add_sim_options, count, sim_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_option(parser)
    add_limits_option(parser, "race")
    parser.add_argument("--unfiltered", action="store_true", help="leave the safety filter out")
    parser.add_argument("--trials", type=count, default=10, help="races, on consecutive seeds (default: %(default)s)")
    parser.add_argument("--poses", type=count, metavar="PICTURES", help="score single pictures, and fly no race")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_sim_options(parser)


def run(args: argparse.Namespace) -> int:
    import yaml

    from gatepilot_bringup.profiles import load_limits, model_path
    from gatepilot_learning.evaluation import evaluate
    from gatepilot_learning.pose_evaluation import evaluate_poses

    model, settings = model_path(args.model), sim_settings(args, rate_hz=30)
    if args.poses:
        result = evaluate_poses(model, settings.look, settings.seed, args.poses)
    else:
        result = evaluate(model, None if args.unfiltered else load_limits(args.limits), settings, args.trials)
    print(json.dumps(result) if args.json else yaml.safe_dump(result, sort_keys=False, default_flow_style=None).strip())
    return 0

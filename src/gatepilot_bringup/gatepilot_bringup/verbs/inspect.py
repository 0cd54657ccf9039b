"""Say what a bag, a dataset or a model holds."""

import argparse
import json
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a bag, a dataset, a model file or a model's name")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--sheet", type=Path, metavar="FILE", help="also write a contact sheet, as .png or .jpg")


def run(args: argparse.Namespace) -> int:
    from gatepilot_bringup.inspection import as_text, inspect

    summary = inspect(args.path, args.sheet)
    print(json.dumps(summary, indent=2) if args.json else as_text(summary))
    for problem in summary.get("problems", ()):
        print(f"warning: {args.path}: {problem}", file=sys.stderr)
    return 0

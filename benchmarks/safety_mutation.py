"""Mutates the safety logic with mutmut, and prints each mutant that its quick tests let through.

Usage: python benchmarks/safety_mutation.py [--folder build/mutation]
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
QUICK_TESTS = ("smoothing", "stream", "fence", "faults", "operation", "pilot")
CONFIG = """
[tool.mutmut]
source_paths = ["gatepilot_safety"]
do_not_mutate = ["*/node.py", "*/limits.py"]
also_copy = ["tests"]

[tool.pytest.ini_options]
pythonpath = ["tests"]
addopts = "-p no:hypothesispytest -p no:cacheprovider --assert=plain"
"""


def double_each_constant(folder):
    """mutmut changes only what is inside functions."""
    tried = survived = 0
    for path in sorted(set(folder.glob("gatepilot_safety/*.py")) - {folder / "gatepilot_safety/node.py"}):
        source = path.read_text()
        for constant in re.finditer(r"^[A-Z_]+ = (?=\d|SECOND)", source, re.MULTILINE):
            path.write_text(f"{source[: constant.end()]}2 * {source[constant.end() :]}")
            tests = subprocess.run(
                [sys.executable, "-B", "-m", "pytest", "-x", "tests"], cwd=folder, capture_output=True
            )
            tried, survived = tried + 1, survived + (tests.returncode == 0)
            if tests.returncode == 0:
                print(f"{path.name}: {constant.group()}twice as much")
        path.write_text(source)
    print(f"{tried} constants doubled, {survived} survived")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "mutation")
    folder = parser.parse_args().folder

    def mutmut(*arguments, **options):
        return subprocess.run(
            [sys.executable, "-m", "mutmut", *arguments], cwd=folder, text=True, check=True, **options
        )

    # mutmut names modules by their path, so it needs the package at the top of a folder of its own.
    shutil.copytree(ROOT / "src/gatepilot_safety/gatepilot_safety", folder / "gatepilot_safety", dirs_exist_ok=True)
    (folder / "tests/support").mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "tests/support/safety.py", folder / "tests/support")
    for name in QUICK_TESTS:
        shutil.copy(ROOT / f"tests/safety/test_{name}.py", folder / "tests")
    (folder / "pyproject.toml").write_text(CONFIG)
    mutmut("run", "--max-children", "1", stdout=sys.stderr)
    results = [
        line.strip().split(": ") for line in mutmut("results", "--all", "true", capture_output=True).stdout.splitlines()
    ]
    survivors = [name for name, outcome in results if outcome not in ("killed", "timeout")]
    for name in survivors:
        change = mutmut("show", name, capture_output=True).stdout.splitlines()
        print(name, *(line for line in change if line.startswith(("- ", "+ "))), sep="\n")
    print(f"{len(results)} mutants of functions, {len(survivors)} survived")
    double_each_constant(folder)


if __name__ == "__main__":
    main()

"""Times the verbs that end by themselves, on a small input and on one ten times the usual size."""

import subprocess
import sys
import tempfile
import time

# The usual flight is one lap of the circle at 30 Hz, of about 15 s. Each line may use what those before it wrote.
COMMANDS = [
    ("--help", None),
    ("simulate --course single --flights 1 --bags --out small", "simulate --laps 10 --flights 1 --bags --out large"),
    ("inspect small", "inspect large"),
    ("dataset small --out small_data", "dataset large --out large_data"),
    ("inspect small_data", "inspect large_data"),
    ("replay small --out small.csv", "replay large --out large.csv"),
    ("report small", "report large"),
    ("evaluate --course single --trials 1", "evaluate --laps 1 --trials 10"),
    ("evaluate --poses 100", "evaluate --poses 2000"),
    ("demo --course single", None),
    ("check --airframe sim", None),
]


def seconds(command: str, folder: str) -> float:
    began = time.perf_counter()
    words = [sys.executable, "-m", "gatepilot_bringup", *command.split()]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    print("| Small | Seconds | Large | Seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for pair in COMMANDS:
            cells = [
                f"`{each.partition(' --out')[0]}` | {seconds(each, scratch):.2f}" if each else " | " for each in pair
            ]
            print(f"| {' | '.join(cells)} |", flush=True)

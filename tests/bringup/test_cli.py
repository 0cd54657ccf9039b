import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from gatepilot_bringup.cli import main
from gatepilot_bringup.operator_node import Operator
from gatepilot_core.dataset import GATE, open_dataset
from gatepilot_core.images import decode_compressed
from support.stack import GATEPILOT, children, running


def test_the_demo_flies_the_real_nodes_round_the_course_over_dds_and_leaves_its_report(ros, tmp_path):
    result = subprocess.run(
        [GATEPILOT, "demo", "--laps=1", f"--out={tmp_path}"], capture_output=True, text=True, timeout=180
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "gates passed: 8 of 8" in result.stdout
    assert "m/s" in result.stdout and "ms from frame" in result.stdout
    (report,) = tmp_path.glob("*.html")
    assert report.with_suffix("").is_dir()
    assert "flying: engaged" in report.read_text() and "inference, median" in report.read_text()


def test_the_demo_fails_when_the_course_is_not_completed(ros, tmp_path):
    (course := tmp_path / "course.yaml").write_text("gates: [{x: 8, y: 0, z: 1.5}, {x: 4, y: 0, z: 1.5}]")
    result = subprocess.run([GATEPILOT, "demo", f"--course={course}"], capture_output=True, text=True, timeout=180)
    assert result.returncode == 1
    assert "0 of 2 (took the wrong gate)" in result.stdout


@pytest.mark.parametrize("when", ["starting", "running"])
@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_ending_the_stack_leaves_no_process_and_no_traceback(ros, when, how):
    with running("fly", "--airframe=sim", stderr=subprocess.PIPE, text=True) as fly:
        operator = Operator()
        assert operator.wait(lambda: len(children(fly)) == 3, 30)
        if when == "running":
            assert operator.wait(lambda: {"safety/state", "airframe/state"} <= set(operator.latest), 30)
            assert operator.latest["safety/state"].startswith("idle")
        os.killpg(fly.pid, signal.SIGINT) if how == "ctrl-c" else fly.kill()
        # The pipe closes only when every process that holds it has ended.
        assert "Traceback" not in fly.communicate(timeout=20)[1]
        assert fly.returncode == (0 if how == "ctrl-c" else -signal.SIGKILL)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("fly --airframe sim --model nowhere.onnx", "the model 'nowhere.onnx' is neither a file nor one of cmvae"),
        (f"fly --airframe sim --model {__file__}", "is corrupt"),
        ("fly --airframe bebop3", "the airframe 'bebop3' is neither"),
        ("fly --airframe bebop2", "--address"),
        ("fly --airframe sim --limits brave", "cautious, race"),
        ("fly --airframe sim --set limits.sped=1", "did you mean 'limits.speed'"),
        ("fly --airframe sim --set speed", "NAME=VALUE"),
        ("fly --airframe sim --namespace 2-drones", "'2-drones' is not"),
        ("demo --noise -1", "'noise' should be greater"),
        ("evaluate --course oval", "'oval' is neither"),
    ],
)
def test_bad_input_gives_one_line_naming_the_cause(arguments, complaint, capsys):
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line


def test_a_node_that_refuses_its_parameters_ends_the_stack(ros):
    with running(
        "fly", "--airframe=external", "--ros-args", "-p", "safety:sped:=1.0", stderr=subprocess.PIPE, text=True
    ) as fly:
        assert "unknown parameter 'sped'" in fly.communicate(timeout=30)[1]
        assert fly.returncode == 1


def test_simulate_writes_a_labelled_dataset_and_overwrites_nothing(tmp_path, capsys):
    arguments = ["simulate", "--course=single", "--flights=2", f"--out={tmp_path}"]
    assert main(arguments) == 0
    first, _ = open_dataset(tmp_path)
    assert np.diff(first.stamps()) == pytest.approx(1e9 / 30, abs=2)
    assert decode_compressed(next(first.images())).pixels.shape == (240, 320, 3)
    ahead = first.labels(GATE)[:, 0]
    assert ahead[0] > 2.5 and ahead[-1] < 0.3
    assert first.labels(["vx", "command_vx"])[-1] == pytest.approx(3.5, abs=0.6)
    assert main(arguments) == 1
    assert "exists already" in capsys.readouterr().err


def test_help_imports_nothing_heavy_and_flying_needs_no_torch():
    script = """
import sys
from gatepilot_bringup import cli
cli.build_parser()
assert not {"numpy", "rclpy", "pydantic"} & set(sys.modules)
import gatepilot_bringup.demo, gatepilot_bringup.stack.roles, gatepilot_inference.node, gatepilot_learning.evaluation
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_flight_by_call_alone(ros):
    def call(order):
        return subprocess.run([GATEPILOT, "call", order, "--namespace=red"], capture_output=True, text=True, timeout=60)

    with running("fly", "--airframe=sim", "--namespace=red", "--sim-time", "--set=sim.rate_hz=20"):
        watcher = Operator(namespace="red")

        def reaches(topic, state):
            return watcher.wait(lambda: watcher.latest.get(topic, "").startswith(state), 40)

        assert reaches("airframe/state", "landed") and reaches("safety/state", "idle: the drone is on the ground")
        refused = call("engage")
        assert refused.returncode == 1 and "on the ground" in refused.stderr
        assert call("takeoff").returncode == 0 and reaches("airframe/state", "flying")
        assert call("engage").returncode == 0 and reaches("safety/state", "flying")
        assert call("stop").returncode == 0 and reaches("safety/state", "idle: stopped")
        assert call("land").returncode == 0 and reaches("airframe/state", "landed")

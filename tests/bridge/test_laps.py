"""A whole rehearsal, as an operator runs it: `gatepilot emulate`, then the `gatepilot fly` line that it prints."""

import shlex
import subprocess
from pathlib import Path

import pytest

from gatepilot_bringup.operator_node import Operator
from gatepilot_bringup.profiles import DEFAULT_MODEL
from support.stack import running

MODEL = DEFAULT_MODEL
COURSE = Path(__file__).with_name("small_lap.yaml")
HARD_WIFI = "--no-metadata", "--video-delay", "0.15", "--loss", "0.02"


@pytest.mark.parametrize(("airframe", "link"), [("bebop2", HARD_WIFI), ("m100_t265", ())], ids=["bebop2", "m100"])
def test_the_stack_takes_off_flies_a_lap_and_lands_over_the_wire_protocol(ros, monkeypatch, tmp_path, airframe, link):
    monkeypatch.setenv("DJI_APP_ID", "1")
    log, operator = tmp_path / "emulator.txt", Operator()

    def last_line():
        return ["", *log.read_text().splitlines()][-1]

    emulate = "emulate", "--airframe", airframe, "--course", COURSE, *link
    with log.open("w") as output, running(*emulate, stdout=output, stderr=subprocess.STDOUT):
        assert operator.wait(lambda: "gates" in last_line(), 60), log.read_text()
        fly = shlex.split(log.read_text().splitlines()[0].partition("gatepilot ")[2])
        with running(*fly, "--model", MODEL, "--limits", "cautious"):
            operator.fly(60)
            operator.wait(lambda: "(" in last_line() or operator.latest["safety/state"].startswith("idle"), 90)
            assert last_line() == "flying, 6 of 6 gates (finished)", operator.latest
            operator.order("land", 10)
            assert operator.wait(lambda: operator.latest["airframe/state"] == "landed", 30)
            assert last_line().startswith("landed")
    operator.destroy_node()

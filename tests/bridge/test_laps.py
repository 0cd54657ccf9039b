"""A rehearsal, as an operator runs it: `gatepilot emulate`, then the `gatepilot fly` line that it prints."""

import shlex
import subprocess
from contextlib import ExitStack

import pytest

from gatepilot_bringup.operator_node import Operator
from gatepilot_bringup.profiles import DEFAULT_MODEL
from support.stack import GATEPILOT, running

MODEL = DEFAULT_MODEL
HARD_WIFI = "--no-metadata", "--video-delay", "0.15", "--loss", "0.02"


class Rehearsal:
    def __init__(self, log, clean_up):
        self.log, self.clean_up, self.operator = log, clean_up, Operator()
        clean_up.callback(self.operator.destroy_node)

    def news(self):
        return ["", *self.log.read_text().splitlines()][-1]

    def emulate(self, *options):
        """Returns the options that reach the emulated drone."""
        output = self.clean_up.enter_context(self.log.open("w"))
        self.clean_up.enter_context(running("emulate", "--laps", "1", *options, stdout=output))
        assert self.operator.wait(lambda: "gates" in self.news(), 60)
        return [*shlex.split(self.log.read_text().splitlines()[0].partition("gatepilot fly")[2]), "--model", MODEL]


@pytest.fixture
def rehearsal(ros, monkeypatch, tmp_path):
    monkeypatch.setenv("DJI_APP_ID", "1")
    with ExitStack() as clean_up:
        yield Rehearsal(tmp_path / "emulator.txt", clean_up)


@pytest.mark.parametrize("drone", [("bebop2", *HARD_WIFI), ("m100_t265",)], ids=" ".join)
def test_the_stack_takes_off_flies_a_lap_and_lands_over_the_wire_protocol(rehearsal, drone):
    operator = rehearsal.operator
    with running("fly", *rehearsal.emulate("--airframe", *drone), "--limits", "cautious"):
        operator.fly(60)
        operator.wait(lambda: "(" in rehearsal.news(), 90)
        assert rehearsal.news() == "flying, 8 of 8 gates (finished)", operator.latest
        operator.order("land", 10)
        assert operator.wait(lambda: operator.latest["airframe/state"] == "landed", 30)
        assert operator.wait(lambda: rehearsal.news().startswith("landed"), 10)


def test_the_check_finds_an_emulated_bebop_ready_and_leaves_it_on_the_ground(rehearsal):
    options = rehearsal.emulate("--airframe", "bebop2")
    done = subprocess.run([GATEPILOT, "check", *options, "--wait", "40"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "ready to fly"), done.stdout
    assert rehearsal.log.read_text().splitlines()[1:] == ["landed, 0 of 8 gates"]

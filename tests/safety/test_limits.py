from pathlib import Path

import pytest

from gatepilot_core.errors import GatepilotError
from gatepilot_safety.limits import Limits
from support.safety import limits

ROOT = Path(__file__).parents[2]


def test_the_cautious_file_is_the_defaults():
    assert Limits.load(ROOT / "config/limits/cautious.yaml") == Limits()


def test_what_a_file_leaves_out_of_an_axis_keeps_that_axis_s_default():
    assert Limits.parse({"vz": {"max": 2}, "yaw_rate": {"min": -2}}) == limits(vz__max=2, yaw_rate__min=-2)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sped": 1}, "did you mean 'speed'"),
        ({"speed": 0}, "'speed' should be greater"),
        ({"speed": float("nan")}, "'speed' should be a finite number"),
        ({"vx": {"min": 1}}, "'vx.min' should be less"),
        ({"vx": 2}, "'vx' should hold"),
        ({"vy": {"jerk": -1}}, "'vy.jerk' should be greater"),
        ({"vz": {"min": 0}}, "could not land"),
        ({"vz": {"deadband": 0.5}}, "could not land"),
        ({"fence": {"floor": 3.5}}, "'floor' should be less than 'ceiling'"),
        ({"fence": {"min_x": 2, "max_x": 1}}, "'min_x' should be less than 'max_x'"),
        ({"fence": {"min_y": 2, "max_y": 1}}, "'min_y' should be less than 'max_y'"),
        ({"faults": {"battery_low": 20}}, "'faults.battery_low' should be less"),
        ({"faults": {"battery_empty": 0.3}}, "'battery_empty' should not exceed 'battery_low'"),
        ({"faults": {"land_after": 0.5}}, "'resume_within' should not exceed 'land_after'"),
        (None, "should hold 'name: value' lines"),
    ],
)
def test_a_bad_limit_is_refused_by_name(values, message):
    with pytest.raises(GatepilotError, match=message):
        Limits.parse(values)

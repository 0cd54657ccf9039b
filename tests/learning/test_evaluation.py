import pytest

from gatepilot_bringup.profiles import load_limits, model_path
from gatepilot_learning.evaluation import race, share_interval
from gatepilot_learning.pose_evaluation import evaluate_poses
from gatepilot_sim.render.scene import LOOKS
from gatepilot_sim.simulation import SimSettings


@pytest.mark.parametrize(
    ("model", "limits", "changes", "slowest"),
    [
        ("cmvae", "race", {"noise": 0.5}, 2.5),
        ("lenet", "cautious", {"course": "single", "rate_hz": 15}, 0),
        ("racer", "race", {"noise": 1}, 4.5),
        ("racer", "race", {"noise": 3, "course": "circle_left"}, 3.0),
        ("racer", "race", {"course": "s_shape", "look": LOOKS["hall"].model_dump(), "fov_deg": 77, "height": 180}, 4.5),
        ("racer", "race", {"dynamics.delay_s": 0.2, "dynamics.max_tilt_deg": 20, "rate_hz": 15}, 2.5),
        ("racer", "cautious", {"rate_hz": 15}, 1.2),
    ],
)
def test_the_shipped_models_finish_with_no_false_stop(model, limits, changes, slowest):
    result = race(model_path(model), load_limits(limits), SimSettings(laps=1, rate_hz=30).changed(changes))
    assert (result.ending, result.holds) == ("finished", 0)
    assert result.speed >= slowest


def test_the_racer_measures_gates_closely():
    result = evaluate_poses(model_path("racer"), LOOKS["field"], seed=0, pictures=120)
    assert result["reported_percent"] > 95
    assert result["range_m"]["mean"] < 0.2
    assert result["azimuth_deg"]["mean"] < 1.15


def test_the_interval_is_wilsons():
    assert share_interval([1.0] * 10) == pytest.approx((0.787, 1.0), abs=1e-3)
    assert share_interval([0.0, 1.0] * 50) == pytest.approx((0.419, 0.581), abs=1e-3)

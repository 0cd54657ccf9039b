import numpy as np
import pytest

from gatepilot_core.camera import Calibration
from gatepilot_core.clock import SECOND
from gatepilot_core.geometry import Attitude
from gatepilot_core.picture_health import PictureCheck
from gatepilot_sim.render.scene import LOOKS, Scene

SHAPE = 96, 128, 3


def noisy(levels, seed, sigma=4):
    return np.clip(np.broadcast_to(levels, SHAPE) + np.random.default_rng(seed).normal(0, sigma, SHAPE), 1, 255).astype(
        np.uint8
    )


def scenery(seed):
    return noisy(np.where(np.arange(96) < 40, 180, 70)[:, None, None], seed)


def bordered(view):
    view[:13], view[-13:], view[:, :7] = 0, 0, 0
    return view


def far_gate_at_night(seed):
    view = np.zeros(SHAPE, np.uint8)
    view[40:46, 60 + seed : 66 + seed] = 250, 60, 0
    return view


def words(draw, frames=8, rate=30, stamped=True):
    check = PictureCheck()
    return [check.update(stamped * (SECOND + n * SECOND // rate), draw(n)) for n in range(frames)]


FINGER = np.linspace((150, 30, 20), (60, 10, 10), 128)


@pytest.mark.parametrize("border", [lambda view: view, bordered], ids=["full", "bordered"])
@pytest.mark.parametrize(
    ("draw", "word"),
    [
        (scenery, "ok"),
        (far_gate_at_night, "ok"),
        (lambda n: scenery(n) // 3, "ok"),
        (lambda n: scenery(n // 2), "ok"),  # 15 pictures a second, each sent twice
        (lambda n: scenery(0), "frozen"),
        (lambda n: np.zeros(SHAPE, np.uint8), "covered"),
        (lambda n: noisy(8, n, sigma=8), "covered"),
        (lambda n: noisy(128, n), "covered"),
        (lambda n: noisy(FINGER, n), "covered"),
        (lambda n: noisy(252, n), "blinded"),
        (lambda n: np.full(SHAPE, 255, np.uint8), "blinded"),
    ],
)
def test_each_kind_of_picture_is_named(draw, word, border):
    assert words(lambda n: border(draw(n)))[-2:] == [word, word]


@pytest.mark.parametrize(("rate", "stamped"), [(15, True), (30, True), (60, True), (15, False)])
@pytest.mark.parametrize("spoilt", [lambda n: scenery(2), lambda n: noisy(5, n)], ids=["frozen", "covered"])
def test_a_fault_is_named_within_150_ms_of_the_last_good_frame(rate, stamped, spoilt):
    said = words(lambda n: scenery(n) if n <= 2 else spoilt(n), 12, rate, stamped)
    assert 0.1 < (said.count("ok") - 2) / rate <= 0.15


def test_a_passing_shadow_is_no_fault_and_one_good_frame_ends_one():
    assert set(words(lambda n: noisy(5, n) if n % 4 else scenery(n))) == {"ok"}
    assert words(lambda n: noisy(5, n) if n < 7 else scenery(n))[-2:] == ["covered", "ok"]


def test_no_simulated_scenery_is_taken_for_a_fault():
    rng, lens = np.random.default_rng(0), Calibration.from_fov(64, 64, 90)
    for _ in range(10):
        scene = Scene(rng, LOOKS["any"], np.array([[4, 0, 2, 0.0]]), 1.2)
        turning = [Attitude(0, 0.3, yaw / 2).matrix() for yaw in range(12)]
        views = [scene.photograph(lens, np.array([0, 0, 2.0]), attitude) for attitude in turning]
        assert set(words(views.__getitem__, 12, rate=5)) == {"ok"}

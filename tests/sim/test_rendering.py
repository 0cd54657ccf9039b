import numpy as np
import pytest

from gatepilot_core.camera import Calibration
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import DroneState
from gatepilot_sim.render.gates import ring
from gatepilot_sim.render.mesh import Mesh
from gatepilot_sim.render.painter import Viewpoint, paint_finely
from gatepilot_sim.render.scene import LOOKS, Scene
from gatepilot_sim.sight import nearest_in_view
from gatepilot_sim.simulation import SimSettings, Simulation

LENS = Calibration.from_fov(320, 240, 90)


@pytest.mark.parametrize("distance", [3, 6, 12])
def test_a_gate_is_painted_where_a_pinhole_would_show_it_and_at_its_size(distance):
    gate = Mesh.boxes(*ring(0.6, 0.8, 0.001), (255, 255, 255)).placed(np.array([distance, 1.0, 0.5]), 0)
    image = np.zeros((240, 320, 3), np.uint8)
    paint_finely(image, Viewpoint(LENS, np.zeros(3), np.eye(3)).faces(gate), smooth=True)
    cover, scale = image[..., 0] / 255, 160 / distance
    row, column = (np.indices(cover.shape) * cover).sum(axis=(1, 2)) / cover.sum()
    assert (column, row) == pytest.approx((159.5 - scale, 119.5 - scale / 2), abs=0.25)
    assert cover[round(row)].sum() == pytest.approx(0.4 * scale, abs=0.75)


def test_a_seed_fixes_the_picture_and_another_changes_it():
    a, b, c = (Simulation(SimSettings(seed=seed, look=LOOKS["any"])).frame() for seed in (1, 1, 2))
    assert (a == b).all()
    assert np.abs(a.astype(int) - c).mean() > 5


def test_any_viewpoint_can_be_photographed():
    rng = np.random.default_rng(0)
    for _ in range(10):
        scene = Scene(rng, LOOKS["any"], np.array([[0, 0, 2.0, 0]]), 1.2)
        for _ in range(15):
            attitude = Attitude(*rng.uniform(-np.pi, np.pi, 3) * (0.5, 0.5, 1)).matrix()
            position = np.array([0, 0, 2]) + rng.normal(0, rng.choice([0.5, 30]), 3)
            assert scene.photograph(LENS, position, attitude).shape == (240, 320, 3)


def test_the_label_is_the_nearest_gate_in_view_facing_away():
    poses = np.array([[-2, 0, 2, 0], [0.3, 0, 2, 0], [9, 0, 2, 0], [5, 1, 2, np.pi + 0.2]])
    state = DroneState(0, np.array([0, 0, 2.0]), Attitude(), np.zeros(3))
    assert nearest_in_view(poses, 1.2, state, LENS) == pytest.approx((5, 1, 0, 0.2))
    assert nearest_in_view(poses[:2], 1.2, state, LENS) is None

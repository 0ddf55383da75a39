import numpy as np
import pytest
from shots import ROOM, write_scene

from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage


@pytest.mark.parametrize("times", [[1, 4, 8], [2, 5, 7, 12], np.arange(5, 240) / 24])
def test_a_mover_on_a_straight_line_keeps_its_heading_through_its_keys(tmp_path, times):
    keys = ", ".join(f"{{time: {time}, at: [{1 + 1.3 * time}, {1 + 0.7 * time}]}}" for time in times)
    parts = ROOM, "groups: {a: {count: 1, spawn: west}}", f"movers: {{cart: {{keys: [{keys}]}}}}"
    (cart,) = build_stage(load_scene(write_scene(tmp_path, *parts))).movers
    np.testing.assert_allclose(cart.at(np.array(times))[:, 3], np.arctan2(0.7, 1.3), atol=1e-6)

import numpy as np
import pytest
from walks import FPS, TIME, journey, pulse, trace_of

from crowdforge.characters import quaternions
from crowdforge.exporters.opening import open_shot


def feet(tmp_path, *journeys):
    """n × F × side × (ankle, toe) × 3, in the world."""
    with open_shot(trace_of(tmp_path / "t.h5", journeys), heroes=len(journeys)) as shot:
        skeleton = shot.characters[0].skeleton
        return np.array(
            [
                hero.position[:, None, None]
                + quaternions.rotate(
                    shot.space.orientations(hero.heading)[:, None, None],
                    skeleton.world(hero.pose).translation[:, [leg.foot for leg in skeleton.legs]],
                )
                for hero in sorted(shot.baked_heroes())
            ]
        )


@pytest.mark.parametrize(
    "motion",
    [
        journey(1.4 * pulse(1, 4)),
        journey(turn=1.5 * pulse(1, 5)),
        journey(0.3 * (np.sin(2 * TIME) > 0)),
        journey(-0.5),
        journey(aside=0.3),
        journey(1.2, turn=np.sin(TIME)),
    ],
    ids=["start and stop", "turn on the spot", "queue", "back away", "sidestep", "slalom"],
)
def test_one_foot_grips_in_nearly_every_frame_and_neither_jumps(tmp_path, motion):
    # Five ids, because it matters where in the cycle an agent sets off.
    places = feet(tmp_path, *[motion] * 5)
    speed = np.linalg.norm(np.diff(places[..., :2], axis=1), axis=-1) * FPS
    assert np.percentile(speed.min(axis=(2, 3)), 98) < 0.02
    assert np.linalg.norm(np.diff(places, 2, axis=1), axis=-1).max() < 0.1


def test_on_a_slope_a_planted_foot_rests_on_the_ground_under_it(tmp_path):
    position, heading = journey(0.8)
    position[:, 2] = 0.3 * position[:, 0]
    toe = feet(tmp_path, (position, heading))[0, FPS:-FPS, 0, 1]
    still = np.abs(np.diff(toe[:, 0])) < 1e-3
    assert still.mean() > 0.5
    assert np.abs(toe[1:][still] @ [-0.3, 0, 1]).max() < 0.03


def test_a_standing_agent_who_creeps_too_slowly_to_step_drags_its_feet_along(tmp_path):
    position = np.outer(np.arange(60 * FPS) / FPS, [0.04, 0, 0])
    ankles = feet(tmp_path, (position, np.zeros(len(position))))[0, :, :, 0]
    assert np.abs(ankles[..., 0] - position[:, :1]).max() < 0.32
    assert np.abs(ankles[..., 2] - 0.08).max() < 0.005

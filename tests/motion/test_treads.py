from dataclasses import replace

import numpy as np
import pytest
from posed import posed
from scripted import flat_set, played_by
from walks import FPS, journey, trace_of

from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.bones import JOINT
from crowdforge.exporters.opening import open_shot
from crowdforge.motion.treads import Treads
from crowdforge.trace import Mesh

GOING, RISER = 0.3, 0.17


def strips(*spans):
    """Surfaces 2 m wide, each from (x, z) to (x, z)."""
    corners = [[(x0, -1, z0), (x1, -1, z1), (x1, 1, z1), (x0, 1, z0)] for (x0, z0), (x1, z1) in spans]
    faces = [4 * strip + np.array([[0, 1, 2], [0, 3, 2]]) for strip in range(len(spans))]
    return Mesh(np.reshape(corners, (-1, 3)), np.concatenate(faces))


def test_the_highest_surface_near_the_feet_counts_but_not_a_table_a_wall_or_another_floor():
    floor, step, table, below = (((x, z), (x + 3, z)) for x, z in ((0, 0), (2, 0.2), (0, 0.7), (0, -3)))
    treads = Treads(strips(floor, step, table, below, ((6, 0), (8, 0.4)), ((1, 0), (1.01, 0.25))))
    points = np.array([[x, 0.1, 0.05] for x in (0.5, 1.009, 2.5, 7.5, 20)])
    assert treads.gap(points) == pytest.approx([-0.05, -0.05, 0.15, 0.25, np.nan], nan_ok=True)


def test_stiff_toes_bend_and_stay_out_of_the_floor(tmp_path):
    def stiff(clip):
        rotation = clip.poses.rotation.copy()
        rotation[:, [JOINT["left_toe"], JOINT["right_toe"]]] = [0, 0, 0, 1]
        return replace(clip, poses=clip.poses._replace(rotation=rotation))

    actor = replace(mannequin(), clips=tuple(map(stiff, mannequin().clips)), moves=())
    figure = actor.character
    with open_shot(trace_of(tmp_path / "t.h5", [journey(1.3)]), heroes=1) as shot:
        [hero] = played_by(shot, actor).baked_heroes()
    assert figure.skin(figure.merged(), actor.clips[2].poses)[..., 2].min() < -0.03
    assert figure.skin(figure.merged(), hero.pose)[..., 2].min() > -0.01


def test_one_who_never_comes_to_a_step_walks_as_on_open_ground(tmp_path):
    stepped = replace(flat_set((-1, -1), (20, 1)), scenery=strips(((-1, 0), (15, 0)), ((15, 0.2), (20, 0.2))))
    here, open_ground = (
        trace_of(tmp_path / name, [journey(1.3)], **own)
        for name, own in (("a.h5", {"set": stepped}), ("b.h5", {}))
    )
    assert posed(here).at == pytest.approx(posed(open_ground).at, abs=1e-6)


@pytest.mark.parametrize("way", [1, -1], ids=["up", "down"])
@pytest.mark.parametrize("height", [1.35, 1.8])
def test_a_heros_planted_feet_rest_on_the_steps_and_not_on_the_ramp(tmp_path, way, height):
    def step_under(x):
        return way * RISER * np.floor(x / GOING)

    starts = GOING * np.arange(-3, 25)
    flight = strips(
        *(((x, z), (x + GOING, z)) for x, z in zip(starts, step_under(starts + 0.1), strict=True))
    )
    position, heading = journey(0.7)
    position[:, 2] = way * RISER * (position[:, 0] / GOING - 0.5)
    stairs = replace(flat_set((-1, -1), (8, 1)), scenery=flight)
    trace = trace_of(tmp_path / "t.h5", [(position, heading)], set=stairs, height=height)
    with open_shot(trace, heroes=1) as shot:
        hero = next(shot.baked_heroes())
        body = (
            shot.character_of(0).skin(shot.character_of(0).merged(), hero.pose) * shot.scale
            + hero.position[:, None]
        )
    gap = (body[..., 2] - step_under(body[..., 0])).min(axis=1)[FPS:-FPS]
    assert np.median(np.abs(gap)) < 0.01
    assert gap.max() < 0.02
    # Nothing goes through a step, nor through its edge in the air.
    assert gap.min() > -0.02


@pytest.mark.parametrize("grade", [-0.3, -0.15, 0.15, 0.3])
def test_hips_stay_high_on_a_slope_and_a_climber_leans_into_it(tmp_path, grade):
    def hips_and_lean(grade):
        journeys = [journey(speed) for speed in (1.3, 3.2)]
        for position, _ in journeys:
            position[:, 2] = grade * position[:, 0]
        hill = replace(flat_set((-1, -1), (25, 1)), scenery=strips(((-1, -grade), (25, 25 * grade))))
        at = posed(trace_of(tmp_path / f"{grade}.h5", journeys, set=hill)).at[FPS:-FPS].mean(axis=0)
        hips, head = at[:, JOINT["left_thigh"]], at[:, JOINT["head"]]
        return hips[:, 2] - grade * hips[:, 0], (head - hips)[:, 0]

    (hips, lean), (level_hips, level_lean) = hips_and_lean(grade), hips_and_lean(0)
    assert hips == pytest.approx(level_hips, abs=0.06)
    if grade > 0:
        assert (lean > level_lean + 0.02).all()

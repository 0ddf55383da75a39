"""Moves are played where they fit a path better than the gaits."""

from dataclasses import replace

import numpy as np
import pytest
from posed import posed, posed_in
from scripted import played_by, scripted_trace
from walks import FPS, TIME, journey, pulse, trace_of

from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.bones import SKELETON
from crowdforge.characters.mirroring import mirrored
from crowdforge.characters.move import MOVE_FPS
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.motion import performance

MOVES = {move.name: move for move in mannequin().moves}
BUSY = [
    journey(1.3 * pulse(1, 4.5, 0.9)),
    journey(turn=1.5 * pulse(1, 3)),
    journey(1.2, turn=1.6 * pulse(2, 3.5)),
    journey(aside=0.4 * pulse(1, 5)),
    journey(-0.45 * pulse(1, 5)),
    journey(3.5 * pulse(0.5, 5.5, 1.5)),
]


def speeds(poses, fps):
    """Each joint's greatest."""
    return np.linalg.norm(np.diff(SKELETON.world(poses).translation, axis=0), axis=-1).max(axis=0) * fps


def along(path, move, moves):
    """The mean distance of the joints from the move's own, for agents on its path who have those moves."""
    position = np.repeat((move.path * [1, 1, 0])[:, None], 4, axis=1)
    trace = scripted_trace(path, position, heading=move.path[:, 2:], fps=MOVE_FPS)
    with open_picture_shot(trace, heroes=4) as shot:
        shot = played_by(shot, replace(mannequin(), moves=moves))
        joints = np.array([SKELETON.world(hero.pose).translation for hero in shot.baked_heroes()])
    return np.linalg.norm(joints - SKELETON.world(move.poses).translation, axis=-1).mean()


@pytest.mark.parametrize(
    ("name", "side"), [("walk_start_90", 0), ("turn_180", 1), ("shuffle", 0), ("step_aside", 1)]
)
def test_an_agent_on_the_path_of_a_move_or_of_its_mirror_image_plays_that(tmp_path, name, side):
    wanted = (MOVES[name], *mirrored(SKELETON, (MOVES[name],)))[side]
    blended, matched = (along(tmp_path / "t.h5", wanted, moves) for moves in ((), (MOVES[name],)))
    assert matched < 0.025
    assert matched < 0.6 * blended


def without_moves(shot):
    assert shot.cast.role_of(0).moves
    return played_by(shot, replace(shot.cast.role_of(0).actor, moves_of=None))


def test_a_steady_walk_keeps_to_its_gait(tmp_path):
    trace = trace_of(tmp_path / "t.h5", [journey(1.3, turn=0.1)])
    with open_picture_shot(trace, heroes=1) as shot:
        assert (posed_in(shot).at == posed_in(without_moves(shot)).at).all()


def test_one_who_comes_on_and_goes_off_in_mid_stride_neither_starts_nor_stops(tmp_path):
    trace = trace_of(tmp_path / "t.h5", [journey(1.3)], active=(abs(TIME - 3) < 1.5)[:, None])
    with open_picture_shot(trace, heroes=1) as shot:
        assert (posed_in(shot).at == posed_in(without_moves(shot)).at).all()


def test_no_joint_jumps_further_than_it_does_in_the_clips(tmp_path):
    with open_picture_shot(trace_of(tmp_path / "t.h5", BUSY[:5] * 3), heroes=15) as shot:
        heroes = played_by(shot, mannequin()).baked_heroes()
        joints = np.array([SKELETON.world(hero.pose).translation for hero in heroes])
    fastest = np.linalg.norm(np.diff(joints, axis=1), axis=-1).max(axis=(0, 1)) * FPS
    sources = {name: speeds(move.poses, MOVE_FPS) for name, move in MOVES.items()}
    sources |= {clip.name: speeds(clip.poses, len(clip.contacts) / clip.cycle) for clip in mannequin().clips}
    assert (fastest < np.max(list(sources.values()), axis=0)).all()
    # Nobody here runs, and a move plays at most a third faster than it was made.
    assert fastest.max() < 4 / 3 * max(each.max() for name, each in sources.items() if "walk_" in name)


def test_a_sidestep_does_not_cross_the_feet(tmp_path):
    found = posed(trace_of(tmp_path / "t.h5", [BUSY[3]] * 4))
    for agent in range(4):
        apart = (found.joint("left_foot", agent) - found.joint("right_foot", agent))[:, 1]
        assert apart.min() > 0.08
        assert apart.max() > 0.35


def test_a_range_of_frames_and_a_few_agents_get_the_poses_of_the_whole_shot(tmp_path, monkeypatch):
    late = (TIME[:, None] > [0, 0, 1.3, 0, 0, 0.7]) & (TIME[:, None] < [9, 9, 9, 4, 9, 9])
    trace = trace_of(tmp_path / "t.h5", BUSY, active=late)
    whole = posed(trace, frames=(55, 90)).at
    with open_picture_shot(trace, heroes=6) as shot:
        for hero in shot.baked_heroes():
            rows = slice(55 - hero.numbers.start, 91 - hero.numbers.start)
            own = shot.cast.role_of(hero.agent).skeleton.world(hero.pose.take(rows)).translation[..., 2]
            own *= shot.scale[hero.agent]
            assert own == pytest.approx(whole[:, hero.agent, :, 2], abs=1e-6)
    monkeypatch.setattr(performance, "BATCH_AGENT_FRAMES", 1)
    assert posed(trace, frames=(55, 90), ids=[7002, 7003]).at == pytest.approx(whole[:, 2:4], abs=1e-6)

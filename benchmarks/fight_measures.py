"""How blows land and bodies lie, measured on the heroes of a shot that is in the trace's own space."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.characters.character import Character
from crowdforge.characters.outfits import assembled
from crowdforge.characters.quaternions import Z, about, length, rotate, unit
from crowdforge.characters.ragdoll import beyond_limits, ragdoll_of
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.shot import Hero, Shot
from crowdforge.motion.treads import Treads

# A body counts as at rest once it has been dead for this long.
RESTED_S = 6.0
STILL_M = 1e-4
WAYS = unit(np.random.default_rng(0).normal(size=(1000, 3)))


class Rest(NamedTuple):
    """A number for each of the dead, in the last frame. Lengths are metres."""

    underground: NDArray  # its lowest joint
    past_limit: NDArray  # its worst joint, in degrees
    moving: NDArray  # the furthest that a joint went in the last frame
    settling: NDArray  # seconds until it first lay still
    overlap: NDArray  # the least shift that would part its trunk from any other, as a share of its width
    astray: NDArray  # from its hips to the trace's position, in plan
    highest: NDArray  # its highest joint, above the trace's position


class Trunk(NamedTuple):
    middle: NDArray
    low: NDArray  # along each of `WAYS`
    high: NDArray
    width: float


def measured(shot: Shot) -> tuple[Rest, NDArray]:
    """Also 2 × blows, for heroes and for the poses that instances would have, in each blow's frame: from the
    outer half of the weapon to the nearest vertex of the target or its shield.
    """
    geometry, events, cast = shot.header.set, shot.trace.events(), shot.cast
    surfaces = Treads(geometry.scenery), Treads(geometry.floor)
    dead = shot.header.is_dead(
        np.concatenate([block.state for _, block in shot.trace.blocks(agents=shot.agents)])
    )
    number = np.rint(shot.frame_at(events.time)).astype(int)
    blows = (events.kind == "blow") & (number >= shot.frames.start) & (number < shot.frames.stop)
    bodies, trunks, blades, targets = [], [], {}, {}
    entries = np.concatenate([cast.entries(block.cues, block.agents) for block in shot.blocks()])

    def both(hero: Hero, figure: Character, own: NDArray) -> NDArray:
        rows, role = number[own] - hero.numbers.start, cast.role_of(hero.agent)
        poses = hero.pose.take(rows), role.table_poses(entries[number[own] - shot.frames.start, hero.agent])
        return np.stack([_skin(shot, hero, figure, pose, rows) for pose in poses], axis=1)

    for hero in shot.baked_heroes():
        if dead[-min(round(RESTED_S * shot.fps), len(dead)), hero.agent]:
            fell = dead[:, hero.agent].argmax() - shot.indices.start + shot.frames.start - hero.numbers.start
            bodies.append(_lying(shot, hero, max(fell, 0), surfaces))
            trunks.append(_trunk(shot, hero))
        *body, weapon = cast.parts_of(hero.agent)
        if len(own := np.flatnonzero(blows & (events.agent == shot.agents[hero.agent]))):
            reach = length(cast.props[cast.held[hero.agent, 1]].model.merged().vertices)
            blades |= dict(zip(own, both(hero, weapon, own)[:, :, reach > reach.max() / 2], strict=True))
        if len(own := np.flatnonzero(blows & (events.target == shot.agents[hero.agent]))):
            targets |= dict(zip(own, both(hero, assembled(body), own), strict=True))
    rest = Rest(*np.reshape(bodies, (-1, len(Rest._fields))).T)
    for pair in KDTree([each.middle for each in trunks]).query_pairs(1.0) if trunks else ():
        one, other = (trunks[each] for each in pair)
        depth = min((one.high - other.low).min(), (other.high - one.low).min())
        rest.overlap[list(pair)] = np.maximum(rest.overlap[list(pair)], depth / min(one.width, other.width))
    gaps = [
        length(blades[row][:, :, None] - targets[row][:, None]).min(axis=(1, 2))
        for row in blades.keys() & targets
    ]
    return rest, np.reshape(gaps, (-1, 2)).T


def _placed(shot: Shot, hero: Hero, points: NDArray, rows: NDArray) -> NDArray:
    facing = about(Z, hero.heading[rows, None])
    return hero.position[rows, None] + rotate(facing, points * shot.scale[hero.agent])


def _skin(shot: Shot, hero: Hero, figure: Character, pose: Pose, rows: NDArray) -> NDArray:
    pose = pose.take(np.s_[:, : len(figure.skeleton.names)])
    return _placed(shot, hero, figure.skin(figure.merged(), pose), rows).astype("f4")


def _chief_joints(figure: Character) -> NDArray:
    mesh = figure.merged()
    return np.take_along_axis(mesh.joints, mesh.weights.argmax(axis=1)[:, None], 1)[:, 0]


def _lying(shot: Shot, hero: Hero, fell: int, surfaces: tuple[Treads, Treads]) -> list[float]:
    actor, rows = shot.cast.role_of(hero.agent).actor, np.arange(fell, len(hero.numbers))
    pose, (scenery, floor) = hero.pose.take(rows), surfaces
    hips, turns = ragdoll_of(actor).read(pose.take(-1))
    skinning = np.unique(_chief_joints(actor.character))
    joints = _placed(shot, hero, actor.character.skeleton.located(pose, skinning).translation, rows)
    gap = scenery.gap(joints[-1], 0.5) if scenery.any() else np.nan
    gap = np.where(np.isnan(gap), floor.gap(joints[-1], 0.5), gap)
    moved = length(np.diff(joints, axis=0)).max(axis=1)
    settling = np.append(moved[1:] < STILL_M, True).argmax() / shot.fps
    astray, highest = length(hips[:2]) * shot.scale[hero.agent], joints[-1, :, 2].max() - hero.position[-1, 2]
    past_limit = np.degrees(beyond_limits(turns).max())
    return [np.nan_to_num(gap, nan=-0.5).max(), past_limit, moved[-1], settling, 0.0, astray, highest]


def _trunk(shot: Shot, hero: Hero) -> Trunk:
    """The skin from the hip joints up to the shoulders' that follows the backbone."""
    figure = shot.cast.role_of(hero.agent).actor.character
    skeleton, skin = figure.skeleton, figure.merged().vertices
    rest = skeleton.world(skeleton.rest).translation
    hip, shoulder = rest[skeleton.legs[0].hip], rest[skeleton.arms[0].shoulder]
    own = (
        (skin[:, 2] > hip[2])
        & (skin[:, 2] < shoulder[2])
        & (abs(rest[_chief_joints(figure), 1]) < hip[1] / 2)
    )
    points = _skin(shot, hero, figure, hero.pose.take(np.s_[-1:]), np.array([-1]))[0, own]
    along = points @ WAYS.T
    return Trunk(
        points.mean(axis=0),
        along.min(axis=0),
        along.max(axis=0),
        np.ptp(skin[own, 1]) * shot.scale[hero.agent],
    )

"""How blows land and bodies lie, measured on the heroes of a shot that is in the trace's own space."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.characters.character import Character
from crowdforge.characters.outfits import assembled
from crowdforge.characters.quaternions import Z, about, length, rotate, unit
from crowdforge.characters.ragdoll import beyond_limits, ragdoll_of
from crowdforge.exporters.shot import Hero, Shot
from crowdforge.motion.treads import Treads

# A body counts as at rest once it has been dead for this long.
RESTED_S = 5.0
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


def in_world(shot: Shot, hero: Hero, points: NDArray, row: int | slice) -> NDArray:
    facing = about(Z, hero.heading[row])[..., None, :]
    return hero.position[row][..., None, :] + rotate(facing, points * shot.scale[hero.agent])


def at_rest(shot: Shot, heroes: list[Hero]) -> Rest:
    geometry, found, trunks = shot.header.set, [], []
    surfaces = Treads(geometry.scenery), Treads(geometry.floor)
    dead = shot.header.is_dead(shot.trace.frames(agents=shot.agents).state)
    for hero in (each for each in heroes if dead[-round(RESTED_S * shot.fps), each.agent]):
        actor, fell = (
            shot.cast.role_of(hero.agent).actor,
            dead[hero.numbers.start - shot.frames.start :, hero.agent].argmax(),
        )
        skeleton, figure = actor.character.skeleton, actor.character
        pose = hero.pose.take(np.s_[:, : len(skeleton.names)])
        mesh, (hips, turns) = figure.merged(), ragdoll_of(actor).read(pose.take(-1))
        chief = np.take_along_axis(mesh.joints, mesh.weights.argmax(axis=1)[:, None], 1)[:, 0]
        joints = in_world(shot, hero, skeleton.located(pose, np.unique(chief)).translation, slice(None))
        scenery, floor = (each.gap(joints[-1], 0.5) if each.any() else np.nan for each in surfaces)
        moved = length(np.diff(joints[fell:], axis=0)).max(axis=1)
        rest = skeleton.world(skeleton.rest).translation
        low, shoulder = rest[skeleton.legs[0].hip], rest[skeleton.arms[0].shoulder]
        in_trunk = (
            (mesh.vertices[:, 2] > low[2])
            & (mesh.vertices[:, 2] < shoulder[2])
            & (abs(rest[chief, 1]) < shoulder[1] / 4)
        )
        skin = in_world(shot, hero, figure.skin(mesh, pose.take(-1))[in_trunk], -1)
        trunks.append(
            (
                skin.mean(axis=0),
                (skin @ WAYS.T).min(axis=0),
                (skin @ WAYS.T).max(axis=0),
                np.ptp(mesh.vertices[in_trunk, 1]) * shot.scale[hero.agent],
            )
        )
        found.append(
            [
                np.nan_to_num(np.where(np.isnan(scenery), floor, scenery), nan=-1).max(),
                np.degrees(beyond_limits(turns).max()),
                moved[-1],
                np.append(moved < STILL_M, True).argmax() / shot.fps,
                0.0,
                length(hips[:2]) * shot.scale[hero.agent],
                joints[-1, :, 2].max() - hero.position[-1, 2],
            ]
        )
    measures = Rest(*np.array(found).T)
    middles, low, high, width = map(np.array, zip(*trunks, strict=True))
    for pair in map(list, KDTree(middles).query_pairs(1.0)):
        depth = (high[pair] - low[pair[::-1]]).min()
        measures.overlap[pair] = np.maximum(measures.overlap[pair], depth / width[pair])
    return measures


def misses(shot: Shot, heroes: list[Hero]) -> NDArray:
    """For each blow, in its frame: from the outer half of the weapon to the target's skin or shield, in metres."""
    events, by_agent, found = shot.trace.events(), {int(shot.agents[each.agent]): each for each in heroes}, []

    def skin(hero: Hero, number: int, parts: tuple[Character, ...]) -> NDArray:
        row, figure = number - hero.numbers.start, assembled(parts)
        pose = hero.pose.take(np.s_[row, : len(figure.skeleton.names)])
        return in_world(shot, hero, figure.skin(figure.merged(), pose), row)

    for row in np.flatnonzero(events.kind == "blow"):
        number = round(float(shot.frame_at(events.time[row])))
        striker, target = by_agent.get(events.agent[row]), by_agent.get(events.target[row])
        if striker and target and number in shot.frames:
            weapon = shot.cast.props_of(striker.agent)[-1:]
            reach = length(shot.cast.props[shot.cast.held[striker.agent, 1]].model.merged().vertices)
            blade = skin(striker, number, weapon)[reach > reach.max() / 2]
            body = skin(target, number, shot.cast.parts_of(target.agent)[:-1])  # but for its own weapon
            found.append(KDTree(body).query(blade)[0].min())
    return np.array(found)

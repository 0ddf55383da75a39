"""Agents' joints as the pose stage has them."""

from typing import NamedTuple

import numpy as np

from crowdforge.characters import quaternions
from crowdforge.characters.mannequin.bones import JOINT
from crowdforge.exporters.opening import open_picture_shot


class Posed(NamedTuple):
    """F × n × J, in the trace's space."""

    at: np.ndarray
    turned: np.ndarray

    def joint(self, name, agent=0):
        return self.at[:, agent, JOINT[name]]

    def gaze(self, agent=0):
        """Degrees anticlockwise from +X, and upward."""
        x, y, z = quaternions.rotate(self.turned[:, agent, JOINT["head"]], quaternions.X).T
        return np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(z))


def posed_in(shot):
    at, turned = [], []
    for hero in sorted(shot.baked_heroes(), key=lambda hero: hero.agent):
        world = shot.character_of(hero.agent).skeleton.world(hero.pose)
        world = world.take(np.s_[:, : len(shot.cast.role_of(hero.agent).skeleton.names)])  # not a phone's
        facing = shot.space.orientations(hero.heading)[:, None]
        at.append(
            hero.position[:, None] + quaternions.rotate(facing, world.translation) * shot.scale[hero.agent]
        )
        turned.append(quaternions.multiply(facing, world.rotation))
    return Posed(np.stack(at, axis=1), np.stack(turned, axis=1))


def posed(trace, *, edits=None, cast=None, **options):
    """`edits` and `cast` are the text of those files."""
    for key, text in (("edits", edits), ("clips", cast)):
        if text:
            (path := trace.with_name(f"{key}.yaml")).write_text(text)
            options[key] = path
    with open_picture_shot(trace, heroes=10**6, **options) as shot:
        return posed_in(shot)

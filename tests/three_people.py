"""A small shot, and its vertices by the pose stage, for Blender's to be compared with."""

import numpy as np
from scripted import scripted_trace

from crowdforge.characters import quaternions
from crowdforge.exporters.opening import open_shot

FRAMES = 20
IDS = [7000, 7001, 7002]


def three_people(path, **header):
    """One runs round a bend, one walks, and one is there only from index 5 to 11."""
    time = np.arange(FRAMES) / 24
    paths = [
        [3 * np.cos(1.2 * time), 3 * np.sin(1.2 * time)],
        [1.3 * time, 0 * time - 2],
        [-time, 0 * time + 5],
    ]
    active = np.ones((FRAMES, 3), bool)
    active[:5, 2] = active[12:, 2] = False
    position = np.transpose(paths, (2, 0, 1))
    return scripted_trace(path, position, active=active, height=[1.9, 1.2, 1.7], **header)


def posed_vertices(trace, **options):
    """By id, and then by each frame in which it is present: V × 3 in the world, with Z up and in metres."""
    found = {}
    with open_shot(trace, up="z", units="m", hero_ids=IDS, **options) as shot:
        for hero in shot.baked_heroes():
            character = shot.character_of(hero.agent)
            local = character.skin(character.merged(), hero.pose) * shot.scale[hero.agent]
            world = quaternions.rotate(shot.space.orientations(hero.heading)[:, None], local)
            frames = zip(hero.numbers, world + hero.position[:, None], hero.active, strict=True)
            found[int(shot.ids[hero.agent])] = {number: each for number, each, active in frames if active}
    return found

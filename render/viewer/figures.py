"""The far crowd: one light, rigid figure for each character and stance."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Actor
from crowdforge.characters.reduction import reduced, with_faces
from crowdforge.exporters.shot import Shot
from crowdforge.render.puppets import GAMMA
from crowdforge.render.viewer.shapes import Batch, yaws
from crowdforge.trace import Frames, Mesh

# Up to so many people, a figure has a batch for each colour. Each batch costs the browser as much again.
MOST_IN_COLOURS = 2_000
VERTICES, FEWEST_VERTICES, MOST_AT_FULL = 130, 40, 10_000
PAINTED_AS = {"bottom": "bottom", "shoes": "bottom", "skin": "skin", "hair": "hair", "hat": "hair"}
# These states change a silhouette enough to need a figure of their own.
STANCES = ("dead", "sitting", "down", "fighting")


class Piece(NamedTuple):
    mesh: Mesh  # of a figure 1 m tall
    zone: str | None
    colour: NDArray  # for no zone


class Figures:
    def __init__(self, shot: Shot) -> None:
        cast, header = shot.cast, shot.header
        self._names = list(dict.fromkeys(role.name for role in cast.roles))
        actors = {role.name: role.actor for role in reversed(cast.roles)}
        self._actors = [actors[name] for name in self._names]
        self._character = np.array([self._names.index(role.name) for role in cast.roles])[cast.role]
        self.height = (
            np.array([role.actor.character.height for role in cast.roles])[cast.role] * cast.scale
        ).astype("f4")
        self.colours = {
            zone: (own ** (1 / GAMMA) * 255).round().astype("u1") for zone, own in cast.colours.items()
        }
        self._actions = [None, *map(cast.triggers[0].states.get, STANCES)]
        self._stance = np.array(
            [STANCES.index(state) + 1 if state in STANCES else 0 for state in header.states]
        )
        first, stop = (np.bincount(each, minlength=header.frame_count + 1) for each in shot.presence)
        at_once = np.cumsum(first - stop).max()
        self._detail = (
            VERTICES if at_once <= MOST_AT_FULL else FEWEST_VERTICES,
            bool(at_once <= MOST_IN_COLOURS),
        )

    def batches(
        self, agents: NDArray, now: Frames, tint: NDArray | None, tinted: NDArray
    ) -> dict[str, Batch]:
        """`tint` is N × 3, and replaces the colours of those who are `tinted` (N)."""
        kind, found = self._character[agents] * len(self._actions) + self._stance[now.state[agents]], {}
        for each in np.flatnonzero(np.bincount(kind)).tolist():
            (character, stance), who = divmod(each, len(self._actions)), agents[kind == each]
            places = now.position.take(who, axis=0), yaws(now.heading[who]), self.height[who]
            pieces = _pieces(self._actors[character], self._actions[stance], *self._detail)
            for number, (mesh, zone, own) in enumerate(pieces):
                colour = self.colours[zone].take(who, axis=0) if zone else np.tile(own, (len(who), 1))
                if tint is not None:
                    colour = np.where(tinted[who, None], tint.take(who, axis=0), colour)
                found[f"figures {character} {stance} {number}"] = Batch(mesh, *places, colour)
        return found


@lru_cache(maxsize=64)
def _pieces(actor: Actor, action: str | None, vertices: int, in_colours: bool) -> list[Piece]:
    character = actor.character
    mesh = reduced(character.merged(), vertices)
    held = next((each for each in actor.actions if each.name == action), None)
    pose = held.sample(1.0) if held else min(actor.clips, key=lambda clip: clip.speed).poses.take(0)
    zones = np.array([PAINTED_AS.get(m.zone, "top") if m.zone else "" for m in character.materials])
    zones, colours = (
        zones[mesh.face_material],
        np.array([m.colour for m in character.materials]) ** (1 / GAMMA),
    )
    if not in_colours:
        zones[:] = "top" if "top" in zones else ""
    pieces = []
    for zone in np.unique(zones).tolist():
        part = with_faces(mesh, zones == zone)
        colour = (colours[part.face_material].mean(axis=0) * 255).round().astype("u1")
        pieces.append(
            Piece(Mesh(character.skin(part, pose) / character.height, part.faces), zone or None, colour)
        )
    return pieces

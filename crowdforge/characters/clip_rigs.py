"""The rigs in a clip list's files: one is the character's, and the takes of each are played on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import WAY_OUT
from crowdforge.characters.character import Character
from crowdforge.characters.clip_entries import Entries, Listed
from crowdforge.characters.importing import fitting, joint_names, performers
from crowdforge.characters.importing.body_finding import find_body
from crowdforge.characters.importing.clothing import clothe
from crowdforge.characters.importing.performers import Performer
from crowdforge.characters.importing.retargeting import Retargeter
from crowdforge.characters.importing.source import Rig, ShadedMesh, Source
from crowdforge.characters.skeleton import Pose
from crowdforge.errors import suggest
from crowdforge.scene.source import Keys

Roles = Mapping[str, Sequence[str]]


@dataclass(eq=False)
class _Session:
    """The files that hold one rig. Together they show how it stands, though some of them lie down."""

    keys: Keys
    source: Source
    given: dict[str, int]
    steps: list[NDArray] = field(default_factory=list)  # samples of clips and captures
    moments: list[NDArray] = field(default_factory=list)  # a frame of each action, where it should stand

    @property
    def samples(self) -> list[NDArray]:
        return self.steps or self.moments or [self.source.rig.rest[None]]


class Rigs:
    def __init__(self, entries: Entries, shared: Mapping[Keys, Roles]) -> None:
        """`shared` names joints for all the files, by where the list does so."""
        self.entries, self.shared = entries, shared
        self._sessions: list[_Session] = []
        self._session_of: dict[tuple[Keys, Path], _Session] = {}
        self._players: dict[_Session, tuple[Performer, Retargeter]] = {}

    def add(self, takes: Sequence[Listed], actions: Sequence[Listed]) -> None:
        for each in takes:
            self._session(each.keys, each.source, each.entry.joints).steps.append(
                performers.sampled(each.take)
            )
        for keys, name, entry, source, take in actions:
            moments = self._session(keys, source, entry.joints).moments
            if name != "dead":
                moments.append(
                    take.world[-1:] if name.endswith(WAY_OUT) or name == "get_up" else take.world[:1]
                )

    def character(
        self, keys: Keys, source: Source, joints: Roles, parts: list[ShadedMesh], units: float | None
    ) -> Character:
        """Call it after `add`, and before `play`."""
        session = self._session(keys, source, joints)
        self._check_shared()
        # A skin's rest pose is surely on its feet, as an action need not be.
        samples = session.steps or ([source.rig.rest[None]] if parts else session.samples)
        with self.entries.blaming(keys, source.path):
            points = np.concatenate(samples)[..., :3, 3]
            body = find_body(source.rig, points, session.given, fitting.weighted_joints(parts))
            figure = Performer(source.rig, body, samples)
            metres = fitting.unit_length(figure, units, source.metres)
            if parts:
                character = fitting.fit_character(fitting.fit_skeleton(figure, parts, metres), parts)
            else:
                character = clothe(fitting.bare_skeleton(figure, metres))
        self.skeleton, self._own, self._bare = character.skeleton, session, not parts
        own = Performer(source.rig, body, session.samples)
        stand = performers.standing_like(own.skeleton, self.skeleton)
        self._players[session] = own, Retargeter(own.skeleton, stand, self.skeleton)
        return character

    def play(self, listed: Listed, *, footed: bool = True) -> Pose:
        """The take on the character's skeleton: upright, but wherever it went and however high."""
        performer, retarget = self._player(listed)
        return retarget(performer.upright(listed.take.world), listed.take.fps, footed=footed)

    def is_foreign(self, listed: Listed) -> bool:
        return self._session_of[listed.keys, listed.source.path] is not self._own

    def _player(self, listed: Listed) -> tuple[Performer, Retargeter]:
        session = self._session_of[listed.keys, listed.source.path]
        if session not in self._players:
            with self.entries.blaming(listed.keys, listed.source.path):
                self._players[session] = performers.cast_as(
                    self.skeleton, session.source, session.samples, session.given, alike=self._bare
                )
        return self._players[session]

    def _session(self, keys: Keys, source: Source, joints: Roles) -> _Session:
        given = {}
        for at, roles in (*self.shared.items(), ((*keys, "joints"), joints)):
            for role, names in roles.items():
                if (joint := _find(source.rig, names)) is not None:
                    given[role] = joint
                elif roles is joints:
                    raise self._missing((*at, role), names[0], [source])
        if len(set(given.values())) < len(given):
            twice = next(j for j in given.values() if list(given.values()).count(j) > 1)
            raise self.entries.yaml.error(
                keys, f'{source.path.name}: "{source.rig.names[twice]}" is named for two parts. Keep one.'
            )
        session = next(
            (each for each in self._sessions if performers.same_rig(each.source.rig, source.rig)), None
        )
        if session is None:
            self._sessions.append(session := _Session(keys, source, {}))
        session.given |= given
        self._session_of[keys, source.path] = session
        return session

    def _check_shared(self) -> None:
        sources = [session.source for session in self._sessions]
        for keys, roles in self.shared.items():
            for role, names in roles.items():
                for name in names:
                    if all(_find(source.rig, [name]) is None for source in sources):
                        raise self._missing((*keys, role) if keys[-1] == "joints" else keys, name, sources)

    def _missing(self, keys: Keys, name: str, sources: Sequence[Source]) -> Exception:
        known = {each for source in sources for each in source.rig.names}
        files = ", ".join(dict.fromkeys(source.path.name for source in sources))
        return self.entries.yaml.error(keys, f'no joint is named "{name}" in {files}. {suggest(name, known)}')


def _find(rig: Rig, names: Sequence[str]) -> int | None:
    """By its whole name, or else without its namespace."""
    for own, wanted in ((rig.names, names), (joint_names.keys(rig.names), joint_names.keys(names))):
        for name in wanted:
            if name in own:
                return own.index(name)
    return None

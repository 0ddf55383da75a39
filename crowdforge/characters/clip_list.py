"""One character of the artist's own: the part of a YAML list that names its mesh, clips and actions."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from crowdforge.characters.action import Playing
from crowdforge.characters.character import ZONES, Actor
from crowdforge.characters.clip import Clip
from crowdforge.characters.clip_files import Files
from crowdforge.characters.importing import acting, captures, fitting, looping, naming, rigid
from crowdforge.characters.importing.borrowing import borrow_walk
from crowdforge.characters.importing.clothing import clothe, with_upper_body
from crowdforge.characters.importing.repertoire import completed_actions, gait_choices, sort_take
from crowdforge.characters.importing.retargeting import retarget
from crowdforge.characters.importing.source import ShadedMesh, Source, Take, described, note_left_out
from crowdforge.characters.skeleton import Skeleton
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.scene.source import Keys, Mistake, Settings
from crowdforge.scene.values import AnyCase, FileName, Name, Names, OneOrMore, OrNoKeys, Positive, as_known

UNIT_WORDS = {"met": "m", "centimet": "cm", "millimet": "mm", "inch": "in", "foot": "ft", "feet": "ft"}

log = logging.getLogger(__name__)


def _metres(value: Any) -> Any:
    if isinstance(value, bool):
        raise Mistake("should be a unit's name, or its length in metres.")
    if not isinstance(value, str) or not value.isalpha():
        return value
    name = next((unit for word, unit in UNIT_WORDS.items() if value.lower().startswith(word)), value.lower())
    if name not in fitting.UNITS:
        raise Mistake(
            f'no unit named "{value}". Give its length in metres, or one of {", ".join(fitting.UNITS)}.'
        )
    return fitting.UNITS[name]


class FileEntry(Settings):
    short_keys = ("file",)


class _CharacterEntry(FileEntry):
    file: FileName
    hide: Annotated[tuple[str, ...], OneOrMore] = ()
    zones: Annotated[dict[str, Names], OrNoKeys] = Field(default_factory=dict)


class _ClipEntry(FileEntry):
    file: FileName | None = None
    animation: str | None = None
    frames: tuple[int, int] | None = None


class _ActionEntry(_ClipEntry):
    plays: Annotated[Playing | None, AnyCase] = None
    body: Annotated[Literal["upper", "whole"] | None, AnyCase] = None
    lead: Annotated[float, Field(ge=0)] | None = None


class ClipList(Settings):
    # Each clip or action is one entry or a list of them, and is checked as it is loaded.
    clips: Annotated[dict[Name, Any], Field(min_length=1)] | None = None
    captures: Any = None
    actions: Annotated[dict[Name, Any], OrNoKeys] = Field(default_factory=dict)
    character: _CharacterEntry | None = None
    model: _CharacterEntry | None = None
    units: Annotated[Positive | None, BeforeValidator(_metres)] = None
    feet: tuple[str, str] | None = None


class _Listed(NamedTuple):
    keys: Keys
    name: str
    entry: Any
    source: Source
    take: Take


def load_actors(files: Files, keys: Keys, listed: ClipList) -> tuple[Actor, ...]:
    """The character at `keys`: an actor for each choice among its alternative gaits."""
    loader = _Loader(files, keys, listed)
    return (loader.model(listed.model),) if listed.model else loader.actors()


class _Loader:
    def __init__(self, files: Files, keys: Keys, listed: ClipList) -> None:
        self.files, self.yaml, self.keys, self.listed = files, files.yaml, keys, listed

    def model(self, entry: _CharacterEntry) -> Actor:
        keys = (*self.keys, "model")
        if others := sorted(self.listed.model_fields_set & set(ClipList.model_fields) - {"model"}):
            raise self.yaml.error(
                keys, f"moves as one piece, and takes no `{others[0]}`. Keep one of the two."
            )
        own = self.files.model(keys, entry.file)
        hidden = self._hidden(keys, entry, {part.mesh.name for part in own})
        if not (parts := self._dressed(keys, entry, own, hidden)):
            raise self.yaml.error((*keys, "hide"), "leaves no mesh. Hide fewer.")
        with self._blaming(keys, Path(entry.file)):
            return rigid.rigid_actor(parts)

    def actors(self) -> tuple[Actor, ...]:
        if not (self.listed.clips or self.listed.captures):
            raise self.yaml.error(
                (*self.keys, "clips"), "is missing. Add a walk or some `captures`, or name a rigid `model`."
            )
        named, unnamed = self._takes("clips", self.listed.clips or {}, _ClipEntry), self._captures()
        takes = named + unnamed
        keys, figure, parts = self._figure(takes)
        # `units` is meant for the BVH files, if there are any: other formats state their own.
        meant = figure.metres is None or all(each.source.metres is not None for each in takes)
        with self._blaming(keys, figure.path):
            fit = fitting.fit_skeleton(
                figure.rig,
                parts,
                next((each.take for each in takes if each.source is figure), None),
                units=self.listed.units if meant else None,
                declared=figure.metres,
                feet=self.listed.feet,
            )

        played = []
        for keys, name, _, source, take in takes:
            with self._blaming(keys, source.path):
                played.append(retarget(fit.skeleton, figure.path.name, source.rig, take))
        calmest = sorted(played, key=lambda poses: -np.median(fit.skeleton.world(poses).translation[..., 2]))
        sample = captures.examine("", fit.skeleton, calmest[len(calmest) // 3], 30).move
        sample = [Clip("", sample.poses, 1, 1, np.ones_like(sample.contacts))]
        fit = replace(fit, skeleton=with_upper_body(fit.skeleton, sample))
        character = fitting.fit_character(fit, parts) if parts else clothe(fit.skeleton, sample)
        skeleton = character.skeleton
        clips, seen = [], []
        for (keys, name, _, source, take), poses in zip(named, played):
            with self._blaming(keys, source.path):
                clip, capture = sort_take(name, skeleton, poses, take.fps)
            clips += [clip] if clip else []
            seen.append(capture)
        found = [
            captures.examine(e.name, skeleton, p, e.take.fps) for e, p in zip(unnamed, played[len(named) :])
        ]
        captures.note_unused(found)
        clips += captures.pick_clips(skeleton, found, clips)
        moves = tuple(each.move for each in seen + found if each.kind is captures.Kind.CHANGES)
        if not any(clip.speed for clip in clips):
            clips.append(self._borrowed(skeleton, clips))
        clips = [looping.grounded(skeleton, clip) for clip in clips]

        actions = []
        for keys, name, entry, source, take in self._takes("actions", self.listed.actions, _ActionEntry):
            with self._blaming(keys, source.path):
                start = source.rig.rest[None] if name == "dead" else take.world[:1]
                standing = next((each.take.world for each in takes if each.source is source), start)
                poses = retarget(fit.skeleton, figure.path.name, source.rig, take, standing)
                whole = entry.body and entry.body == "whole"
                how = {"plays": entry.plays, "whole": whole, "lead": entry.lead, "keyed": bool(source.metres)}
                actions.append(acting.make_action(name, character, poses, take.fps, **how))
        repertoire = completed_actions(character, clips, actions)
        return tuple(Actor(character, choice, repertoire, moves=moves) for choice in gait_choices(clips))

    def _takes(self, key: str, entries: dict[str, Any], schema: type[_ClipEntry]) -> list[_Listed]:
        takes = []
        for name, value in entries.items():
            keys = (*self.keys, key, name)
            if value == []:
                raise self.yaml.error(keys, "is an empty list. Give at least one file.")
            listed = (
                {(*keys, n): v for n, v in enumerate(value)} if isinstance(value, list) else {keys: value}
            )
            takes += [self._take(at, name, self.yaml.parse(schema, at, each)) for at, each in listed.items()]
        return takes

    def _captures(self) -> list[_Listed]:
        """Every take in every file, named after its file, or its animation where a file has several."""
        keys, value = (*self.keys, "captures"), self.listed.captures or []
        listed = {(*keys, n): v for n, v in enumerate(value)} if isinstance(value, list) else {keys: value}
        takes = []
        for at, each in listed.items():
            entry = self.yaml.parse(_ClipEntry, at, each)
            if entry.file is None:
                raise self.yaml.error(at, "has no file. Give a folder, a file or a pattern such as *.bvh.")
            for file in self.files.matching(at, entry.file):
                names = [entry.animation] if entry.animation else list(self.files.source(at, file).takes)
                for name in names:
                    one = entry.model_copy(update={"file": file, "animation": name})
                    takes.append(self._take(at, name if len(names) > 1 else Path(file).stem, one))
        names = list(fitting.distinct([each.name for each in takes]))
        return [each._replace(name=name) for each, name in zip(takes, names, strict=True)]

    def _take(self, keys: Keys, name: str, entry: _ClipEntry) -> _Listed:
        file, animation = entry.file, entry.animation
        if file is None:
            if self.listed.character is None:
                raise self.yaml.error(keys, "has no file. Give it one, or name a `character` that holds it.")
            file = self.listed.character.file
        source = self.files.source(keys, file)
        with self._blaming((*keys, "animation") if animation else keys, source.path):
            chosen = naming.choose_animation(name, animation, source.takes)
        take = source.takes[chosen]()
        first, last = entry.frames or (1, len(take.world))
        if not 1 <= first <= last <= len(take.world):
            raise self.yaml.error(
                (*keys, "frames"), f"should lie within [1, {len(take.world)}], first frame first."
            )
        return _Listed(keys, name, entry, source, replace(take, world=take.world[first - 1 : last]))

    def _figure(self, takes: list[_Listed]) -> tuple[Keys, Source, list[ShadedMesh]]:
        """The character's file and meshes: as named, or else the first clip's that has any."""
        keys, entry = (*self.keys, "character"), self.listed.character
        if entry is None:
            worn = ((each, parts) for each in takes if (parts := each.source.parts()))
            bare = (each for each in takes if each.source.left_out())
            chosen, parts = next(worn, None) or (next(bare, takes[0]), [])
            keys, source, left_out = chosen.keys, chosen.source, chosen.source.left_out()
        else:
            source = self.files.source(keys, entry.file)
            own, left_out = source.parts(), source.left_out()
            hidden = self._hidden(keys, entry, {part.mesh.name for part in own} | set(left_out))
            parts = self._dressed(keys, entry, own, hidden)
            left_out = {name: why for name, why in left_out.items() if name not in hidden}
            if hidden and not (parts or left_out) and "*" not in entry.hide:
                raise self.yaml.error(
                    (*keys, "hide"), 'leaves no mesh. Hide fewer, or "*" for the built-in body.'
                )
            if not (parts or left_out or hidden):
                log.warning("%s has no mesh, so its skeleton wears the built-in body.", source.path)
        if left_out and not parts:
            raise self.yaml.error(
                keys,
                f"{source.path.name}: no mesh can be worn: {described(left_out)}. Export it with a skinned "
                'mesh, or ask for the built-in body with `character: {file: FILE, hide: "*"}`.',
            )
        note_left_out(source.path, left_out)
        return keys, source, parts

    def _hidden(self, keys: Keys, entry: _CharacterEntry, names: set[str]) -> set[str]:
        return self._matching((*keys, "hide"), "mesh", entry.hide, names)

    def _dressed(
        self, keys: Keys, entry: _CharacterEntry, parts: list[ShadedMesh], hidden: set[str]
    ) -> list[ShadedMesh]:
        materials = {each.name for part in parts for each in part.materials}
        zones: dict[str, str] = {}
        for zone, patterns in entry.zones.items():
            if (known := as_known(zone, ZONES)) not in ZONES:
                raise self.yaml.error(
                    (*keys, "zones", zone), f'no zone named "{zone}". {suggest(zone, ZONES)}'
                )
            zones |= dict.fromkeys(
                self._matching((*keys, "zones", zone), "material", patterns, materials), known
            )
        return [
            ShadedMesh(
                mesh,
                tuple(replace(m, zone=zones[m.name], texture=None) if m.name in zones else m for m in own),
            )
            for mesh, own in parts
            if mesh.name not in hidden
        ]

    def _matching(self, keys: Keys, kind: str, patterns: Sequence[str], names: set[str]) -> set[str]:
        found = set()
        for pattern in patterns:
            if not (matches := {name for name in names if name == pattern or fnmatchcase(name, pattern)}):
                raise self.yaml.error(keys, f'no {kind} named "{pattern}". {suggest(pattern, names)}')
            found |= matches
        return found

    def _borrowed(self, skeleton: Skeleton, clips: list[Clip]) -> Clip:
        idle = next((clip for clip in clips if naming.stems(clip.name) & naming.STANDING), None)
        if idle is None:
            raise self.yaml.error(
                (*self.keys, "clips"), "no clip has a gait cycle of two whole steps. Add a walk or a run."
            )
        log.warning("%s has no walk or run, so the built-in footsteps are used.", self.yaml.path)
        return borrow_walk(skeleton, idle)

    @contextmanager
    def _blaming(self, keys: Keys, path: Path) -> Iterator[None]:
        try:
            yield
        except CrowdforgeError as error:
            raise self.yaml.error(keys, f"{path.name}: {error}") from None

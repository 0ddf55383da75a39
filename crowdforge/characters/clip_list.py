"""One character of the artist's own: the part of a YAML list that names its mesh, clips and actions."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from crowdforge.characters.character import ZONES, Actor
from crowdforge.characters.clip import Clip
from crowdforge.characters.clip_actions import list_actions, make_actions
from crowdforge.characters.clip_entries import Entries, FileEntry, JointMap, Listed
from crowdforge.characters.clip_files import Files, read_source
from crowdforge.characters.clip_rigs import Rigs, Roles
from crowdforge.characters.clip_slots import SlotEntries, load_wardrobe, matching
from crowdforge.characters.importing import captures, fitting, looping, naming, performers, rigid
from crowdforge.characters.importing.borrowing import borrow_walk
from crowdforge.characters.importing.moves import make_move
from crowdforge.characters.importing.repertoire import gait_choices, sort_take
from crowdforge.characters.importing.source import ShadedMesh, Source, described, note_left_out
from crowdforge.characters.material import Material
from crowdforge.characters.move import Move
from crowdforge.characters.outfits import assembled
from crowdforge.characters.skeleton import Skeleton
from crowdforge.errors import suggest
from crowdforge.scene.source import Keys, Mistake, Settings
from crowdforge.scene.values import FileName, Name, Names, OneOrMore, OrNoKeys, Positive, as_known

__all__ = ["ClipList", "FileEntry", "load_actors", "load_move"]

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


class _ModelEntry(FileEntry):
    file: FileName
    hide: Annotated[tuple[str, ...], OneOrMore] = ()
    zones: Annotated[dict[str, Names], OrNoKeys] = Field(default_factory=dict)
    tints: Annotated[dict[str, Names], OrNoKeys] = Field(default_factory=dict)


class _CharacterEntry(_ModelEntry):
    slots: SlotEntries = Field(default_factory=dict)
    joints: JointMap = Field(default_factory=dict)


class ClipList(Settings):
    # Each clip or action is one entry or a list of them, and is checked as it is loaded.
    clips: Annotated[dict[Name, Any], Field(min_length=1)] | None = None
    captures: Any = None
    actions: Annotated[dict[Name, Any], OrNoKeys] = Field(default_factory=dict)
    character: _CharacterEntry | None = None
    model: _ModelEntry | None = None
    units: Annotated[Positive | None, BeforeValidator(_metres)] = None
    joints: JointMap = Field(default_factory=dict)
    feet: tuple[str, str] | None = None


def load_actors(files: Files, keys: Keys, listed: ClipList) -> tuple[Actor, ...]:
    """The character at `keys`: an actor for each choice among its alternative gaits."""
    loader = _Loader(files, keys, listed)
    return (loader.model(listed.model),) if listed.model else loader.actors()


def load_move(skeleton: Skeleton, path: Path, animation: str | None = None) -> Move:
    """One take on a character's skeleton, whatever it does."""
    source = read_source(path)
    take = source.takes[naming.choose_animation(path.stem, animation, source.takes)]()
    performer, retarget = performers.cast_as(skeleton, source, [performers.sampled(take)], {}, alike=False)
    return make_move(path.stem, skeleton, retarget(performer.upright(take.world), take.fps), take.fps)


class _Loader:
    def __init__(self, files: Files, keys: Keys, listed: ClipList) -> None:
        self.files, self.yaml, self.keys, self.listed = files, files.yaml, keys, listed
        self.entries = Entries(files, listed.character.file if listed.character else None)

    def model(self, entry: _ModelEntry) -> Actor:
        keys = (*self.keys, "model")
        if others := sorted(self.listed.model_fields_set & set(ClipList.model_fields) - {"model"}):
            raise self.yaml.error(
                keys, f"moves as one piece, and takes no `{others[0]}`. Keep one of the two."
            )
        own = self.files.model(keys, entry.file)
        hidden = self._hidden(keys, entry, {part.mesh.name for part in own})
        if not (parts := self._dressed(keys, entry, own, hidden)):
            raise self.yaml.error((*keys, "hide"), "leaves no mesh. Hide fewer.")
        with self.entries.blaming(keys, Path(entry.file)):
            return rigid.rigid_actor(parts)

    def actors(self) -> tuple[Actor, ...]:
        if not (self.listed.clips or self.listed.captures):
            raise self.yaml.error(
                (*self.keys, "clips"), "is missing. Add a walk or some `captures`, or name a rigid `model`."
            )
        listed, entries = self.listed, self.entries
        named = entries.clips((*self.keys, "clips"), listed.clips or {})
        unnamed = entries.captures((*self.keys, "captures"), listed.captures) if listed.captures else []
        acts = list_actions(entries, (*self.keys, "actions"), listed.actions)
        takes = named + unnamed

        shared: dict[Keys, Roles] = {(*self.keys, "joints"): listed.joints}
        if listed.feet:
            shared[*self.keys, "feet"] = {"left_foot": listed.feet[:1], "right_foot": listed.feet[1:]}
        rigs = Rigs(entries, shared)
        rigs.add(takes, [each for act in acts for each in (act.main, *act.ways, *act.seated)])
        keys, figure, parts = self._figure(takes)
        # `units` is meant for the BVH files, if there are any: other formats state their own.
        meant = figure.metres is None or all(each.source.metres is not None for each in takes)
        joints = listed.character.joints if listed.character else {}
        character = rigs.character(keys, figure, joints, parts, listed.units if meant else None)
        wardrobe = None
        if listed.character and (slots := listed.character.slots):
            if not parts:
                raise self.yaml.error(
                    (*keys, "slots"), "has no meshes to choose among. Give a skinned character."
                )
            names = [part.mesh.name for part in parts]
            wardrobe = load_wardrobe(self.files, (*keys, "slots"), slots, character, names)
            character = assembled(wardrobe.worn(wardrobe.likeliest))

        clips, moves = self._locomotion(rigs, named, unnamed)
        actions = make_actions(rigs, character, acts)
        return tuple(
            Actor(character, choice, actions, moves=moves, wardrobe=wardrobe)
            for choice in gait_choices(clips)
        )

    def _locomotion(
        self, rigs: Rigs, named: list[Listed], unnamed: list[Listed]
    ) -> tuple[list[Clip], tuple[Move, ...]]:
        skeleton, clips, seen = rigs.skeleton, [], []
        for each in named:
            poses = rigs.play(each)
            with self.entries.blaming(each.keys, each.source.path):
                clip, capture = sort_take(each.name, skeleton, poses, each.take.fps)
            clips += [clip] if clip else []
            seen.append(capture)
        found = [captures.examine(each.name, skeleton, rigs.play(each), each.take.fps) for each in unnamed]
        picked = captures.pick_clips(skeleton, found, clips)
        captures.note_unused(found)
        idles = [clip for clip in clips if naming.stems(clip.name) & naming.STANDING] + picked
        clips += picked
        if not any(clip.speed for clip in clips):
            clips.append(self._borrowed(skeleton, idles))
        moves = tuple(each.move for each in seen + found if each.kind is captures.Kind.CHANGES)
        return [looping.grounded(skeleton, clip) for clip in clips], moves

    def _figure(self, takes: list[Listed]) -> tuple[Keys, Source, list[ShadedMesh]]:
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

    def _hidden(self, keys: Keys, entry: _ModelEntry, names: set[str]) -> set[str]:
        return matching(self.yaml, (*keys, "hide"), "mesh", entry.hide, names)

    def _dressed(
        self, keys: Keys, entry: _ModelEntry, parts: list[ShadedMesh], hidden: set[str]
    ) -> list[ShadedMesh]:
        materials = {each.name for part in parts for each in part.materials}
        zones: dict[str, tuple[str, bool]] = {}  # by material, with whether it keeps its texture
        for key, listed in (("zones", entry.zones), ("tints", entry.tints)):
            for zone, patterns in listed.items():
                at = (*keys, key, zone)
                if (known := as_known(zone, ZONES)) not in ZONES:
                    raise self.yaml.error(at, f'no zone named "{zone}". {suggest(zone, ZONES)}')
                named = matching(self.yaml, at, "material", patterns, materials)
                zones |= dict.fromkeys(named, (known, key == "tints"))

        def zoned(material: Material) -> Material:
            zone, textured = zones.get(material.name, (material.zone, True))
            return replace(material, zone=zone, texture=material.texture if textured else None)

        return [ShadedMesh(mesh, tuple(map(zoned, own))) for mesh, own in parts if mesh.name not in hidden]

    def _borrowed(self, skeleton: Skeleton, idles: list[Clip]) -> Clip:
        if not idles:
            keys = (*self.keys, "clips" if self.listed.clips else "captures")
            raise self.yaml.error(keys, "no clip has a gait cycle of two whole steps. Add a walk or a run.")
        log.warning("%s has no walk or run, so the built-in footsteps are used.", self.yaml.path)
        return borrow_walk(skeleton, idles[0])

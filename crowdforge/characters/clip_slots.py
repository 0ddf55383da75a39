"""The `slots` of an artist's character: alternatives among its meshes and textures."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from crowdforge.characters.character import NONE, Alternative, Character, Slot, Wardrobe
from crowdforge.characters.clip_files import Files
from crowdforge.characters.material import Texture
from crowdforge.characters.outfits import part_of
from crowdforge.errors import suggest
from crowdforge.scene.choices import Weight, as_weights
from crowdforge.scene.source import Keys, Settings, Source
from crowdforge.scene.values import FileName, Name, Names, OrNoKeys


class AlternativeEntry(Settings):
    short_keys = ("weight",)
    weight: Weight = 1.0
    meshes: Names | None = None
    hide: Names = ()
    textures: Annotated[dict[Name, FileName], OrNoKeys] = Field(default_factory=dict)

    @classmethod
    def expand(cls, value: Any) -> Any:
        return super().expand({} if value is None else value)


SlotEntries = Annotated[
    dict[Name, Annotated[dict[Name, AlternativeEntry], BeforeValidator(as_weights)]], OrNoKeys
]


def matching(
    yaml: Source, keys: Keys, kind: str, patterns: Sequence[str], names: Collection[str]
) -> set[str]:
    found = set()
    for pattern in patterns:
        if not (matches := {name for name in names if name == pattern or fnmatchcase(name, pattern)}):
            raise yaml.error(keys, f'no {kind} named "{pattern}". {suggest(pattern, names)}')
        found |= matches
    return found


def load_wardrobe(
    files: Files, keys: Keys, entries: SlotEntries, character: Character, names: Sequence[str]
) -> Wardrobe:
    """`names` are what its file calls each of the character's meshes. There, two may share one."""
    own = {mesh.name: name for mesh, name in zip(character.meshes, names, strict=True)}
    slots = {name: _slot(files, (*keys, name), entry, character, own) for name, entry in entries.items()}
    if _can_be_bare(frozenset(own), list(slots.values())):
        raise files.yaml.error(keys, "can leave an agent with no mesh. Keep one out of the slots.")
    # So that a hat does not shrink its wearer, or everyone else.
    tops = {mesh.name: float(mesh.vertices[:, 2].max()) for mesh in character.meshes}
    off = _lowest(tops, slots.values())
    character = replace(character, height=max(top for name, top in tops.items() if name not in off))
    parts: dict[str, Callable[[], Character]] = {
        m.name: partial(part_of, character, m) for m in character.meshes
    }
    return Wardrobe(parts, slots)


def _slot(
    files: Files,
    keys: Keys,
    entries: Mapping[str, AlternativeEntry],
    character: Character,
    own: Mapping[str, str],
) -> Slot:
    yaml = files.yaml

    def meshes(at: Keys, patterns: Sequence[str]) -> frozenset[str]:
        found = matching(yaml, at, "mesh", patterns, set(own.values()))
        return frozenset(mesh for mesh, name in own.items() if name in found)

    worn: dict[str, tuple[frozenset[str], Alternative]] = {}
    for typed, entry in entries.items():
        at = (*keys, typed)
        textures: dict[str, Texture] = {}
        for pattern, file in entry.textures.items():
            where = (*at, "textures", pattern)
            materials = matching(yaml, where, "material", [pattern], [m.name for m in character.materials])
            _check_uvs(yaml, where, character, materials)
            textures |= dict.fromkeys(materials, files.texture(where, file))
        alternative = Alternative(entry.weight, meshes((*at, "hide"), entry.hide), textures)
        if entry.meshes is not None:
            each = {typed: meshes((*at, "meshes"), entry.meshes)}
        elif typed.lower() == NONE:
            each = {NONE: frozenset()}
        elif (textures or entry.hide) and not any(fnmatchcase(n, typed) or n == typed for n in own.values()):
            each = {typed: frozenset()}
        else:
            found = meshes(at, [typed])
            each = {own[m]: frozenset(n for n in found if own[n] == own[m]) for m in sorted(found)}
        # A name that is typed out overrules a pattern that matches it.
        worn |= {name: (on, alternative) for name, on in each.items() if name == typed or name not in worn}
    if not any(alternative.weight for _, alternative in worn.values()):
        raise yaml.error(keys, "needs at least one choice with a weight above 0.")
    every = frozenset[str]().union(*(on for on, _ in worn.values()))
    return {name: each._replace(without=each.without | (every - on)) for name, (on, each) in worn.items()}


def _check_uvs(yaml: Source, keys: Keys, character: Character, materials: set[str]) -> None:
    for mesh in character.meshes:
        used = {character.materials[number].name for number in set(mesh.face_material.tolist())}
        if mesh.uvs is None and used & materials:
            raise yaml.error(keys, f'the mesh "{mesh.name}" has no UVs. Export the character with them.')


def _can_be_bare(worn: frozenset[str], slots: Sequence[Slot]) -> bool:
    if not worn or worn.difference(*(each.without for slot in slots for each in slot.values())):
        return not worn
    return any(_can_be_bare(rest, slots[1:]) for rest in {worn - each.without for each in slots[0].values()})


def _lowest(tops: Mapping[str, float], slots: Collection[Slot]) -> frozenset[str]:
    """The meshes that are left off when each slot in turn takes what leaves the character lowest."""
    off = frozenset[str]()
    for slot in slots:
        off = min(
            (off | each.without for each in slot.values()),
            key=lambda gone: sorted((top for name, top in tops.items() if name not in gone), reverse=True),
        )
    return off

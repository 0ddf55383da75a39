"""The file that `--clips` names: characters, hand props, each group's look, and what starts each action."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from crowdforge.characters.character import NONE
from crowdforge.characters.clip_files import Files
from crowdforge.characters.clip_list import ClipList, FileEntry, load_actors
from crowdforge.characters.holding import Manner
from crowdforge.errors import suggest
from crowdforge.motion.looks import LookEntry
from crowdforge.motion.troupe import CARRYING, Triggers, Troupe
from crowdforge.scene.source import Keys, Source, load_yaml
from crowdforge.scene.values import AnyCase, FileName, Name, OrNoKeys, as_known
from crowdforge.trace import Trace
from crowdforge.trace.records import PEDESTRIAN

log = logging.getLogger(__name__)


class _PropEntry(FileEntry):
    file: FileName
    scale: Annotated[float, Field(ge=1e-4, le=1e4)] = 1.0
    carry: Annotated[Manner | None, AnyCase] = None


class _GroupEntry(LookEntry):
    states: Annotated[dict[Name, Name], OrNoKeys] = Field(default_factory=dict)
    events: Annotated[dict[Name, Name], OrNoKeys] = Field(default_factory=dict)
    fidget: Annotated[float, Field(ge=0, le=1)] | None = None


class _CastList(ClipList):
    """The keys of a clip list, at the top, describe the character `pedestrian`."""

    characters: Annotated[dict[Name, ClipList], OrNoKeys] = Field(default_factory=dict)
    props: Annotated[dict[Name, _PropEntry], OrNoKeys] = Field(default_factory=dict)
    groups: Annotated[dict[Name, _GroupEntry], OrNoKeys] = Field(default_factory=dict)
    states: Annotated[dict[Name, Name], OrNoKeys] = Field(default_factory=dict)
    events: Annotated[dict[Name, Name], OrNoKeys] = Field(default_factory=dict)
    fidget: Annotated[float, Field(ge=0, le=1)] | None = None


def load(path: Path, trace: Trace | None = None) -> Troupe:
    """Read the list and every file that it names. With a trace, check its names of groups and states too."""
    yaml = load_yaml(Path(path))
    listed, files = yaml.parse(_CastList), Files(yaml)
    if trace:
        _check_against(trace, listed, yaml)
    characters = {}
    if listed.model_fields_set & set(ClipList.model_fields):
        if PEDESTRIAN in listed.characters:
            raise yaml.error(
                ("characters", PEDESTRIAN), "is also described at the top of the file. Keep one."
            )
        characters[PEDESTRIAN] = load_actors(files, (), listed)
    for name, entry in listed.characters.items():
        characters[name] = load_actors(files, ("characters", name), entry)
    if NONE in listed.props:
        raise yaml.error(("props", NONE), "means an empty hand. Give the prop another name.")
    props = {name: files.hand_prop(("props", name), e.file, e.scale) for name, e in listed.props.items()}

    manners = CARRYING | {name: entry.carry for name, entry in listed.props.items()}
    troupe = Troupe(characters, props, carrying={name: manner for name, manner in manners.items() if manner})
    usual = _triggers(troupe, yaml, (), troupe.triggers, listed)
    return replace(
        troupe,
        groups={name: look.checked(troupe, yaml, ("groups", name)) for name, look in listed.groups.items()},
        triggers=usual,
        group_triggers={
            name: _triggers(troupe, yaml, ("groups", name), usual, entry)
            for name, entry in listed.groups.items()
        },
    )


def _triggers(
    troupe: Troupe, yaml: Source, keys: Keys, usual: Triggers, entry: _CastList | _GroupEntry
) -> Triggers:
    known, found = [*troupe.action_names, NONE], []
    for key, inherited in (("states", usual.states), ("events", usual.events)):
        given = {name: as_known(action, known) for name, action in getattr(entry, key).items()}
        for name, action in given.items():
            if action not in known:
                raise yaml.error((*keys, key, name), f'no action named "{action}". {suggest(action, known)}')
        found.append({**inherited, **given})
    return Triggers(found[0], found[1], usual.fidget if entry.fidget is None else entry.fidget)


def _check_against(trace: Trace, listed: _CastList, yaml: Source) -> None:
    header = trace.header
    for name in listed.groups:
        if name not in header.groups:
            message = f'{trace.path.name} has no group named "{name}". {suggest(name, header.groups)}'
            raise yaml.error(("groups", name), message)
    # Another take of the same scene may well have them.
    entries: dict[Keys, _CastList | _GroupEntry] = {(): listed}
    entries |= {("groups", name): entry for name, entry in listed.groups.items()}
    kinds = set(trace.events().kind) if any(entry.events for entry in entries.values()) else ()
    for keys, entry in entries.items():
        for key, known in (("states", header.states), ("events", kinds)):
            for name in (name for name in getattr(entry, key) if name not in known):
                message = f"never occurs in this take. {suggest(name, known)}"
                log.warning("%s", yaml.error((*keys, key, name), message))

"""The `actions` of a clip list: each with its ways in and out, its seated form and its sequel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, create_model

from crowdforge.characters.action import SEATED, WAY_IN, WAY_OUT, Action, Playing
from crowdforge.characters.character import Character
from crowdforge.characters.clip_entries import ClipEntry, Entries, Listed
from crowdforge.characters.clip_rigs import Rigs
from crowdforge.characters.importing import acting
from crowdforge.characters.importing.repertoire import completed_actions
from crowdforge.errors import suggest
from crowdforge.scene.source import Keys
from crowdforge.scene.values import AnyCase, Name, as_known

WAYS = {"in": WAY_IN, "out": WAY_OUT}
PARTS = WAYS | {"seated": SEATED}


class _ActionEntry(ClipEntry):
    plays: Annotated[Playing | None, AnyCase] = None
    body: Annotated[Literal["upper", "whole"] | None, AnyCase] = None
    lead: Annotated[float, Field(ge=0)] | None = None
    then: Name | None = None


# Python has no field called `in`.
_WAY_FIELDS: dict[str, Any] = dict.fromkeys(PARTS, (Any, None))
_ENTRY = create_model("_ActionEntry", __base__=_ActionEntry, **_WAY_FIELDS)


class ListedAction(NamedTuple):
    entry: _ActionEntry
    main: Listed
    ways: list[Listed]  # in and out
    seated: list[Listed]


def list_actions(entries: Entries, keys: Keys, actions: Mapping[str, Any]) -> list[ListedAction]:
    listed = []
    for name, value in actions.items():
        for at, entry in entries.parsed((*keys, name), value, _ENTRY):
            if name == "sit" and getattr(entry, "seated", None) is not None:
                raise entries.yaml.error((*at, "seated"), "is for actions that play over `sit`. Remove it.")
            parts = [
                entries.take(where, name + ending, way.model_copy(update={"file": way.file or entry.file}))
                for key, ending in PARTS.items()
                if getattr(entry, key) is not None
                for where, way in entries.parsed((*at, key), getattr(entry, key), ClipEntry)
            ]
            ways, seated = ([p for p in parts if (p.name == name + SEATED) == each] for each in (False, True))
            listed.append(ListedAction(entry, entries.take(at, name, entry), ways, seated))
    return listed


def make_actions(rigs: Rigs, character: Character, listed: Sequence[ListedAction]) -> tuple[Action, ...]:
    """With the built-in figure's for those that are missing."""
    names = {each.name for action in listed for each in (action.main, *action.ways)}

    def made(take: Listed, plays: Playing, whole: bool, lead: float | None = None) -> Action:
        poses = rigs.play(take, footed=plays != "hold")
        # Only an action that is followed by nothing of its own must end where the agent is.
        followed = take.name.endswith(tuple(WAYS.values())) or take.name + WAY_OUT in names
        with rigs.entries.blaming(take.keys, take.source.path):
            return acting.make_action(
                take.name,
                character,
                poses,
                take.take.fps,
                plays=plays,
                whole=whole,
                lead=lead,
                keyed=bool(take.source.metres),
                foreign=rigs.is_foreign(take),
                returns=plays == "once" and not (followed and whole),
            )

    # Alternatives share their ways in and out, so they must agree on how much of the body they take.
    lowering = {
        action.main.name
        for action in listed
        if any(acting.changes_height(character.skeleton, rigs.play(way)) for way in action.ways)
    }
    own = []
    for entry, main, ways, seated in listed:
        joins = any(main.name + ending in names for ending in WAYS.values())
        plays = entry.plays or acting.USUAL_PLAYING.get(main.name, "loop" if joins else "once")
        whole = main.name.endswith(SEATED) or (
            entry.body == "whole"
            if entry.body
            else plays == "hold" or main.name in {"sit", "get_up", *lowering}
        )
        own.append(replace(made(main, plays, whole, entry.lead), then=entry.then))
        own += [made(way, "once", whole) for way in ways]
        own += [made(form, plays, True, entry.lead) for form in seated]
    actions = completed_actions(character, own)
    known = {action.name for action in actions}
    actions = tuple(replace(each, then=each.then and as_known(each.then, known)) for each in actions)
    _check_sequels(rigs.entries, listed, actions)
    return actions


def _check_sequels(entries: Entries, listed: Sequence[ListedAction], actions: Sequence[Action]) -> None:
    known = sorted({action.name for action in actions})
    for entry, main, *_ in listed:
        if entry.then is None:
            continue
        keys, then = (*main.keys, "then"), as_known(entry.then, known)
        if then not in known:
            raise entries.yaml.error(keys, f'no action named "{then}". {suggest(then, known)}')
        routes = [[main.name]]
        for route in routes:
            for sequel in sorted(
                {a.then for a in actions if a.name == route[-1] and a.plays == "once" and a.then}
            ):
                if sequel == main.name:
                    circle = " → ".join([*route, sequel])
                    raise entries.yaml.error(
                        keys, f"{circle} would never end. Give one of them `plays: loop`."
                    )
                routes += [] if sequel in route else [[*route, sequel]]

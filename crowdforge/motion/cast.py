"""Who plays each agent: a character, its colours and what it holds, by the agent's id and seed alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.characters.action import WAY_IN, WAY_OUT
from crowdforge.characters.character import Actor, Character
from crowdforge.characters.holding import Carry, Manner, holding
from crowdforge.characters.material import Material
from crowdforge.characters.models import BUILT_IN, built_in
from crowdforge.characters.models.hand_props import hand_prop
from crowdforge.characters.skeleton import Pose
from crowdforge.motion import wardrobe
from crowdforge.motion.cues import Cues
from crowdforge.motion.odds import Odds, weighted
from crowdforge.motion.role import Role
from crowdforge.trace import Header
from crowdforge.trace.records import PEDESTRIAN

ACTIONS = ("attack", "flinch", "stumble", "fall", "dead", "talk", "wave", "sit")
STATE_ACTIONS = {"dead": "fall", "talking": "talk", "calling": "wave", "sitting": "sit"}
EVENT_ACTIONS = {"shoot": "attack", "wound": "flinch", "hit": "stumble", "caught": "flinch"}
CARRYING: dict[str, Manner] = {"briefcase": "hang", "trolley": "roll", "phone": "raise"}
NOTHING = "none"
HANDS = ("left", "right")


@dataclass(frozen=True)
class Look:
    """What a group or one agent draws from. Whatever is left empty is as it would be otherwise."""

    characters: Odds = field(default_factory=dict)
    colours: Mapping[str, Odds] = field(default_factory=dict)  # by zone: sRGB, as six hexadecimal digits
    hands: tuple[Odds, Odds] = ({}, {})  # props for the left and the right


class Triggers(NamedTuple):
    """The action that each starts."""

    states: Mapping[str, str] = STATE_ACTIONS
    events: Mapping[str, str] = EVENT_ACTIONS


@dataclass(frozen=True)
class Troupe:
    """All that an artist's clip list adds to what is built in."""

    # A character has an actor for each choice among its alternative gaits.
    characters: Mapping[str, tuple[Actor, ...]] = field(default_factory=dict)
    props: Mapping[str, Character] = field(default_factory=dict)
    groups: Mapping[str, Look] = field(default_factory=dict)
    carrying: Mapping[str, Manner] = field(default_factory=CARRYING.copy)  # by prop; the others just swing
    triggers: Triggers = field(default_factory=Triggers)
    group_triggers: Mapping[str, Triggers] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*BUILT_IN, *self.characters)))

    @property
    def action_names(self) -> tuple[str, ...]:
        own = (action.name for actors in self.characters.values() for action in actors[0].actions)
        return tuple(dict.fromkeys((*ACTIONS, *own, *(f"sit{way}" for way in (WAY_IN, WAY_OUT)))))

    def actors(self, name: str) -> tuple[Actor, ...]:
        return self.characters.get(name) or (built_in(name),)


class HandProp(NamedTuple):
    name: str
    hand: int  # index into HANDS
    model: Character


@dataclass(frozen=True, eq=False)
class Cast:
    """For n agents."""

    roles: tuple[Role, ...]  # those in use
    role: NDArray  # n, index into `roles`
    scale: NDArray  # n, what fits its character to each agent
    colours: dict[str, NDArray]  # n × 3 in linear RGB, for each zone
    props: tuple[HandProp, ...]  # those in use
    held: NDArray  # n × 2, index into `props` for the left and the right hand, or -1
    take: NDArray  # n, from 0 to 1: picks among alternative actions
    character_names: tuple[str, ...]  # the whole troupe's, so that an edit renumbers nothing
    action_names: tuple[str, ...]
    triggers: tuple[Triggers, ...]  # by the trace's groups
    _armed: dict[tuple[int, ...], Character] = field(default_factory=dict, init=False)

    @cached_property
    def materials(self) -> tuple[Material, ...]:
        figures = [*(role.actor.character for role in self.roles), *(prop.model for prop in self.props)]
        return tuple(dict.fromkeys(material for figure in figures for material in figure.materials))

    @cached_property
    def clip_names(self) -> tuple[str, ...]:
        """Of all the roles, in the order of `Cues.weights`."""
        return tuple(dict.fromkeys(clip.name for role in self.roles for clip in role.blend_space.clips))

    def role_of(self, agent: int) -> Role:
        return self.roles[self.role[agent]]

    def by_role(self, chosen: NDArray) -> list[tuple[Role, NDArray | slice]]:
        """Each role among these indices along n, and the places in `chosen` that have it."""
        present = np.unique(self.role[chosen])
        if len(present) == 1:
            return [(self.roles[present[0]], slice(None))]
        return [(self.roles[number], np.flatnonzero(self.role[chosen] == number)) for number in present]

    def entries(self, cues: Cues, chosen: NDArray) -> NDArray:
        """F × chosen: each agent's pose, as an entry in its role's table. `cues` are of the chosen."""
        if len(self.roles) == 1:
            return self.roles[0].table.entries(cues)
        entries = np.empty((len(cues.level), len(chosen)), int)
        for role, columns in self.by_role(chosen):
            entries[:, columns] = role.table.entries(cues.of(columns))
        return entries

    def in_hand(self, chosen: NDArray, hands: NDArray, entries: NDArray) -> Pose:
        """F × chosen: where these agents' props are in character space, with the agents in these poses."""
        placed = Pose(np.empty((*entries.shape, 3)), np.empty((*entries.shape, 4)))
        for role, columns in self.by_role(chosen):
            used, which = np.unique(entries[:, columns], return_inverse=True)
            poses = role.table_poses(used)
            both = [grip.placed(role.skeleton, poses) for grip in role.grips]
            for whole, parts in zip(placed, zip(*both, strict=True), strict=True):
                whole[:, columns] = np.array(parts)[hands[columns], which.reshape(len(entries), -1)]
        return placed

    def character_of(self, agent: int) -> Character:
        """With what it holds. Agents who look alike get the same object."""
        key = (int(self.role[agent]), *self.held[agent].tolist())
        if key not in self._armed:
            role = self.roles[key[0]]
            held = [
                (role.grips[hand], self.props[prop].model) for hand, prop in enumerate(key[1:]) if prop >= 0
            ]
            self._armed[key] = holding(role.actor.character, held)
        return self._armed[key]

    def repertoire(self, agent: int) -> dict[str, int]:
        """By name, the one that an agent has drawn of its role's actions."""
        takes: dict[str, list[int]] = {}
        for number, action in enumerate(self.role_of(agent).actor.actions):
            takes.setdefault(action.name, []).append(number)
        return {name: numbers[int(self.take[agent] * len(numbers))] for name, numbers in takes.items()}

    def action_numbers(self, action: NDArray, chosen: NDArray) -> NDArray:
        """`Cues.action` of these indices along n, as indices into `action_names`. None stays -1."""
        numbers = np.empty(action.shape, int)
        for role, columns in self.by_role(chosen):
            named = [self.action_names.index(each.name) for each in role.actor.actions]
            numbers[:, columns] = np.array([*named, -1])[action[:, columns]]
        return numbers


def deal(header: Header, agents: NDArray, troupe: Troupe, recast: Mapping[int, Look] | None = None) -> Cast:
    """For these places along the trace's N. `recast` has single agents' own looks, by the same places."""
    seed, ids, group = header.agents.seed[agents], header.agents.id[agents], header.agents.group[agents]
    # Later looks overrule earlier ones.
    looks = [
        (np.flatnonzero(group == number), troupe.groups[name])
        for number, name in enumerate(header.groups)
        if name in troupe.groups
    ] + [(np.flatnonzero(agents == agent), look) for agent, look in (recast or {}).items()]

    def draw(usual: NDArray, purpose: str, odds: Sequence[Odds]) -> NDArray:
        for (who, _), own in zip(looks, odds, strict=True):
            if own:
                usual[who] = np.array(list(own), object)[weighted(seed[who], purpose, own, ids[who])]
        return usual

    bodies = np.array([body if body in troupe.names else PEDESTRIAN for body in header.bodies], object)
    names = draw(bodies[group], "character", [look.characters for _, look in looks])
    roles, role = _roles(troupe, names, uniform(seed, "gaits", ids))

    colours, team = wardrobe.colours(seed, ids), header.agents.team[agents]
    for number, each in enumerate(roles):
        for zone, palette in each.actor.palettes.items():
            who = role == number
            colours[zone][who] = wardrobe.from_palette(seed[who], ids[who], team[who], zone, palette)
    for who, look in looks:
        for zone, codes in look.colours.items():
            colours[zone][who] = wardrobe.from_odds(seed[who], ids[who], zone, codes)

    props: list[HandProp] = []
    held = np.full((len(ids), 2), -1)
    for hand, side in enumerate(HANDS):
        drawn = draw(np.full(len(ids), NOTHING, object), side, [look.hands[hand] for _, look in looks])
        for name in sorted(set(drawn) - {NOTHING}):
            if holders := [agent for agent in np.flatnonzero(drawn == name) if roles[role[agent]].grips]:
                held[holders, hand] = len(props)
                props.append(HandProp(name, hand, troupe.props.get(name) or hand_prop(name, hand)))

    figures = [each.actor.character for each in roles]
    scale = header.agents.height[agents] / np.array([figure.height for figure in figures])[role]
    reach = np.array([figure.radius or np.nan for figure in figures])[role]
    scale = np.fmin(scale, header.agents.radius[agents] / reach)
    take = uniform(seed, "take", ids)
    triggers = tuple(troupe.group_triggers.get(name, troupe.triggers) for name in header.groups)
    roles, role = _with_carrying(troupe, roles, role, props, held)
    return Cast(
        roles, role, scale, colours, tuple(props), held, take, troupe.names, troupe.action_names, triggers
    )


# A blend space and a table are slow to make, and checking edits deals again and again.
_role = lru_cache(maxsize=16)(Role)


def _with_carrying(
    troupe: Troupe, roles: Sequence[Role], role: NDArray, props: Sequence[HandProp], held: NDArray
) -> tuple[tuple[Role, ...], NDArray]:
    """Those whose props have poses get roles of their own."""
    carries = [
        Carry.of(manner, prop.model) if (manner := troupe.carrying.get(prop.name)) else None for prop in props
    ]
    kinds = list(dict.fromkeys([None, *carries]))
    kind = np.array([*map(kinds.index, carries), 0])[held]
    found, role = np.unique(np.column_stack([role, kind]), axis=0, return_inverse=True)
    return tuple(
        _role(roles[own].name, roles[own].actor, roles[own].variant, (kinds[left], kinds[right]))
        for own, left, right in found
    ), role.ravel()


def _roles(troupe: Troupe, names: NDArray, draw: NDArray) -> tuple[tuple[Role, ...], NDArray]:
    roles: list[Role] = []
    role = np.empty(len(names), int)
    for name in sorted(set(names), key=troupe.names.index):
        actors = troupe.actors(name)
        for variant, actor in enumerate(actors):
            if (who := (names == name) & ((draw * len(actors)).astype(int) == variant)).any():
                role[who] = len(roles)
                roles.append(_role(name, actor, variant, (None, None)))
    return tuple(roles), role

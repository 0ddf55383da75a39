"""Who plays each agent: a character, its colours and what it holds, by the agent's id and seed alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.characters.action import SEATED
from crowdforge.characters.character import NONE, Actor, Character
from crowdforge.characters.holding import Carry, held
from crowdforge.characters.material import Material
from crowdforge.characters.models.hand_props import hand_prop
from crowdforge.characters.quaternions import Z, about, rotate
from crowdforge.motion.armies import armies_of, in_an_army, soldiers_looks
from crowdforge.motion.cues import Acting, Cues
from crowdforge.motion.dressing import Looks, dress
from crowdforge.motion.odds import Odds, weighted
from crowdforge.motion.role import Role
from crowdforge.motion.spells import spells_of
from crowdforge.motion.troupe import Look, Triggers, Troupe
from crowdforge.scene import people
from crowdforge.trace import Trace
from crowdforge.trace.records import PEDESTRIAN

HANDS = ("left", "right")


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
    outfits: tuple[tuple[Character, ...], ...]  # those in use, each as its parts
    outfit: NDArray  # n, index into `outfits`
    colours: dict[str, NDArray]  # n × 3 in linear RGB, for each zone
    props: tuple[HandProp, ...]  # those in use
    held: NDArray  # n × 2, index into `props` for the left and the right hand, or -1
    take: NDArray  # n, from 0 to 1: picks among alternative actions
    character_names: tuple[str, ...]  # the whole troupe's, so that an edit renumbers nothing
    action_names: tuple[str, ...]
    triggers: tuple[Triggers, ...]  # by the trace's groups
    # What it was dealt from, so that others can be.
    troupe: Troupe
    recast: Mapping[int, Look]
    _in_hand: dict[tuple[Actor, int], Character] = field(default_factory=dict, init=False)

    @cached_property
    def parts(self) -> tuple[Character, ...]:
        """All that anyone wears. Each has only its own meshes and materials, on its wearer's skeleton."""
        return tuple(dict.fromkeys(part for outfit in self.outfits for part in outfit))

    @cached_property
    def worn(self) -> NDArray:
        """n × the most parts in an outfit: indices into `parts`, and then -1."""
        numbers = {part: number for number, part in enumerate(self.parts)}
        table = np.full((len(self.outfits), max(map(len, self.outfits), default=0)), -1, "i4")
        for row, outfit in zip(table, self.outfits, strict=True):
            row[: len(outfit)] = [numbers[part] for part in outfit]
        return table[self.outfit]

    @cached_property
    def materials(self) -> tuple[Material, ...]:
        usual = (role.actor.character for role in self.roles)
        figures = [*usual, *self.parts, *(prop.model for prop in self.props)]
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

    def parts_of(self, agent: int) -> tuple[Character, ...]:
        """What it wears, and then what it holds. Agents with a part in common get the same object."""
        return (*self.outfits[self.outfit[agent]], *self.props_of(agent))

    def props_of(self, agent: int) -> tuple[Character, ...]:
        """As parts."""
        role, in_hand = self.role_of(agent), []
        for hand, prop in enumerate(self.held[agent].tolist()):
            if prop >= 0:
                if (key := (role.actor, prop)) not in self._in_hand:
                    self._in_hand[key] = held(role.actor.character, role.grips[hand], self.props[prop].model)
                in_hand.append(self._in_hand[key])
        return tuple(in_hand)

    def repertoire(self, agent: int) -> dict[str, int]:
        """By name, the one that an agent has drawn of its role's actions."""
        takes, take = self.role_of(agent).takes, float(self.take[agent])
        drawn = {name: numbers[int(take * len(numbers))] for name, numbers in takes.items()}
        if (self.held[agent] >= 0).any() and (choice := self._phone_take(agent)) is not None:
            for name in {"phone", "phone" + SEATED} & takes.keys():
                drawn[name] = takes[name][choice % len(takes[name])]
        if "get_up" in drawn:
            drawn["get_up"] = self.role_of(agent).rise_from(drawn["fall"])
        return drawn

    def phone_hand(self, agent: int) -> int:
        """The one in which it would take out a phone, or -1 if that is full."""
        choice = self._phone_take(agent)
        hand = -1 if choice is None else self.role_of(agent).phone_hands[choice]
        return hand if self.held[agent, hand] < 0 else -1

    def _phone_take(self, agent: int) -> int | None:
        """Which alternative of `phone`: for the hand that holds a phone already, or else a free one."""
        if not (hands := self.role_of(agent).phone_hands):
            return None
        fit = [2 * (self.props[prop].name == "phone") if prop >= 0 else 1 for prop in self.held[agent, hands]]
        best = [choice for choice, each in enumerate(fit) if each == max(fit)]
        return best[int(self.take[agent] * len(best))]

    def phoning(self, cues: Cues, chosen: NDArray) -> NDArray:
        """F × chosen: the weight of the action `phone`."""
        weights = np.zeros(cues.level.shape)
        for role, columns in self.by_role(chosen):
            weights[:, columns] = role.phoning(cues.of(columns))
        return weights

    def seat_shifts(self, cues: Cues, chosen: NDArray, heading: NDArray) -> NDArray:
        """F × chosen × 3, in the trace's space: how far to move `entries`, to put them on their seats."""
        if not cues.seat.any():
            return np.broadcast_to(0.0, cues.seat.shape)
        shifts = np.zeros(cues.seat.shape)
        for role, columns in self.by_role(chosen):
            own = cues.of(columns)
            shifts[:, columns] = role.table.seat_error(own.seat) * role.seating.share(own)[..., None]
        return rotate(about(Z, heading), shifts * self.scale[chosen, None])

    def named(self, cues: Cues, chosen: NDArray) -> Acting:
        """F × chosen: the one action that an export names, as an index into `action_names`."""
        acting = Acting(*map(np.array, cues.acting))
        for role, columns in self.by_role(chosen) if cues.body_weight.any() else ():
            for whole, part in zip(acting, role.named(cues.of(columns)), strict=True):
                whole[:, columns] = part
        return acting._replace(action=self.action_numbers(acting.action, chosen))

    def action_numbers(self, action: NDArray, chosen: NDArray) -> NDArray:
        """`Cues.action` of these indices along n, as indices into `action_names`. None stays -1."""
        numbers = np.empty(action.shape, int)
        for role, columns in self.by_role(chosen):
            named = [self.action_names.index(each.name) for each in role.actor.actions]
            numbers[:, columns] = np.array([*named, -1])[action[:, columns]]
        return numbers


def deal(
    trace: Trace,
    agents: NDArray,
    troupe: Troupe,
    recast: Mapping[int, Look] | None = None,
    sitters: Sequence[int] = (),
) -> Cast:
    """For these places along the trace's N. `recast` has single agents' own looks, by the same places.

    `sitters` are those whom an edit seats.
    """
    header = trace.header
    seed, ids, group = header.agents.seed[agents], header.agents.id[agents], header.agents.group[agents]
    armies = armies_of(trace)
    # Later looks overrule earlier ones.
    looks = soldiers_looks(header, agents, armies)
    looks += [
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
    kind, height = _people(trace, agents, looks)
    is_person = (names == PEDESTRIAN) & (PEDESTRIAN not in troupe.characters)
    height = np.where(is_person, height, header.agents.height[agents])
    roles, role = _roles(
        troupe, names, np.where(is_person, (kind + 0.5) / len(people.KINDS), uniform(seed, "gaits", ids))
    )

    actors = [each.actor for each in roles]
    triggers = tuple(
        in_an_army(own, header.states) if number in armies else own
        for number, name in enumerate(header.groups)
        for own in [troupe.group_triggers.get(name, troupe.triggers)]
    )
    sits = np.isin(agents, [*sitters, *_sitters(trace.unedited, triggers)])
    outfits, outfit, colours = dress(actors, role, seed, ids, header.agents.team[agents], looks, sits)

    props: list[HandProp] = []
    in_hand = np.full((len(ids), 2), -1)
    for hand, side in enumerate(HANDS):
        drawn = draw(np.full(len(ids), NONE, object), side, [look.hands[hand] for _, look in looks])
        for name in sorted(set(drawn) - {NONE}):
            if holders := [agent for agent in np.flatnonzero(drawn == name) if roles[role[agent]].grips]:
                in_hand[holders, hand] = len(props)
                props.append(HandProp(name, hand, troupe.props.get(name) or hand_prop(name, hand)))

    figures = [each.actor.character for each in roles]
    scale = height / np.array([figure.height for figure in figures])[role]
    reach = np.array([figure.radius or np.nan for figure in figures])[role]
    scale = np.fmin(scale, header.agents.radius[agents] / reach)
    take = uniform(seed, "take", ids)
    roles, role = _with_carrying(troupe, roles, role, props, in_hand)
    named = troupe.names, troupe.action_names, triggers, troupe, recast or {}
    return Cast(roles, role, scale, outfits, outfit, colours, tuple(props), in_hand, take, *named)


def _sitters(trace: Trace, triggers: Sequence[Triggers]) -> NDArray:
    """Those whom a state seats at some time, as places along N."""
    header = trace.header
    seats = np.array([[own.states.get(state) == "sit" for state in header.states] for own in triggers])
    if not seats.any():
        return np.zeros(0, int)
    spells = spells_of(trace)
    return np.unique(spells.agent[seats[header.agents.group[spells.agent], spells.state]])


def _people(trace: Trace, agents: NDArray, looks: Looks) -> tuple[NDArray, NDArray]:
    """Each agent's kind and height as a built-in person. Scaling by an edit changes nobody's kind."""
    own = trace.unedited.header.agents
    seed, ids, height, kind = own.seed[agents], own.id[agents], own.height[agents], own.person[agents]
    kind = np.where((kind >= 0) & (kind < len(people.KINDS)), kind, people.by_height(seed, ids, height))
    drawn = kind.copy()
    for who, look in looks:
        if look.people:
            drawn[who] = people.by_odds(seed[who], ids[who], look.people)
    keeps = (drawn == kind) | people.suits(drawn, height)
    return drawn, trace.header.agents.height[agents] * np.where(
        keeps, 1, people.own_height(seed, ids, drawn) / height
    )


# A blend space and a table are slow to make, and checking edits deals again and again.
_role = lru_cache(maxsize=64)(Role)


def _with_carrying(
    troupe: Troupe, roles: Sequence[Role], role: NDArray, props: Sequence[HandProp], in_hand: NDArray
) -> tuple[tuple[Role, ...], NDArray]:
    """Those whose props have poses get roles of their own."""
    carries = [
        Carry.of(manner, prop.model) if (manner := troupe.carrying.get(prop.name)) else None for prop in props
    ]
    kinds = list(dict.fromkeys([None, *carries]))
    kind = np.array([*map(kinds.index, carries), 0])[in_hand]
    found, role = np.unique(np.column_stack([role, kind]), axis=0, return_inverse=True)
    return tuple(
        _role(roles[own].name, roles[own].actor, roles[own].variant, (kinds[left], kinds[right]))
        for own, left, right in found
    ), role.ravel()


def _roles(troupe: Troupe, names: NDArray, draw: NDArray) -> tuple[tuple[Role, ...], NDArray]:
    roles: list[Role] = []
    role = np.empty(len(names), int)
    for name in sorted(set(names), key=troupe.names.index):
        for variant in range(count := troupe.variants(name)):
            if (who := (names == name) & ((draw * count).astype(int) == variant)).any():
                role[who] = len(roles)
                roles.append(_role(name, troupe.actor(name, variant), variant, (None, None)))
    return tuple(roles), role

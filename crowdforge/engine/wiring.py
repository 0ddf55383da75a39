"""Look up the parts that a brain or a scene names, and check their settings."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from pydantic import ValidationError

from crowdforge.brain.packing import MAX_OUTPUTS
from crowdforge.engine.catalogue import Catalogue, catalogue
from crowdforge.engine.facts import BASIC_FACTS
from crowdforge.engine.parts import Action, Body, Objective, Part, Rule, Sense
from crowdforge.engine.rules.melee import Falls, Melee
from crowdforge.engine.tables import HUGE
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.scene.loading import Scene
from crowdforge.scene.source import Keys, Settings, explain

P = TypeVar("P", bound=Part)
S = TypeVar("S", bound=Settings)
Choices = Mapping[str, Mapping[str, Any]]  # name → settings
Blame = Callable[[Keys, str], CrowdforgeError]

# Among a part's settings, this names the part, so that one can be used twice under other names.
USE = "use"


class _Weight(Settings):
    weight: float = 1.0


class Ending(_Weight):
    """A fact that costs its value at the end of an episode."""

    use: str
    up_to: float = HUGE  # beyond which more of it counts for nothing


@dataclass(frozen=True)
class Wiring:
    """One brain's parts."""

    body: tuple[str, Body]
    senses: tuple[tuple[str, Sense], ...]
    actions: tuple[tuple[str, Action], ...]
    period: float
    objectives: tuple[tuple[str, Objective, float], ...] = ()  # with their weights
    endings: tuple[Ending, ...] = ()

    @property
    def input_names(self) -> list[str]:
        return [f"{name}.{each}" for name, sense in self.senses for each in sense.inputs]

    @property
    def driven(self) -> list[Body | Action]:
        return [self.body[1], *(action for _, action in self.actions)]

    @property
    def output_names(self) -> list[str]:
        return [each for part in self.driven for each in part.outputs]

    @property
    def inputs(self) -> int:
        return len(self.input_names)

    @property
    def outputs(self) -> int:
        return len(self.output_names)

    @cached_property
    def mirror(self) -> tuple[list[int], list[int], list[int]]:
        """The signs of the inputs and of the outputs in a mirror, and each input's twin there."""
        inputs = [-1 if name in sense.handed else 1 for _, sense in self.senses for name in sense.inputs]
        outputs = [-1 if name in part.handed else 1 for part in self.driven for name in part.outputs]
        twins: list[int] = []
        for _, sense in self.senses:
            twins += [len(twins) + twin for twin in sense.twins()]
        return inputs, outputs, twins

    def scored_like(self, other: "Wiring") -> "Wiring":
        return replace(self, objectives=other.objectives, endings=other.endings)


def wire(
    known: Catalogue, blame: Blame, *, body: Choices, senses: Choices, actions: Choices, period: float
) -> Wiring:
    (chosen_body,) = pick(known, Body, "body", body, blame)
    wiring = Wiring(
        chosen_body,
        pick(known, Sense, "senses", senses, blame),
        pick(known, Action, "actions", actions, blame),
        period,
    )
    if wiring.outputs > MAX_OUTPUTS:
        raise blame(("actions",), f"a brain can have {MAX_OUTPUTS} outputs, not {wiring.outputs}.")
    return wiring


def scored(wiring: Wiring, scene: Scene, objectives: Choices, blame: Blame) -> Wiring:
    """An objective that is no part is a fact."""
    known, facts = catalogue(scene.plugins), known_facts(scene, [wiring])
    parts, endings = [], []
    for name, settings in objectives.items():
        keys, used = ("objectives", name), str(settings.get(USE) or name)
        if used in facts:
            endings.append(_checked(Ending, keys, {**settings, USE: used}, blame))
        elif used in known[Objective]:
            own = dict(settings)
            weight = _checked(_Weight, keys, {"weight": own.pop("weight", 1.0)}, blame).weight
            with _blaming(keys, blame):
                read = known[Objective][used].from_files(own, scene.folder)
            parts.append((*pick(known, Objective, "objectives", {name: read}, blame)[0], weight))
        else:
            advice = advise_on_fact(scene, used, {*facts, *known[Objective]})
            raise blame(keys, f'there is no "{used}", and no rule here keeps one. {advice}')
    return replace(wiring, objectives=tuple(parts), endings=tuple(endings))


def advise_on_fact(scene: Scene, name: str, choices: Iterable[str]) -> str:
    for rule, part in catalogue(scene.plugins)[Rule].items():
        if name in (*part.keeps, *part.events):
            implied = {"collect": "Add items to the scene.", "station": "Give a group a station."}
            return implied.get(rule, f"Add  rules: {{{rule}: }}  to the scene.")
    return suggest(name, choices)


def known_facts(scene: Scene, wirings: Iterable[Wiring]) -> set[str]:
    named = [*scene_rules(scene), *(part for wiring in wirings for part in (*wiring.senses, *wiring.actions))]
    return {*BASIC_FACTS, *(name for _, part in named for name in (*part.keeps, *part.events, *part.shows))}


def scene_rules(scene: Scene) -> tuple[tuple[str, Rule], ...]:
    spec = scene.spec
    implied = {"collect": spec.items, "station": any(group.keeps_station for group in spec.groups.values())}
    choices: dict[str, dict[str, Any]] = {name: {} for name, needed in implied.items() if needed} | spec.rules
    used = {str(settings.get(USE) or name) for name, settings in choices.items()}
    if "melee" in used:
        # A wound is felt in the step of its blow.
        choices = dict(sorted(choices.items(), key=lambda rule: rule[1].get(USE, rule[0]) != "melee"))
        choices |= {"health": {}} if "health" not in used else {}
    if "falls" not in used and ("melee" in used or any(region.blast for region in spec.regions)):
        choices["falls"] = {}
    rules = pick(catalogue(scene.plugins), Rule, "rules", choices, scene.error)
    for name, rule in rules:
        for group in rule.groups:
            if group not in spec.groups:
                message = f'no group named "{group}". {suggest(group, spec.groups)}'
                raise scene.error(("rules", name, "groups"), message)
        if isinstance(rule, Melee | Falls) and sum(type(other) is type(rule) for _, other in rules) > 1:
            raise scene.error(("rules", name), "can be used only once. Remove one.")
        if isinstance(rule, Melee) and rule.area:
            raise scene.error(("rules", name, "area"), "is not for melee: people fight wherever they meet.")
        if (
            isinstance(rule, Melee)
            and len({group.side for group in spec.groups.values()}) < 2
            and not spec.locked
        ):
            raise scene.error(("rules", name), "has nobody to fight. Give the groups different sides.")
        if rule.area and rule.area not in spec.areas:
            message = f'no area named "{rule.area}". {suggest(rule.area, spec.areas)}'
            raise scene.error(("rules", name, "area"), message)
    return rules


def pick(
    known: Catalogue, kind: type[P], section: str, choices: Choices, blame: Blame
) -> tuple[tuple[str, P], ...]:
    parts: list[tuple[str, P]] = []
    for name, settings in choices.items():
        if (used := str(settings.get(USE) or name)) not in known[kind]:
            advice = suggest(used, known[kind])
            advice += (
                ""
                if "Did you mean" in advice
                else " Give a second copy {use: NAME}; for your own part, add --plugin."
            )
            raise blame((section, name), f'there is no "{used}". {advice}')
        own = {key: value for key, value in settings.items() if key != USE}
        parts.append((name, _checked(known[kind][used], (section, name), own, blame)))
    return tuple(parts)


def spelled_out(parts: tuple[tuple[str, Part], ...], typed: Choices) -> dict[str, dict[str, Any]]:
    """Every setting, so that a later change of a default cannot change a stored brain."""
    return {name: {**typed[name], **part.model_dump(mode="json")} for name, part in parts}


def _checked(kind: type[S], keys: Keys, settings: Mapping[str, Any], blame: Blame) -> S:
    with _blaming(keys, blame):
        return kind.model_validate(settings)


@contextmanager
def _blaming(keys: Keys, blame: Blame) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        below, message = explain(error)
        raise blame((*keys, *below), message) from None
    except CrowdforgeError as error:
        raise blame(keys, str(error)) from None

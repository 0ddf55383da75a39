"""Training and judging in a duel, where an episode is a battle's number."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.duel.battles import SHOT, Ring
from crowdforge.duel.parts import FACTS
from crowdforge.engine.casts import Cast
from crowdforge.engine.device import Device
from crowdforge.engine.wiring import Wiring
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice
from crowdforge.training.controls import untrained_networks
from crowdforge.training.environment import Environment
from crowdforge.training.judging import Verdict

# Each stream has this many battle numbers of its own, which is more than any asks for.
STREAM_BATTLES = 2**28


class DuelEnvironment(Environment):
    # Battles cost nothing to make, and luck decides much of each.
    stock, final = 4096, 100

    def __init__(self, scene: Scene, wirings: Mapping[str, Wiring], device: Device) -> None:
        assert scene.duel
        super().__init__(scene, wirings)
        self.ring = Ring(scene.duel, scene.seed, wirings, device)

    @property
    def shot(self) -> int:
        return SHOT

    def episodes(self, count: int, brain: str | None, practice: Practice, stream: int, key: int) -> range:
        return range(first := (1 + stream) * STREAM_BATTLES, first + count)

    def measure(self, episodes: Sequence[int], casts: Sequence[Cast], practice: Practice) -> NDArray:
        """A term is a mean over its brain's fighters."""
        played = {name: [each.brain == name for each in self.ring.fighters] for name in self.wirings}
        terms = [(played[name], ending) for name, wiring in self.wirings.items() for ending in wiring.endings]
        runs = [
            np.dstack([np.minimum(facts[term.use][..., own], term.up_to).mean(axis=2) for own, term in terms])
            for facts in self.ring.facts(casts, episodes)
        ]
        # Joined first, or rounding would depend on the launches, and so on the number of casts.
        return np.concatenate(runs, axis=1).cumsum(axis=1)[:, -1] / len(episodes)

    def can_stall(self, brain: str) -> bool:
        """Only against the script. Against another brain, losing may mean that the other is good."""
        return len({fighter.side for fighter in self.ring.fighters if fighter.brain}) == 1

    def success_and_cost(
        self, episodes: Sequence[int], cast: Cast, practice: Practice
    ) -> tuple[float, float]:
        (values,) = self.measure(episodes, [cast], practice)
        verdict, _ = self.judge(cast, episodes)
        return verdict.success, float(values @ [term.weight for term in self.terms])

    def judge(self, cast: Cast, episodes: Sequence[int]) -> tuple[Verdict, dict[str, Verdict]]:
        """How the side of the first brain does, and how it would untrained, or following the script."""
        side = next(fighter.side for fighter in self.ring.fighters if fighter.brain)
        ours = [fighter.side == side for fighter in self.ring.fighters]
        judged = {each.brain for each in self.ring.fighters if each.brain and each.side == side}
        untrained = {
            name: untrained_networks(wiring, self.scene.seed)
            for name, wiring in self.wirings.items()
            if name in judged
        }
        casts = [cast, {**cast, **untrained}, {name: cast[name] for name in cast.keys() - judged}]
        totals = np.zeros((len(FACTS), len(casts)))
        for facts in self.ring.facts(casts, episodes):
            totals += [facts[name][..., ours].mean(axis=2).sum(axis=1) for name in FACTS]
        means = [dict(zip(FACTS, column, strict=True)) for column in (totals.T / len(episodes)).tolist()]
        trained, *controls = (Verdict(measures.pop("won"), measures) for measures in means)
        return trained, dict(zip(("untrained", "scripted"), controls, strict=True))

"""Play casts of networks through numbered battles."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.brain.packing import PackedNetworks, pack_networks
from crowdforge.duel.board import VIEW, fighters_of, starts_of
from crowdforge.duel.kernel import play
from crowdforge.duel.parts import input_places
from crowdforge.duel.tables import LAYOUT, REACH, SENSE_COUNT
from crowdforge.engine.casts import Cast
from crowdforge.engine.device import Device
from crowdforge.engine.memory import Memory, records
from crowdforge.engine.proxies import short_cuts
from crowdforge.engine.wiring import Wiring
from crowdforge.scene.duel import DuelSpec

# Fighters in one launch, which bounds its memory and how long Ctrl-C waits.
LAUNCH_FIGHTERS = 65_536
# The number of the battle that `simulate` fights.
SHOT = 0

# By fact: casts × battles × fighters.
Facts = dict[str, NDArray]


class Battle(NamedTuple):
    """One, in full."""

    starts: NDArray  # fighters × (column, row, facing)
    turns: NDArray  # of `tables.TURN`
    facts: Facts  # by fighter alone


def fitness(health: ArrayLike, hits: ArrayLike, tiles: ArrayLike) -> NDArray:
    """Katz, Rawson and Velasco's, which on their board is out of 100."""
    return np.divide(health, 5) + np.multiply(hits, 12) + np.multiply(tiles, 2)


class Ring:
    """A duel that is ready to be fought. Those whose brain a cast leaves out follow the script."""

    def __init__(self, spec: DuelSpec, seed: int, wirings: Mapping[str, Wiring], device: Device) -> None:
        self.spec, self.seed, self.device = spec, seed, device
        self.fighters = fighters_of(spec)
        self._places = {name: tuple(input_places(wiring)) for name, wiring in wirings.items()}

    def facts(self, casts: Sequence[Cast], battles: Sequence[int]) -> Iterator[Facts]:
        """For a run of the battles at a time."""
        packed = self._pack(casts)
        size = max(1, LAUNCH_FIGHTERS // len(packed.roles))
        for first in range(0, len(battles), size):
            yield self._facts(self._play(packed, battles[first : first + size]), len(casts))

    def battle(self, cast: Cast, number: int) -> Battle:
        memory = self._play(self._pack([cast]), [number], logged=True)
        return Battle(
            starts_of(self.spec, self.seed, np.array([number]))[0],
            memory.read("turns", 0, memory.read("endings")["turns"][0]),
            {name: values[0, 0] for name, values in self._facts(memory, 1).items()},
        )

    def _pack(self, casts: Sequence[Cast]) -> PackedNetworks:
        brains = [fighter.brain or "" for fighter in self.fighters]
        roles = [(cast.get(brain, ()), self._places.get(brain, ())) for cast in casts for brain in brains]
        return pack_networks(roles, SENSE_COUNT)

    def _play(self, packed: PackedNetworks, battles: Sequence[int], logged: bool = False) -> Memory:
        rules, count = self.spec.duel, len(self.fighters)
        rows = len(packed.roles) * len(battles)
        x, y, facing = starts_of(self.spec, self.seed, np.array(battles)).reshape(-1, 3).T
        sides = np.tile([fighter.side for fighter in self.fighters], len(battles))
        places = np.full((REACH + 1, 2 * REACH + 1), len(VIEW))
        for place, (ahead, right) in enumerate(VIEW):
            places[ahead, right + REACH] = place
        settings = rules.model_dump(exclude={"turning", "misses", "turn"})
        settings |= {"apart": rules.turning == "apart", "misses_spent": rules.misses == "spent"}
        sizes = {"battles": len(battles), "fighters": count, "row_length": packed.row_length}
        memory = Memory(
            LAYOUT,
            self.device,
            rules=records(LAYOUT["rules"], 1, seed=self.seed, logged=logged, **settings, **sizes),
            view=np.array(list(VIEW), LAYOUT["view"]),
            view_places=places.ravel(),
            battles=np.array(battles),
            starts=records(LAYOUT["starts"], len(x), x=x, y=y, facing=facing, side=sides),
            roles=packed.roles,
            **packed.tables,
            fighters=rows,
            values=rows * packed.row_length,
            visited=rows * rules.size,
            endings=rows // count,
            turns=rules.rounds * count * logged,
        )
        with short_cuts():
            play(memory.argument, rows // count)
        return memory

    def _facts(self, memory: Memory, casts: int) -> Facts:
        fighters = memory.read("fighters").reshape(casts, -1, len(self.fighters))
        endings = memory.read("endings").reshape(casts, -1, 1)
        facts = {name: fighters[name] for name in ("health", "hits", "tiles", "misses", "bumps")}
        return {
            "fitness": fitness(facts["health"], facts["hits"], facts["tiles"]),
            **facts,
            "alive": fighters["health"] > 0,
            "won": fighters["side"] == endings["winner"],
            "rounds": np.broadcast_to(endings["rounds"], fighters.shape),
        }

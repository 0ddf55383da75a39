"""A battle as text: the board after each round, and what each fighter saw and did."""

from itertools import groupby

from numpy.typing import NDArray

from crowdforge.duel.battles import Battle, Ring
from crowdforge.duel.board import ACTIONS, FACINGS, VIEW
from crowdforge.duel.tables import BUMPED, COLLIDED, HIT, IDLED, MISSED
from crowdforge.engine.tables import NONE

WALL, BLANK, WRECK = "#", ".", "%"
ARROWS = "^>v<"  # by facing


def ending(ring: Ring, battle: Battle) -> str:
    facts = battle.facts
    if facts["won"].any():
        return (
            f"{ring.spec.sides[ring.fighters[facts['won'].argmax()].side]} won in round {facts['rounds'][0]}"
        )
    return f"nobody had won after round {facts['rounds'][0]}"


def replay(ring: Ring, battle: Battle) -> str:
    board = _Board(ring, battle.starts)
    lines = ["Start", *board.drawn()]
    for number, turns in groupby(battle.turns, lambda turn: turn["round"]):
        lines += ["", f"Round {number}", *map(board.play, turns), *board.drawn()]
    lines += ["", f"Result: {ending(ring, battle)}."]
    for k, fighter in enumerate(ring.fighters):
        figures = (f"{name} {battle.facts[name][k]:g}" for name in ("health", "hits", "tiles", "fitness"))
        lines.append(f"{fighter.name}: {', '.join(figures)}")
    return "\n".join(lines) + "\n"


class _Board:
    """It knows no rules, and only follows the kernel's log."""

    def __init__(self, ring: Ring, starts: NDArray) -> None:
        self.rules, self.fighters = ring.spec.duel, ring.fighters
        self.tiles = [(x, y) for x, y, _ in starts.tolist()]
        self.facings = starts[:, 2].tolist()
        self.health, self.shots = [self.rules.health] * len(starts), [self.rules.shots] * len(starts)

    def play(self, turn: NDArray) -> str:
        me, other = int(turn["fighter"]), int(turn["other"])
        seen, action = self._seen_by(me), ACTIONS[self.rules.turning][turn["action"]]
        self.tiles[me], self.facings[me] = (int(turn["x"]), int(turn["y"])), int(turn["facing"])
        self.health[me], self.shots[me] = int(turn["health"]), int(turn["shots"])
        if other != NONE:
            self.health[other] = int(turn["other_health"])
        results = {
            BUMPED: ", and bumps a wall",
            COLLIDED: f", and runs into {self.fighters[other].name}",
            HIT: f", and hits {self.fighters[other].name}",
            MISSED: ", and misses",
            IDLED: ", but has no target" if self.shots[me] else ", but has no shots",
        }
        return f"{self.fighters[me].name} sees {seen}: {action}{results.get(int(turn['result']), '')}"

    def drawn(self) -> list[str]:
        """The board, with each fighter's state beside its row."""
        lines = []
        for y in range(self.rules.size):
            here = sorted((x, k) for k, (x, row) in enumerate(self.tiles) if row == y)
            row = " ".join(self._mark((x, y)) for x in range(self.rules.size))
            lines.append(f"{row}  {'; '.join(self._state(k) for _, k in here)}".rstrip())
        return lines

    def _state(self, k: int) -> str:
        state = f"health {self.health[k]}, shots {self.shots[k]}" if self.health[k] else "dead"
        return f"{self.fighters[k].name}: {state}"

    def _mark(self, tile: tuple[int, int]) -> str:
        """Two characters wide."""
        if tile not in self.tiles:
            return 2 * WALL if self._is_wall(tile) else f"{BLANK} "
        k = self.tiles.index(tile)
        return self.fighters[k].name[0].upper() + (ARROWS[self.facings[k]] if self.health[k] else WRECK)

    def _seen_by(self, me: int) -> str:
        (x, y), (dx, dy), words = self.tiles[me], list(FACINGS.values())[self.facings[me]], []
        for ahead, right in VIEW[: self.rules.view]:
            tile = (x + ahead * dx - right * dy, y + ahead * dy + right * dx)
            if tile not in self.tiles:
                words.append("wall" if self._is_wall(tile) else "blank")
            elif not self.health[k := self.tiles.index(tile)]:
                words.append("wall")
            else:
                words.append("friend" if self.fighters[k].side == self.fighters[me].side else "foe")
        return " ".join(words)

    def _is_wall(self, tile: tuple[int, int]) -> bool:
        return min(tile) < 1 or max(tile) > self.rules.size - 2

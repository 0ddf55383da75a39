"""The duel's rules in plain Python, sharing no code with the kernel. Tiles and directions are complex."""

import math
from dataclasses import dataclass, field

UP, RIGHT, DOWN, LEFT = WAYS = (-1j, 1, 1j, -1)
STEPS = (UP, DOWN, RIGHT, LEFT)
# The places in a view, for one who faces up from the star.
PICTURE = """
     8  9 10 11 12
     7  2  3  4 13
     6  1  *  5 14
"""
PLACES = {
    int(word): complex(x - 2, y - 2)
    for y, line in enumerate(PICTURE.strip().splitlines())
    for x, word in enumerate(line.split())
    if word != "*"
}


@dataclass(eq=False)
class Fighter:
    tile: complex
    facing: complex
    side: int
    health: int
    shots: int
    network: object
    senses: list
    hits: int = 0
    misses: int = 0
    bumps: int = 0
    visited: set = field(default_factory=set)
    memory: list = field(default_factory=list)


def dice(*keys):
    bits = 0
    for key in keys:
        bits = (bits + key) % 2**32
        bits = (bits ^ bits >> 16) * 0x7FEB352D % 2**32
        bits = (bits ^ bits >> 15) * 0x846CA68B % 2**32
        bits ^= bits >> 16
    return (bits >> 8) / 2**24


class Fight:
    def __init__(self, rules, fighters):
        self.rules, self.fighters, self.turns, self.rounds = rules, fighters, [], 0
        self.apart = rules.turning == "apart"
        for me in fighters:
            me.visited.add(me.tile)

    def run(self, seed, number):
        while self.rounds < self.rules.rounds and len(self.standing()) > 1:
            for k, me in enumerate(self.fighters):
                if me.health and len(self.standing()) > 1:
                    roll = dice(seed, number, self.rounds * len(self.fighters) + k)
                    action = self.think(me) if me.network else self.script(me, roll)
                    self.act(me, action)
                    state = me.tile.real, me.tile.imag, WAYS.index(me.facing), me.health, me.shots
                    self.turns.append((k, action, *state))
            self.rounds += 1

    def standing(self):
        return {each.side for each in self.fighters if each.health}

    def who(self, tile):
        return next((each for each in self.fighters if each.tile == tile), None)

    def thing(self, me, tile):
        if other := self.who(tile):
            return "wall" if not other.health else "friend" if other.side == me.side else "foe"
        return "blank" if all(0 < axis < self.rules.size - 1 for axis in (tile.real, tile.imag)) else "wall"

    def in_view(self, me):
        return [me.tile + PLACES[k + 1] * me.facing / UP for k in range(self.rules.view)]

    def foe(self, me):
        return next((self.who(tile) for tile in self.in_view(me) if self.thing(me, tile) == "foe"), None)

    def way(self, me, action):
        return STEPS[action] * (me.facing / UP if self.apart else 1)

    def script(self, me, roll):
        steps = [k for k in range(4) if self.thing(me, me.tile + self.way(me, k)) in ("blank", "foe")]
        moves = steps + [5, 6] * self.apart
        return 4 if (me.shots and self.foe(me)) or not moves else moves[int(roll * len(moves))]

    def think(self, me):
        seen = [self.thing(me, tile) for tile in self.in_view(me)]
        middle = (self.rules.size - 1) / 2
        readings = {
            "view": [{"blank": 0, "wall": 0.5, "foe": 1, "friend": -0.5}[thing] for thing in seen],
            "walls": [thing in ("wall", "friend") for thing in seen],
            "foes": [thing == "foe" for thing in seen],
            "health": [me.health / self.rules.health],
            "ammunition": [me.shots / self.rules.shots],
            "compass": [-me.facing.imag, me.facing.real],
            "position": [(middle - me.tile.imag) / (middle - 1), (me.tile.real - middle) / (middle - 1)],
        }
        values = [value for sense in me.senses for value in readings[sense]]
        before = me.memory or [0] * (len(values) + len(me.network.nodes))
        for node in me.network.nodes:
            total = node.bias + sum(
                e.weight * (before if e.delayed else values)[e.source] for e in node.edges
            )
            values.append(math.tanh(node.slope * total) if node.activation == "tanh" else node.slope * total)
        me.memory, outputs = values, [values[k] for k in me.network.outputs]
        return outputs.index(max(outputs))

    def act(self, me, action):
        if action > 4:
            me.facing *= 1j if action == 5 else -1j
        elif action < 4:
            way = self.way(me, action)
            me.facing = me.facing if self.apart else way
            if self.thing(me, me.tile + way) == "blank":
                me.tile += way
                me.visited.add(me.tile)
            else:
                me.bumps += 1
                for each in filter(None, (me, self.who(me.tile + way))):
                    each.health = max(each.health - self.rules.bump, 0)
        elif me.shots and (foe := self.foe(me)):
            me.shots, me.hits, foe.health = me.shots - 1, me.hits + 1, max(foe.health - self.rules.hit, 0)
        elif me.shots and self.rules.misses == "spent":
            me.shots, me.misses = me.shots - 1, me.misses + 1

"""What the built-in people wear, how often, and in what colours."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import product

from crowdforge.characters.character import NONE, Alternative, Character, Wardrobe
from crowdforge.characters.mannequin.bags import BAGS, SCARVES
from crowdforge.characters.mannequin.bottoms import BOTTOMS, SHOES
from crowdforge.characters.mannequin.heads import BEARDS, BIG_HAIR, GLASSES, HAIR, HATS, head
from crowdforge.characters.mannequin.lofting import Piece
from crowdforge.characters.mannequin.physiques import BUILDS, Physique
from crowdforge.characters.mannequin.tops import TOPS

ON_THE_BODY = {"top": TOPS, "bottom": BOTTOMS, "shoes": SHOES, "scarf": SCARVES, "bag": BAGS}
ON_THE_HEAD = {"hat": HATS, "hair": HAIR, "beard": BEARDS, "glasses": GLASSES}

# Weights. One of 0 is worn only where it is asked for, and an X never is.
COLUMNS = ("woman", "man", "girl", "boy", "old_woman", "old_man")
X = None
# fmt: off
WEIGHTS: dict[str, dict[str, tuple[float | None, ...]]] = {
    "build": {
        "slim":             ( 4,  3,  4,  4,  2,  3),
        "average":          ( 5,  5,  5,  5,  4,  4),
        "heavy":            ( 2,  2,  0,  0,  3,  3),
    },
    "top": {
        "t_shirt":          ( 2,  3,  4,  5,  0,  0),
        "stripes":          ( 1, .5,  2,  2,  0,  0),
        "shirt":            ( 1,  3,  0,  0,  0,  2),
        "blouse":           ( 2,  X,  0,  X,  1,  X),
        "sweater":          ( 2,  2,  2,  2,  1,  2),
        "hoodie":           ( 1,  3,  3,  4,  0,  0),
        "cardigan":         ( 2,  0,  1,  0,  4,  2),
        "jacket":           ( 3,  4,  1,  1,  1,  3),
        "blazer":           ( 2,  2,  0,  0,  1,  3),
        "suit":             ( 0,  2,  0,  0,  0,  1),
        "puffer":           ( 2,  2,  3,  3,  2,  1),
        "parka":            ( 2,  2,  2,  2,  1,  1),
        "coat":             ( 3,  2,  0,  0,  4,  3),
        "raincoat":         ( 2, .5,  0,  0,  3,  1),
        "dress":            ( 3,  X,  4,  X,  1,  X),
        "tunic":            ( 0,  0,  0,  0,  0,  0),
    },
    "bottom": {
        "trousers":         ( 3,  6,  1,  3,  3,  9),
        "jeans":            ( 5,  4,  3,  3,  0,  0),
        "shorts":           (.5, 1.5, 2,  4,  0, .3),
        "skirt":            ( 2,  X,  3,  X,  1,  X),
        "skirt_and_tights": ( 2,  X,  2,  X,  0,  X),
        "long_skirt":       (1.5, X,  0,  X,  6,  X),
    },
    "shoes": {
        "shoes":            ( 2,  5,  1,  1,  5,  8),
        "trainers":         ( 4,  5,  5,  6,  1,  1),
        "pumps":            ( 3,  X,  1,  X,  3,  X),
        "boots":            ( 2,  0,  1,  0,  0,  0),
    },
    "scarf": {
        NONE:               ( 1,  1,  1,  1,  1,  1),
        "scarf":            (.6, .3, .2, .1,  1, .5),
    },
    "bag": {
        NONE:               ( 5,  6,  5,  5,  5,  9),
        "backpack":         ( 2,  3,  4,  4,  0, .3),
        "shoulder_bag":     ( 3,  1,  0,  0,  4, .7),
    },
    "hat": {
        NONE:               (20, 16, 16, 10, 10,  6),
        "cap":              (.7,  2,  1,  3,  0, .5),
        "flat_cap":         ( 0, .4,  0,  0,  0,  3),
        "beanie":           (1.2, 1.4, 2, 1,  1, .3),
        "trilby":           (.2, .3,  0,  0,  1,  2),
        "sun_hat":          (.6,  0,  1,  0,  1,  0),
        "helmet":           ( 0,  0,  0,  0,  0,  0),
    },
    "hair": {
        "short":            (.3,  6,  0,  4,  1,  4),
        "shaved":           ( 0,  2,  0,  1,  0,  1),
        "tousled":          (.7,  3,  0,  5,  3,  1),
        "curly":            ( 1, .6,  1, .7,  3,  0),
        "balding":          ( X,  1,  X,  X,  X,  6),
        "bob":              ( 3,  0,  3,  0,  3,  0),
        "long":             ( 6, .1,  3,  0,  0,  0),
        "ponytail":         ( 3, .1,  5,  0,  0,  0),
        "bun":              ( 2,  0,  1,  0,  3,  0),
    },
    "beard": {
        NONE:               ( 1, 12,  1,  1,  1,  6),
        "beard":            ( X,  4,  X,  X,  X,  2),
        "moustache":        ( X, .6,  X,  X,  X,  2),
    },
    "glasses": {
        NONE:               (14, 14, 12, 12,  4,  4),
        "glasses":          ( 2,  2,  1,  1,  4,  4),
        "sunglasses":       ( 1,  1,  0,  0,  0,  0),
    },
}
# fmt: on
COATS = ("puffer", "parka", "coat", "raincoat")
# What does not go with what, unless it is asked for.
CLASHES = {
    **dict.fromkeys((*COATS, "blazer"), ("shorts",)),
    "suit": ("shorts", "jeans", "trainers", "boots"),
    **dict.fromkeys(HATS, BIG_HAIR),
}
# These take the place of another slot's parts.
COVERS = {"dress": BOTTOMS, **dict.fromkeys(BIG_HAIR, HATS)}

# sRGB, as in `palettes.PALETTES`, which has the colours of all that is not here.
_WOOL = "26272b 26272b 3a3c42 252d40 252d40 5b5d61 8c8a86 a58860 a58860 6b5340 4a4d3a 5e2c30 c4b8a2"
_WATERPROOF = "222327 222327 263049 3d4a5c 4a5138 5f6446 7a6a4c 6e2f2e 7f4a34 2f4a48 9c8248 8d9094"
_SUITING = "24262b 2b3348 2b3348 3d4047 585b62 4a3f38"
_COTTON = "e4e0d6 e4e0d6 dfe3e6 a9bdd1 7f97b0 c9b8a0 c7a19a 8b9a7e 9c5f4a 2b2d33 3c4a66"
PALETTES: dict[str, dict[str, str]] = {
    "coat": {"top": _WOOL},
    "raincoat": {"top": "b39f7c b39f7c c4b69a 8f7d5c 252d40 26272b 555a44"},
    "puffer": {"top": _WATERPROOF},
    "parka": {"top": _WATERPROOF},
    "jacket": {"top": f"{_WATERPROOF} 46607f 46607f 5a3d2b 5a3d2b"},
    "blazer": {"top": f"{_SUITING} 7d6a52 a39780 5e2c30"},
    "suit": {"top": _SUITING, "bottom": "24262b 272c3a 33353b", "shirt": "e8e6e0 e8e6e0 bfcddd"},
    "shirt": {"top": _COTTON},
    "blouse": {"top": _COTTON},
    "stripes": {"top": "263049 263049 2b2d33 84393a 4c6650", "shirt": "ddd8cc"},
    "dress": {
        "top": "26272b 263049 3d4047 703438 8f6448 4c6650 8a9472 c9b68c 7d8fa3 cdc5b6 a08078 34565a 5a4a5e"
    },
    "jeans": {"bottom": "222a3c 2c3a54 2c3a54 3f5573 3f5573 647d99 8297ad 222327 222327 4a4c52"},
    "long_skirt": {"bottom": "26272b 263049 5e2c30 6b5340 4a5138 8a7a62 585b62 8f5a3c"},
    "trainers": {"shoes": "d8d6d0 d8d6d0 d8d6d0 222327 222327 6d7075 2f3a52 8a7a62"},
}
_BRIGHTER = "a34e42 b57a45 c0a556 5a8266 4d7194 86a5b8 bd8c99 75668a 2f3f5c ddd8cc"
_GREY = "d5d2cc c2bfb9 a5a29d a5a29d 85827e 6a6662"
BRIGHT_ON_A_CHILD = ("puffer", "parka", "dress")
BY_AGE = {
    "child": dict.fromkeys(("top", "bag", "hat"), _BRIGHTER),
    "old_woman": {"hair": _GREY},
    "old_man": {"hair": _GREY},
}

_made: Callable[[Callable[[], Piece]], Piece] = cache(lambda make: make())


def part(physique: Physique, name: str, make: Callable[[], Piece], build: str = "average") -> Character:
    return physique.fitted(name, _made(make), BUILDS[build])


def wardrobe(kind: str, physique: Physique) -> Wardrobe:
    """A child's first slot says whether it is a girl or a boy, and that sets the odds in the others."""
    columns = {who: COLUMNS.index(who) for who in (("girl", "boy") if kind == "child" else (kind,))}
    parts: dict[str, Callable[[], Character]] = {"head": partial(part, physique, f"{kind}_head", head)}
    owned: dict[str, set[str]] = defaultdict(set)  # the parts of each alternative
    for slot, makers in (ON_THE_BODY | ON_THE_HEAD).items():
        for (name, make), build in product(makers.items(), BUILDS if slot in ON_THE_BODY else [""]):
            if any(WEIGHTS[slot][name][column] is not None for column in columns.values()):
                own = "_".join(filter(None, (kind, build, name)))
                parts[own] = partial(part, physique, own, make, build or "average")
                owned[name].add(own)
                owned[build].add(own)

    slots: dict[str, dict[str, Alternative]] = {slot: {} for slot in WEIGHTS}
    shares: dict[str, dict[tuple[str, str], float]] = {who: {} for who in columns}
    for slot, table in WEIGHTS.items():
        for name, row in table.items():
            if all(row[column] is None for column in columns.values()):
                continue
            weight = sum(row[column] or 0 for column in columns.values())
            for who, column in columns.items():
                shares[who][slot, name] = (row[column] or 0) / (weight or 1)
            off = {*table, *COVERS.get(name, ())} - {name}
            clashes = {(later, each): 0.0 for later in WEIGHTS for each in CLASHES.get(name, ())}
            slots[slot][name] = Alternative(
                weight,
                frozenset[str]().union(*(owned[each] for each in off)),
                factors=clashes | ({("scarf", "scarf"): 0.0} if slot == "top" and name not in COATS else {}),
                palettes={} if kind == "child" and name in BRIGHT_ON_A_CHILD else PALETTES.get(name, {}),
            )
    first = {"child": {who: Alternative(factors=shares[who]) for who in columns}} if kind == "child" else {}
    return Wardrobe(parts, first | slots)

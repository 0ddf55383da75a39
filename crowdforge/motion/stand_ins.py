"""The few outfits that stand in for everyone's in a far crowd. C counts them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from crowdforge.characters.character import Character
from crowdforge.motion.cast import Cast
from crowdforge.motion.role import Role

Outfit = tuple[Character, ...]

# Outfits are compared by how much of each material they have in each of so many bands, from sole to crown.
BANDS = 12
# Stand-ins are picked among so many of each role's commonest outfits.
CANDIDATES = 200


class StandIns(NamedTuple):
    """The first few are one for each role. The rest follow by how much they add to the likeness."""

    roles: list[Role]  # C
    outfits: list[Outfit]  # C
    unlike: NDArray  # C × C; infinite between roles
    nearest: dict[int, int]  # by agent
    accessories: dict[int, Outfit]  # by agent: rigid parts, which need no poses, and so are its own

    @classmethod
    def of(cls, cast: Cast, agents: NDArray, spare: int, *, whole: bool) -> "StandIns":
        """Up to `spare` more than there are roles. If `whole`, they include accessories and hand props."""
        bodies: dict[int, tuple[Role, Outfit]] = {}
        accessories: dict[int, Outfit] = {}
        for role, who in cast.by_role(agents):
            own = {
                agent: cast.parts_of(agent) if whole else cast.outfits[cast.outfit[agent]]
                for agent in agents[who].tolist()
            }
            wearers = Counter(part for outfit in own.values() for part in outfit)
            loose = {p for p, n in wearers.items() if n < len(own) and not whole and joint_of(p) is not None}
            for agent, outfit in own.items():
                body = tuple(part for part in outfit if part not in loose) or outfit
                bodies[agent], accessories[agent] = (role, body), tuple(p for p in outfit if p not in body)
        counts = Counter(bodies.values()).most_common()
        kinds = [kind for kind, _ in counts]
        picked, unlike = _picked(kinds, np.array([count for _, count in counts]), spare)
        nearest = dict(zip(kinds, unlike.argmin(axis=1).tolist(), strict=True)) if kinds else {}
        nearest |= {kinds[kind]: number for number, kind in enumerate(picked)}
        return cls(
            [kinds[kind][0] for kind in picked],
            [kinds[kind][1] for kind in picked],
            unlike[picked],
            {agent: nearest[kind] for agent, kind in bodies.items()},
            accessories,
        )

    def among_first(self, count: int) -> NDArray:
        """C: which of the first few stands in for each."""
        own = np.arange(len(self.roles))
        return np.where(own < count, own, self.unlike[:, :count].argmin(axis=1)) if len(own) else own


def joint_of(part: Character) -> int | None:
    """The one joint that moves all of it, if there is one."""
    joints = np.unique(np.concatenate([mesh.joints[mesh.weights > 0] for mesh in part.meshes]))
    return int(joints[0]) if len(joints) == 1 else None


def _picked(kinds: Sequence[tuple[Role, Outfit]], counts: NDArray, spare: int) -> tuple[list[int], NDArray]:
    """Greedy medoids: indices into `kinds`, and how unlike each of them every kind is."""
    families: dict[Role, list[int]] = {}
    for number, (role, _) in enumerate(kinds):
        families.setdefault(role, []).append(number)
    members = list(map(np.array, families.values()))
    apart = [_unlikeness([kinds[kind][1] for kind in each]) for each in members]
    picks = [(family, int((counts[each] @ apart[family]).argmin())) for family, each in enumerate(members)]
    misfit = [apart[family][:, column] for family, column in picks]

    def gains(family: int) -> NDArray:
        return counts[members[family]] @ (misfit[family][:, None] - apart[family]).clip(0)

    gain = list(map(gains, range(len(members))))
    while gain and len(picks) < len(members) + spare and max(map(np.max, gain)) > 0:
        family = int(np.argmax([each.max() for each in gain]))
        picks.append((family, int(gain[family].argmax())))
        misfit[family] = np.minimum(misfit[family], apart[family][:, picks[-1][1]])
        gain[family] = gains(family)
    unlike = np.full((len(kinds), len(picks)), np.inf)
    for number, (family, column) in enumerate(picks):
        unlike[members[family], number] = apart[family][:, column]
    return [int(members[family][column]) for family, column in picks], unlike


def _unlikeness(outfits: Sequence[Outfit]) -> NDArray:
    """Between each outfit and each of the first `CANDIDATES`."""
    if len(outfits) == 1:
        return np.zeros((1, 1))
    parts = list(dict.fromkeys(part for outfit in outfits for part in outfit))
    looks: dict[Hashable, int] = {}
    for material in (material for part in parts for material in part.materials):
        looks.setdefault(material, len(looks))

    @cache
    def areas(part: Character) -> NDArray:
        mesh = part.merged()
        a, b, c = mesh.vertices[mesh.faces.T] / part.height
        band = ((a + b + c)[:, 2] / 3 * BANDS).clip(0, BANDS - 1).astype(int)
        look = np.array([looks[material] for material in part.materials])[mesh.face_material]
        area = np.linalg.norm(np.cross(b - a, c - a), axis=1)
        return np.bincount(look * BANDS + band, area, len(looks) * BANDS)

    surfaces = np.array([sum(map(areas, outfit)) for outfit in outfits])
    surfaces = surfaces[:, np.ptp(surfaces, axis=0) > 0]
    return cdist(surfaces, surfaces[:CANDIDATES], "cityblock")

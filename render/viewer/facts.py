"""What the viewer tells of the selected people, as rows of plain text."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from crowdforge.render.viewer.take import EditedTake
from crowdforge.scene.recipes import BUNDLED_BRAINS, bundled_recipes
from crowdforge.trace import Frames, Header
from crowdforge.trace.edited import Change
from crowdforge.trace.scene_settings import scene_settings

Rows = list[tuple[str, str]]


def about_one(edited: EditedTake, agent: int, now: Frames, track: tuple[NDArray, NDArray]) -> Rows:
    """`track` is as `scenery.tracks` gives it."""
    header, traits, (indices, places) = edited.header, edited.header.agents, track
    brain, group = list(header.brains)[now.brain[agent]], header.groups[traits.group[agent]]
    rows = [("Id", str(traits.id[agent])), ("Group", group)]
    if (party := int((traits.party == traits.party[agent]).sum())) > 1:
        rows.append(("Party", f"{party} people"))
    rows += [
        ("Brain", brain),
        ("", purpose(header, brain)),
        ("State", header.states[now.state[agent]] if now.active[agent] else "not in this frame"),
        ("Speed", f"{math.hypot(*now.velocity[agent, :2]):.2f} m/s"),
        ("At", coordinates(header, now.position[agent])),
    ]
    if len(indices):
        metres = np.linalg.norm(np.diff(places, axis=0), axis=1).sum()
        first, last = header.start_frame + indices[[0, -1]]
        rows.append(("Path", f"{metres:.1f} m, in frames {first} to {last}"))
    rows.append(("Edits", ", ".join(_edits(edited, agent))))
    return [row for row in rows if row[1]]


def about_many(edited: EditedTake, agents: NDArray, now: Frames) -> Rows:
    header, here = edited.header, agents[now.active[agents]]

    def counted(names: tuple[str, ...], numbers: NDArray) -> str:
        counts = Counter(dict(zip(names, np.bincount(numbers).tolist(), strict=False)))
        return ", ".join(f"{count:,} {name}" for name, count in counts.most_common(6) if count)

    rows = [
        ("People", f"{len(agents):,}, with {len(here):,} in this frame"),
        ("Groups", counted(header.groups, header.agents.group[agents])),
        ("Brains", counted(tuple(header.brains), now.brain[here])),
        ("States", counted(header.states, now.state[here])),
        ("Speed", f"{np.hypot(*now.velocity[here, :2].T).mean():.2f} m/s on average" if len(here) else ""),
        ("Edited", f"{np.isin(agents, edited.shot.edited).sum():,}"),
    ]
    return [row for row in rows if row[1]]


def coordinates(header: Header, point: NDArray) -> str:
    return ", ".join(f"{each:.2f}" for each in np.round(point.astype(float) + header.origin, 2) + 0.0)


def purpose(header: Header, brain: str) -> str:
    """A bundled recipe begins by saying what it is for. A scene's own tells by its keys."""
    own, said = scene_settings(header, "brains", brain), []
    if like := own.get("like", brain if brain in bundled_recipes() else None):
        said += [f"Like {like}."] * (like != brain)
        if like in bundled_recipes():
            first = (BUNDLED_BRAINS / f"{like}.yaml").read_text(encoding="utf-8").partition("\n")[0]
            said += [first.lstrip("# ")] * first.startswith("#")
    if isinstance(objectives := own.get("objectives"), dict) and objectives:
        said.append(f"This scene scores it on {', '.join(objectives)}.")
    return " ".join(said) or "The take does not say what it is for."


def _edits(edited: EditedTake, agent: int) -> list[str]:
    edits = edited.edits
    change = edits.changes.get(agent, Change())
    plays = dict.fromkeys(call.action for call in edits.direction.calls if call.agent == agent)
    words = {
        f"copy of {edited.shot.ids[change.original or 0]}": change.original is not None,
        "hidden": change.hidden,
        "hero": agent in edits.heroes,
        f"moved {math.hypot(*change.offset):.2f} m": any(change.offset),
        f"turned {math.degrees(change.turn):.0f}°": change.turn,
        "bent": change.bends,
        f"{abs(change.delay):g} s {'late' if change.delay > 0 else 'early'}": change.delay,
        f"speed × {change.speed:g}": change.speed != 1,
        f"size × {change.scale:g}": change.scale != 1,
        "recast": agent in edits.recast,
        "stops": change.stops,
        f"plays {' and '.join(plays)}": plays,
    }
    return [word for word, applies in words.items() if applies]

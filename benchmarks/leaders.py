"""Whether a pack in food-known has a leader, as Widmer saw.

    python benchmarks/leaders.py [FOLDER ...] [--episodes 200] [--threads N]

Each FOLDER holds a trained gatherer; the default is the bundled one. A leader could be the one whom most
others hear, or the one who walks in front. For each role this gives how long a holder keeps it, and the share
of an episode that its most frequent holder has. Chance is the same record with the identities shuffled every
ten seconds, about the time between meals. The fastest walker would be in front without leading anyone, so
everything is measured again with all at one pace.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import crowdforge
from crowdforge.casting import cast_of, find_brains, scored_wiring
from crowdforge.engine.device import Device, start
from crowdforge.engine.tables import ALIVE
from crowdforge.scene.loading import load_scene
from crowdforge.scene.recipes import Practice
from crowdforge.training.environment import FRESH
from crowdforge.training.environments import environment_of
from crowdforge.training.rollouts import start_rollouts

SAMPLE_S = 0.5
GATHERING_S = 20.0  # left out, since the pack has not formed yet
SHUFFLE_S, SHUFFLES = 10.0, 200
# The pack's direction is taken over this long, and it has no front when slower than this.
STRIDE_S, TRAVELLING_M_S = 4.0, 0.2
NOBODY = -1


class Packs(NamedTuple):
    position: NDArray  # episodes × samples × agents × 2, m
    calling: NDArray  # episodes × samples × agents
    alive: NDArray  # episodes × samples × agents
    pace: NDArray  # episodes × agents, m/s
    meals: float  # for each agent


def watch(path: Path, brains: Path, episodes: int, device: Device) -> Packs:
    scene = load_scene(path)
    found = find_brains(scene, brains)
    wirings = {name: scored_wiring(scene, name, each) for name, each in found.items()}
    fresh = environment_of(scene, wirings, device).episodes(episodes, None, Practice(), FRESH, 0)
    (rollout,) = start_rollouts(fresh, [cast_of(found)])
    run, samples = rollout.run, []
    run.advance(round(GATHERING_S / scene.spec.step))
    while run.time < scene.duration - SAMPLE_S / 2:
        run.advance(round(SAMPLE_S / scene.spec.step))
        samples.append([run.read(field) for field in ("position", "calling", "presence")])
    position, calling, presence = (
        np.reshape(each, (len(samples), episodes, -1, *each[0].shape[1:])).swapaxes(0, 1)
        for each in zip(*samples, strict=True)
    )
    alive, pace = presence == ALIVE, run.read("own_pace").reshape(episodes, -1)
    return Packs(position, (calling > 0) & alive, alive, pace, run.fact("collect").mean())


def listeners(packs: Packs) -> NDArray:
    """Episodes × samples × agents: how many have that agent as their nearest caller."""
    agents = np.arange(packs.pace.shape[1])
    apart = np.linalg.norm(packs.position[:, :, :, None] - packs.position[:, :, None], axis=-1)
    audible = packs.alive[..., None] & packs.calling[:, :, None] & (agents != agents[:, None])
    heard = np.where(audible.any(axis=-1), np.where(audible, apart, np.inf).argmin(axis=-1), NOBODY)
    return (heard[..., None] == agents).sum(axis=2)


def most_heard(counts: NDArray) -> NDArray:
    """Episodes × samples. A tie is nobody's, or the lowest number would seem to lead."""
    is_alone = (counts == counts.max(axis=-1, keepdims=True)).sum(axis=-1) == 1
    return np.where(is_alone, counts.argmax(axis=-1), NOBODY)


def foremost(packs: Packs) -> NDArray:
    """Episodes × samples: who is farthest along the way that the middle of the living is about to go."""
    stride = round(STRIDE_S / SAMPLE_S)
    now, alive = packs.position[:, :-stride], packs.alive[:, stride:]
    moves = (packs.position[:, stride:] - now) * alive[..., None]
    way = moves.sum(axis=2) / np.maximum(alive.sum(axis=2), 1)[..., None]
    ahead = np.where(alive, (now * way[:, :, None]).sum(axis=-1), -np.inf)
    return np.where(np.linalg.norm(way, axis=-1) > TRAVELLING_M_S * STRIDE_S, ahead.argmax(axis=-1), NOBODY)


def shares(holders: NDArray, agents: int) -> NDArray:
    """Episodes × agents, of the time in which the role is held."""
    held = (holders[..., None] == np.arange(agents)).sum(axis=1)
    return held / np.maximum(held.sum(axis=1, keepdims=True), 1)


def shuffled(holders: NDArray, alive: NDArray, random: np.random.Generator) -> NDArray:
    """Only among those who live to the end, or every death would make the others seem to lead."""
    episodes, samples = holders.shape
    spell = np.arange(samples) // round(SHUFFLE_S / SAMPLE_S)
    renamed = np.tile(np.arange(alive.shape[2]), (episodes, spell[-1] + 1, 1))
    for names, lives in zip(renamed, alive[:, -1], strict=True):
        names[:, lives] = random.permuted(names[:, lives], axis=1)
    return np.where(holders == NOBODY, NOBODY, renamed[np.arange(episodes)[:, None], spell, holders])


def describe(holders: NDArray, packs: Packs) -> str:
    held = (holders != NOBODY).any(axis=1)
    if not held.any():
        return "never held | | | |"
    holders, alive, pace, random = (
        holders[held],
        packs.alive[held],
        packs.pace[held],
        np.random.default_rng(0),
    )
    own = shares(holders, pace.shape[1])
    chance = np.array(
        [shares(shuffled(holders, alive, random), pace.shape[1]).max(axis=1) for _ in range(SHUFFLES)]
    )
    beats_chance = (chance >= own.max(axis=1)).mean(axis=0) < 0.05
    terms = sum(1 + np.count_nonzero(np.diff(each[each != NOBODY])) for each in holders)
    tenure = (holders != NOBODY).sum() * SAMPLE_S / terms
    fastest = f"{(own.argmax(axis=1) == pace.argmax(axis=1)).mean():.0%}" if np.ptp(pace) > 1e-3 else ""
    top = own.max(axis=1).mean()
    return f"{tenure:.1f} | {top:.0%} | {chance.mean():.0%} | {beats_chance.mean():.0%} | {fastest}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    device = start("cpu", options.threads)
    print(
        "| Brain | Paces | Meals | Callers at once | Role | Kept for, s | Top holder's share | By chance "
        "| Episodes above chance, p < 0.05 | Top holder is the fastest |"
    )
    with TemporaryDirectory() as folder:
        varied = crowdforge.new(Path(folder, "pack"), scene="food-known")
        equal, text = varied.with_name("equal.yaml"), varied.read_text(encoding="utf-8")
        equal.write_text(
            text.replace("roam: true", "roam: true, speed: {mean: 1.34, sd: 0}"), encoding="utf-8"
        )
        for brains in options.folders or [None]:
            for paces, path in (("varied", varied), ("equal", equal)):
                packs = watch(path, brains or Path(folder), options.episodes, device)
                callers = packs.calling.sum(axis=2).mean()
                lead = f"| {brains or 'bundled'} | {paces} | {packs.meals:.1f} | {callers:.1f} |"
                print(lead, "most heard |", describe(most_heard(listeners(packs)), packs), "|")
                print(lead, "in front |", describe(foremost(packs), packs), "|", flush=True)


if __name__ == "__main__":
    main()

from dataclasses import replace

import numpy as np
import pytest
from duel_reference import WAYS, Fight, Fighter
from shots import write_scene

from crowdforge.brain.network import Edge, Network, Node
from crowdforge.duel import battles, tables
from crowdforge.duel.battles import Ring, fitness
from crowdforge.duel.board import starts_of
from crowdforge.duel.parts import fighter_wiring
from crowdforge.duel.replay import replay
from crowdforge.engine.device import start
from crowdforge.evolve.layers import Layers, LayerSettings
from crowdforge.scene.loading import load_scene

EVERY_SENSE = """
brains:
  a: {like: duellist, senses: {position: , foes: , ammunition: , walls: , compass: }}
  b: {like: duellist}
"""
PAIR = "groups: {robot: {start: [4, 4], facing: up, brain: b}, enemy: {start: [1, 1], facing: down}}"
MELEE = """
groups:
  red: {start: random, count: 2, brain: a}
  blue: {start: random, count: 4}
  green: {start: [[2, 2], [3, 1]], facing: left, side: red, brain: b}
  grey: {start: random}
"""


def ring_of(folder, rules, groups):
    scene = load_scene(write_scene(folder, f"duel: {{{rules}}}", groups, EVERY_SENSE), seed=7)
    wirings = {name: fighter_wiring(scene, scene.recipe(name)) for name in "ab"}
    return Ring(scene.duel, scene.seed, wirings, start("cpu")), wirings


def random_network(wiring, random):
    """Its outputs are linear, since float32 would tie those that saturate."""
    layers = Layers(wiring.inputs, wiring.outputs, LayerSettings(hidden=3, recurrent=True, direct=True))
    [network] = layers.networks(random.normal(0, 0.3, (1, layers.size)))
    outputs = (replace(node, activation="linear") for node in network.nodes[3:])
    return Network.of(network.inputs, (*network.nodes[:3], *outputs), network.outputs)


def reciter(*actions):
    """A chain of nodes passes a pulse along, so the network takes these actions and then keeps shooting."""
    chain = [Node("linear", 1, 1, ())]
    chain += [Node("linear", 1, 1, (Edge(6, -1, True),))]
    chain += [Node("linear", 1, 0, (Edge(7 + k, 1, True),)) for k in range(len(actions) - 1)]
    outputs = [
        Node("linear", 1, 0.5 * (out == 4), tuple(Edge(7 + k, 1) for k, a in enumerate(actions) if a == out))
        for out in range(5)
    ]
    return Network.of(6, (*chain, *outputs), tuple(range(6 + len(chain), 11 + len(chain))))


@pytest.mark.parametrize(
    ("rules", "groups", "absent"),
    [
        ("", PAIR, {tables.TURNED, tables.MISSED}),
        ("size: 6, rounds: 9, misses: spent, shots: 2, hit: 60, bump: 35", MELEE, {tables.TURNED}),
        ("size: 10, rounds: 25, view: 14, turning: apart, misses: spent, health: 70", MELEE, set()),
    ],
    ids=["paper", "crowded", "later variant"],
)
def test_the_kernel_plays_every_turn_as_plain_python_does(tmp_path, rules, groups, absent):
    ring, wirings = ring_of(tmp_path, rules, groups)
    random, results, rules = np.random.default_rng(1), set(), ring.spec.duel
    for number in range(100 if groups == PAIR else 25):
        cast = {name: [random_network(wiring, random)] for name, wiring in wirings.items()}
        battle, fighters = ring.battle(cast, number), []
        for each, (x, y, facing) in zip(ring.fighters, battle.starts, strict=True):
            mind = (cast[each.brain][0], list(dict(wirings[each.brain].senses))) if each.brain else (None, [])
            fighters.append(Fighter(complex(x, y), WAYS[facing], each.side, rules.health, rules.shots, *mind))
        (fight := Fight(rules, fighters)).run(ring.seed, number)

        logged = battle.turns[["fighter", "action", "x", "y", "facing", "health", "shots"]]
        assert logged.tolist() == fight.turns
        for name in ("health", "hits", "misses", "bumps"):
            assert battle.facts[name].tolist() == [getattr(each, name) for each in fighters]
        assert battle.facts["tiles"].tolist() == [len(each.visited) for each in fighters]
        assert battle.facts["won"].tolist() == [fight.standing() == {each.side} for each in fighters]
        assert battle.facts["rounds"][0] == fight.rounds
        results |= set(battle.turns["result"])
    assert results == set(range(7)) - absent


def test_the_papers_example_scores_63(tmp_path):
    assert fitness(health=15, hits=4, tiles=6) == 63
    assert fitness(health=100, hits=4, tiles=16) == 100

    # As there: one bump and five steps, and then the first shot of a shootout.
    ring, _ = ring_of(tmp_path, "", PAIR)
    cast = {"b": [reciter(2, 0, 0, 0, 3, 3)]}
    (facts,) = ring.facts([cast], range(200))
    won = np.flatnonzero(facts["won"][0, :, 0] & (facts["health"][0, :, 0] == 15))
    text = replay(ring, ring.battle(cast, next(k for k in won if facts["tiles"][0, k, 0] == 6)))
    assert "Round 1\nrobot sees blank blank blank wall wall: right, and bumps a wall\n" in text
    assert "\nenemy sees blank blank blank wall wall: " in text.split("Round 2")[0]
    assert "Result: robot won in round" in text
    assert "\nrobot: health 15, hits 4, tiles 6, fitness 63\n" in text


def test_when_a_collision_kills_both_nobody_wins(tmp_path):
    groups = "groups: {robot: {start: [1, 2], brain: b}, enemy: {start: [1, 1]}}"
    ring, _ = ring_of(tmp_path, "health: 10", groups)
    battle = ring.battle({"b": [reciter(0)]}, 0)
    assert battle.facts["health"].tolist() == [0, 0]
    assert "up, and runs into enemy" in (text := replay(ring, battle))
    assert "Result: nobody had won after round 1." in text


def test_a_battle_does_not_depend_on_what_else_is_in_its_launch(tmp_path, monkeypatch):
    ring, wirings = ring_of(tmp_path, "size: 8", MELEE)
    random = np.random.default_rng(2)
    casts = [{name: [random_network(each, random)] for name, each in wirings.items()} for _ in range(3)]
    monkeypatch.setattr(battles, "LAUNCH_FIGHTERS", 100)
    runs = [facts["fitness"] for facts in ring.facts(casts, range(50, 60))]
    assert len(runs) > 1
    alone = [[ring.battle(cast, k).facts["fitness"] for k in range(50, 60)] for cast in casts]
    np.testing.assert_array_equal(np.concatenate(runs, axis=1), alone)


def test_random_starts_cover_every_pair_of_tiles_evenly():
    starts = starts_of(load_scene("duel-random").duel, 1, np.arange(24_000))
    pairs, counts = np.unique(starts[..., :2], axis=0, return_counts=True)
    assert len(pairs) == 16 * 15
    assert (pairs[:, 0] != pairs[:, 1]).any(axis=1).all()
    assert 60 < counts.min() < counts.max() < 140

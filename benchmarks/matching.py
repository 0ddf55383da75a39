"""How near motion matching comes to a performance that it does not have.

    python benchmarks/matching.py CAPTURES [--leave TAKE ...] [--character FILE]

Takes are left out of a folder of captures, and agents are driven along the path of each. The figure is the
mean distance of their joints from the performer's, beside that of agents who have only the gaits to blend.
Without `--leave`, each take is left out in turn.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from crowdforge.characters.character import Actor
from crowdforge.characters.move import MOVE_FPS, Move
from crowdforge.exporters.opening import open_shot
from crowdforge.motion import cast_list
from crowdforge.motion.cast import deal
from crowdforge.motion.troupe import Troupe
from crowdforge.trace import Agents, Frames, Header, Mesh, SetGeometry, write_trace

# Each has its own phase, and so begins on its own foot.
AGENTS = 8


def write_path(path: Path, move: Move, height: float) -> None:
    position = np.repeat((move.path * [1, 1, 0])[:, None], AGENTS, axis=1)
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (abs(position).max() + 1)
    ground = SetGeometry(Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]])), Mesh(np.zeros(0), np.zeros(0)))
    each, zeros = np.zeros(AGENTS, int), np.zeros(position.shape[:2], int)
    agents = Agents(np.arange(AGENTS), each, each + 0.17, each + height, each + 1)
    header = Header(MOVE_FPS, len(position), agents, ("people",), {"walker": ""}, ground)
    with write_trace(path, header) as writer:
        velocity = np.gradient(position, axis=0) * MOVE_FPS
        writer.add_frames(Frames(position, velocity, zeros + move.path[:, 2:], zeros == 0, zeros, zeros))


def distance(trace: Path, actor: Actor, performed: Move) -> float:
    """In metres."""
    skeleton = actor.character.skeleton
    with open_shot(trace, heroes=AGENTS) as shot:
        shot = replace(shot, cast=deal(shot.trace, shot.agents, Troupe({"pedestrian": (actor,)})))
        joints = np.array([skeleton.world(hero.pose).translation for hero in shot.baked_heroes()])
    return float(np.linalg.norm(joints - skeleton.world(performed.poses).translation, axis=-1).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("captures", type=Path)
    parser.add_argument("--leave", nargs="+", default=[], metavar="TAKE")
    parser.add_argument("--character", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        listed = {key: str(path.resolve()) for key, path in vars(options).items() if isinstance(path, Path)}
        (cast := Path(folder, "cast.yaml")).write_text(json.dumps(listed), encoding="utf-8")
        actor, figures = cast_list.load(cast).actor("pedestrian", 0), []
        moves = {move.name: move for move in actor.moves}
        for name in options.leave or moves:
            gone = options.leave or [name]
            kept = tuple(move for move in actor.moves if move.name not in gone)
            write_path(trace := Path(folder, "trace.h5"), moves[name], actor.character.height)
            figures.append([distance(trace, replace(actor, moves=own), moves[name]) for own in (kept, ())])
            print("{}: {:.1f} cm matched, {:.1f} cm blended".format(name, *np.multiply(figures[-1], 100)))
    matched, blended = np.mean(figures, axis=0)
    print(
        f"In all, {100 * matched:.1f} cm beside {100 * blended:.1f} cm, a ratio of {matched / blended:.2f}."
    )


if __name__ == "__main__":
    main()

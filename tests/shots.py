"""Write a scene, run it, and read the trace with plain h5py."""

import textwrap
from pathlib import Path

import h5py
import numpy as np
from scipy.spatial import KDTree

import crowdforge
from crowdforge.brain.file import load_brain, save_brain
from crowdforge.brain.network import Edge, Network, Node
from crowdforge.scene.recipes import BUNDLED_BRAINS

ROOM = """
duration: 30
fps: 10
set:
  floor: {box: [[0, 0], [30, 12]]}
areas:
  west: {box: [[0, 0], [4, 12]]}
  middle: {box: [[12, 0], [18, 12]]}
  east: {box: [[26, 0], [30, 12]]}
"""
CROSSING = f"""{ROOM}
groups:
  eastbound: {{count: 20, spawn: west, goal: east}}
  westbound: {{count: 20, spawn: east, goal: west}}
"""


def write_scene(folder, *parts, name="scene.yaml"):
    path = Path(folder, name)
    path.write_text("\n".join(textwrap.dedent(part).strip("\n") for part in parts) + "\n", encoding="utf-8")
    return path


class Shot:
    def __init__(self, path):
        self.path = path
        with h5py.File(path) as file:
            self.attrs = dict(file.attrs)
            self.fps = float(file.attrs["fps"])
            for name, dataset in file["frames"].items():
                setattr(self, name, dataset[:])
            self.position = self.position + file.attrs["origin"]
            self.id, self.radius, self.height = (
                file["agents"][name][:] for name in ("id", "radius", "height")
            )
            self.group = file["groups/name"].asstr()[:][file["agents/group"][:]]
            self.brain = file["brains/name"].asstr()[:][self.brain]
            self.state = file["states/name"].asstr()[:][self.state]
            self.prop_names, self.props_shown = file["props/name"].asstr()[:], file["props/active"][:]
            self.prop_headings = file["props/heading"][:]
            self.props = file["props/position"][:] + file.attrs["origin"]
            self._events = file["events/time"][:], file["events/agent"][:], file["events/kind"].asstr()[:]
        self.x, self.y = self.position[..., 0], self.position[..., 1]
        self.speed = np.linalg.norm(self.velocity[..., :2], axis=2)

    def frame(self, seconds):
        return round(seconds * self.fps)

    def times(self, kind="arrive"):
        """When each agent had that event; NaN for never."""
        time, agent, kinds = self._events
        times = np.full(len(self.id), np.nan)
        times[agent[kinds == kind]] = time[kinds == kind]
        return times

    def every_time(self, kind):
        time, _, kinds = self._events
        return time[kinds == kind]

    def count(self, kind):
        """How many such events each agent had."""
        _, agent, kinds = self._events
        return np.bincount(agent[kinds == kind], minlength=len(self.id))

    @property
    def arrived(self):
        return np.isfinite(self.times())

    def spacing(self):
        """For each visible agent and frame, the distance to the nearest other as a share of their radii."""
        ratios = []
        for position, active in zip(self.position, self.active, strict=True):
            if active.sum() > 1:
                distance, other = KDTree(position[active]).query(position[active], 2)
                ratios.append(distance[:, 1] / (self.radius[active] + self.radius[active][other[:, 1]]))
        return np.concatenate(ratios)


def shoot(folder, *parts, output="trace.h5", **options):
    return Shot(crowdforge.simulate(write_scene(folder, *parts), Path(folder, output), **options).trace)


def write_charger(path):
    """A brain that only heads for its goal, at full force. It has the walker's senses and ignores them."""
    walker = load_brain(BUNDLED_BRAINS / "walker.json")
    inputs = walker.networks[0].inputs
    nodes = tuple(Node("tanh", 2.5, 0.0, edges) for edges in ((Edge(0, 1.0),), (), (Edge(1, 0.5),)))
    network = Network.of(inputs, nodes, (inputs, inputs + 1, inputs + 2))
    save_brain(walker.model_copy(update={"networks": (network,), "period": 0.1, "training": {}}), path)

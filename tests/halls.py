"""Scenes with spots. All have the same features, so that they share one compilation."""

from pathlib import Path

import h5py
import numpy as np
from ruamel.yaml import YAML
from scipy.spatial import KDTree
from shots import Shot

import crowdforge

HALL = """
duration: 60
fps: 10
set: {floor: {box: [[0, 0], [30, 16]]}}
areas:
  west: {box: [[0, 4], [3, 12]]}
  east: {box: [[27, 4], [30, 12]]}
  middle: {box: [[8, 3], [22, 13]]}
  corner: {box: [[0, 15], [3, 16]]}
  cupboard: {box: [[29.5, 15.5], [30, 16]]}
spots:
  stool: {kind: seat, along: [[0.8, 15.5], [1.4, 15.5]], facing: -90}
movers:
  lorry: {keys: [{time: 0, at: [15, -5]}]}
groups:
  extra: {count: 2, spawn: corner, emit: 1, companions: {pairs: 1}}
regions:
  - {area: cupboard, closed: true}
  - {area: cupboard, do: wave}
"""


def write_hall(folder, text, name="scene.yaml", **tables):
    """Each table becomes a CSV file of x, y and heading. Groups and regions in `text` come first."""
    yaml = YAML(typ="safe")
    scene = yaml.load(HALL)
    for key, value in yaml.load(text).items():
        if key == "regions":
            value = value + scene[key]
        elif isinstance(scene.get(key), dict) and key != "set":
            value = value | {name: each for name, each in scene[key].items() if name not in value}
        scene[key] = value
    yaml.sort_base_mapping_type_on_output = False
    yaml.dump(scene, path := Path(folder, name))
    for title, rows in tables.items():
        np.savetxt(Path(folder, f"{title}.csv"), rows, "%.3f", ",", header="x,y,heading", comments="")
    return path


class HallShot(Shot):
    def __init__(self, path):
        super().__init__(path)
        self.plan = self.position[..., :2]
        with h5py.File(path) as file:
            self.party = file["agents/party"][:] if "party" in file["agents"] else self.id
            self.person = file["agents/person"][:] if "person" in file["agents"] else None
            own = file["spots/name"].asstr()[:][file["spots/of"][:]] != "stool"
            self.spots = (file["spots/position"][:] + file.attrs["origin"])[own, :2]
            self.spot_heading = file["spots/heading"][:][own]

    def doing(self, state):
        return self.active & (self.state == state)

    def began(self, state):
        """When each agent was first in that state; NaN for never."""
        return np.where(self.doing(state).any(axis=0), self.doing(state).argmax(axis=0) / self.fps, np.nan)

    def spot_of(self, state):
        """Frames × agents: the nearest spot to those in that state, and −1 for the rest."""
        return np.where(self.doing(state), KDTree(self.spots).query(self.plan)[1], -1)

    def check_use(self, state):
        """Each is at a spot of its own and faces its way, and nobody ever jumps."""
        spot = self.spot_of(state)
        frames, agents = np.nonzero(spot >= 0)
        at = spot[frames, agents]
        assert len(np.unique(frames * len(self.spots) + at)) == len(at) > 0
        assert np.linalg.norm(self.plan[frames, agents] - self.spots[at], axis=1).max() < 0.39
        assert np.cos(self.heading[frames, agents] - self.spot_heading[at]).min() > 0.999
        self.check_motion()

    def check_motion(self):
        shown = self.active[1:] & self.active[:-1]
        assert np.linalg.norm(np.diff(self.plan, axis=0), axis=2)[shown].max() * self.fps < 3
        assert abs(np.diff(self.heading, axis=0))[shown].max() * self.fps < 3

    def parties(self, group):
        return [np.flatnonzero(self.party == each) for each in np.unique(self.party[self.group == group])]


def shoot_hall(folder, text, output="trace.h5", **tables):
    return HallShot(crowdforge.simulate(write_hall(folder, text, **tables), Path(folder, output)).trace)

"""A flat scene's people, with the same starts, paces and goals, in JuPedSim and in RVO2."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import jupedsim
import numpy as np
import pyrvo
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from timing import timed

from crowdforge.engine.agent_records import agent_records
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents

JUPEDSIM_RADIUS_M = 0.2
# RVO2's neighbour distance in m and count, and its time horizons in s for agents and for walls.
RVO2_SIGHT = (3.0, 10, 2.0, 0.5)
RVO2_STEP_S = 0.1
JUPEDSIM_STEPS_S = (0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.01)
# The most of its people who may be a quarter of their width inside another, as for crowdforge's own audits.
SUNK = 0.002


class Crowd:
    """`floor` is the scene's, in world coordinates."""

    def __init__(self, scene: Path, floor: shapely.Polygon, seed: int = 1) -> None:
        self.stage = stage = build_stage(load_scene(scene, seed=seed))
        agents, groups = agent_records(stage, place_agents(stage)), list(stage.scene.spec.groups.values())
        self.origin, self.start = np.array(stage.set.typing.origin[:2]), agents["position"].astype(float)
        self.floor = shapely.affinity.translate(floor, *-self.origin)
        self.facing, speed = agents["facing"], groups[0].speed
        self.pace = np.clip(speed.mean + speed.sd * agents["pace_score"], speed.min, speed.max)
        self.goal = np.array([leg.goal for leg in stage.orders.legs])[agents["leg"]]
        self.goals = stage.orders.goals

    def exit(self, goal: int) -> shapely.Polygon:
        return self.goals[goal].areas[0].outline.intersection(self.floor)


def _jupedsim(crowd: Crowd, step: float) -> tuple[jupedsim.Simulation, dict[int, int]]:
    """The collision-free speed model, untuned; and each of its ids' places in the crowd."""
    peer = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=crowd.floor, dt=step)
    exits = [peer.add_exit_stage(crowd.exit(goal)) for goal in range(len(crowd.goals))]
    journeys = [peer.add_journey(jupedsim.JourneyDescription([each])) for each in exits]
    # Its people are a little wider than ours.
    room = crowd.floor.buffer(-1.05 * JUPEDSIM_RADIUS_M)
    starts = shapely.get_coordinates(shapely.shortest_line(room, shapely.points(crowd.start)))[::2]
    row = {}
    for k, (start, pace, goal) in enumerate(zip(starts, crowd.pace, crowd.goal, strict=True)):
        person = jupedsim.CollisionFreeSpeedModelAgentParameters(
            position=tuple(start),
            desired_speed=pace,
            radius=JUPEDSIM_RADIUS_M,
            journey_id=journeys[goal],
            stage_id=exits[goal],
        )
        row[peer.add_agent(person)] = k
    return peer, row


def jupedsim_steps(crowd: Crowd, step: float) -> Iterator[NDArray]:
    """Everyone's place, every 0.1 s or every step if that is longer; NaN for those who have left."""
    peer, row = _jupedsim(crowd, step)
    while True:
        places = np.full_like(crowd.start, np.nan)
        for agent in peer.agents():
            places[row[agent.id]] = agent.position
        yield places + crowd.origin
        peer.iterate(max(1, round(0.1 / step)))


def largest_sound_step(crowd: Crowd) -> float:
    """The longest at which JuPedSim keeps people on the floor and out of each other."""
    for step in JUPEDSIM_STEPS_S:
        frames = islice(jupedsim_steps(crowd, step), round(crowd.stage.scene.duration / max(step, 0.1)))
        with suppress(RuntimeError):  # someone left the floor
            gaps = np.concatenate([KDTree(places).query(places, 2)[0][:, 1] for places in frames])
            if (gaps < 1.5 * JUPEDSIM_RADIUS_M).mean() <= SUNK:
                return step
    raise SystemExit("JuPedSim is sound at no step.")


def jupedsim_rate(crowd: Crowd, step: float, seconds: float = 3) -> Callable[[], float]:
    """Agent-seconds a second, in `iterate` alone. Each call goes on from the last."""
    peer, steps = _jupedsim(crowd, step)[0], round(seconds / step)
    return lambda: peer.agent_count() * steps * step / timed(lambda: peer.iterate(steps))


def rvo2_rate(crowd: Crowd) -> Callable[[], float]:
    """Agent-seconds a second over the whole shot, in `do_step` alone."""

    def rate() -> float:
        peer, seconds = _rvo2(crowd), crowd.stage.scene.duration
        for k, velocity in enumerate((crowd.facing * crowd.pace[:, None]).tolist()):
            peer.set_agent_pref_velocity(k, tuple(velocity))
        return (
            len(crowd.start) * seconds / sum(timed(peer.do_step) for _ in range(round(seconds / RVO2_STEP_S)))
        )

    return rate


def _rvo2(crowd: Crowd) -> pyrvo.RVOSimulator:
    ground, peer = crowd.stage.ground, pyrvo.RVOSimulator()
    peer.set_time_step(RVO2_STEP_S)
    peer.set_agent_defaults(*RVO2_SIGHT, ground.clearance, 2.0)
    peer.add_obstacle(shapely.orient_polygons(crowd.floor, exterior_cw=True).exterior.coords[:-1])
    peer.process_obstacles()
    for k, start in enumerate(crowd.start.tolist()):
        peer.add_agent(tuple(start))
        peer.set_agent_max_speed(k, float(crowd.pace[k]))
    return peer


def rvo2_steps(crowd: Crowd) -> Iterator[NDArray]:
    """Like `jupedsim_steps`. RVO2 finds no routes, so it is given ours."""
    ground, peer = crowd.stage.ground, _rvo2(crowd)
    places, way = crowd.start.copy(), np.zeros_like(crowd.start)
    while True:
        yield places + crowd.origin
        for number, goal in enumerate(crowd.goals):
            own = np.flatnonzero((crowd.goal == number) & np.isfinite(places[:, 0]))
            which, locations = ground.locate(places[own])
            way[own[which]] = ground.sample(goal.route.way, locations)
            for k in own[shapely.contains_xy(goal.areas[0].outline.buffer(0.1), *places[own].T)].tolist():
                # It cannot remove anyone.
                peer.set_agent_position(k, (1000.0 + 10 * k, 1000.0))
                places[k] = np.nan
        here = np.flatnonzero(np.isfinite(places[:, 0])).tolist()
        for k in here:
            peer.set_agent_pref_velocity(k, tuple(way[k] / (np.hypot(*way[k]) + 1e-9) * crowd.pace[k]))
        peer.do_step()
        for k in here:
            places[k] = peer.get_agent_position(k).to_tuple()

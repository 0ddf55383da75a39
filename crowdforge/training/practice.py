"""Choose what a brain practises: the places where the shot's own streams meet and jam."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdforge.scene.recipes import Practice
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts
from crowdforge.training.footprints import brains_in_charge, scout
from crowdforge.training.layouts import MEETING_M, Layout, Situation, build_layout

# Of every four layouts, one lines streams up along a wall and one lies in a mover's way, where the scene
# has such places. Both are too rare by chance to learn from, yet two who meet at a wall and both turn to it
# would stand there for ever.
CYCLE = 4
ALONG_A_WALL, BEFORE_A_MOVER = 0, 1
WALL_TRIES, MOVER_TRIES = 60, 20


class PracticeGround:
    def __init__(self, stage: Stage, cast: Starts) -> None:
        self.prints = scout(stage, cast)
        self._brain, self._seconds = brains_in_charge(self.prints)

    def layouts(
        self, count: int, brain: str | None, practice: Practice, seed: tuple[int, ...]
    ) -> list[Layout]:
        """Layouts around places where `brain`, or else any brain, is in charge."""
        random, (sparse, dense) = np.random.default_rng(seed), sorted(practice.density)
        people = self.prints.people * ((self._brain == brain) if brain in self._brain else 1)
        shortlist = random.choice(len(people), 4 * count, p=people / people.sum())
        density = np.array([self.prints.density(focus) for focus in shortlist])
        # Busy places have the most to teach.
        odds = np.minimum(density, 2 * dense)
        chosen = random.choice(len(shortlist), count, replace=False, p=odds / odds.sum())
        wanted = np.clip(density[chosen] * random.lognormal(0, 0.3, count), sparse, dense)
        layouts = []
        for number, (focus, each) in enumerate(zip(shortlist[chosen], wanted, strict=True)):
            special = None
            if number % CYCLE == ALONG_A_WALL:
                special = self._along_a_wall(people, sparse, random)
            elif number % CYCLE == BEFORE_A_MOVER:
                special = self._before_a_mover(people, sparse, practice.seconds, random)
            situation = special or Situation(focus, self._seconds[focus], each)
            layouts.append(build_layout(self.prints, situation, practice.agents, random))
        return layouts

    def _along_a_wall(self, people: NDArray, density: float, random: Generator) -> Situation | None:
        prints, tried = self.prints, random.choice(len(people), WALL_TRIES, p=people / people.sum())
        for focus in tried[prints.wall_distance(prints.locations.position[tried]) < MEETING_M]:
            if np.ptp(prints.group[prints.around(focus, MEETING_M)]):
                return Situation(focus, self._seconds[focus], density, along_wall=True)
        return None

    def _before_a_mover(
        self, people: NDArray, density: float, seconds: float, random: Generator
    ) -> Situation | None:
        """The mover passes halfway through the episode."""
        movers, scene = self.prints.stage.movers, self.prints.stage.scene
        for _ in range(MOVER_TRIES if movers else 0):
            track = movers[random.integers(len(movers))]
            time = random.uniform(-scene.spec.preroll, scene.duration)
            focus = self.prints.nearest(track.at(np.array([time]))[0, :3])
            if people[focus] and track.distance(self.prints.locations.position[[focus]], time) < MEETING_M:
                return Situation(focus, time - seconds / 2, density)
        return None

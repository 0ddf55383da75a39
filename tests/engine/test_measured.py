"""Learning from a measured crowd, with trajectories made here."""

from pathlib import Path

import numpy as np
import pytest
from shots import ROOM, shoot, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.engine.objectives.trajectories import habits_of

FPS = 10
STREAM = "groups: {all: {count: 40, spawn: west, goal: east, brain: learner}}"


def write_blocks(path, *blocks, header="# framerate: 10\n# id frame x/m y/m z/m\n", scale=1):
    """Each block is a square of 64 people at one spacing and speed, far from the other blocks."""
    rows = [
        (
            64 * number + k,
            frame,
            scale * (k // 8 * gap + speed * frame / FPS),
            scale * (k % 8 * gap + 50 * number),
            0,
        )
        for number, (gap, speed) in enumerate(blocks)
        for k in range(64)
        for frame in range(40)
    ]
    Path(path).write_text(header + "".join("{} {} {:.4f} {:.4f} {}\n".format(*row) for row in rows))
    return Path(path)


def test_habits_are_the_speed_and_spacing_at_each_crowding():
    habits = habits_of([write_blocks("people.txt", (2.0, 1.5), (0.5, 0.3))], None, None)
    assert (habits.speeds[0], habits.speeds[-1]) == (1.5, 0.3)
    # Four neighbours at 0.5 m, each counting (1 − 0.5 / 0.7)².
    assert (habits.closeness[0], habits.closeness[-1]) == (0, 0.33)


def test_a_file_with_no_header_needs_its_units_and_rate():
    bare = write_blocks("bare.txt", (2.0, 1.5), header="", scale=100)
    assert habits_of([bare], FPS, "cm").speeds[0] == 1.5
    with pytest.raises(CrowdforgeError, match=r"150 m/s\. Check its units"):
        habits_of([bare], FPS, "m")
    with pytest.raises(CrowdforgeError, match=r"bare\.txt"):
        habits_of([bare], None, None)


def test_training_pulls_a_brain_to_the_speed_in_a_file(tmp_path):
    write_blocks(tmp_path / "slow.txt", (2.0, 0.6))
    recipe = """
    brains:
      learner:
        body: pedestrian
        senses: {route: , motion: , haste: }
        objectives: {measured: {file: slow.txt, spacing: 0}, turning: 0.2}
        training:
          {algorithm: cma, symmetric: true, population: 16, generations: 40,
           practice: {layouts: 2, agents: 8}}
    """
    crowdforge.train(
        write_scene(tmp_path, ROOM, STREAM.replace("}}", ", speed: {mean: 1.34, sd: 0}}}"), recipe)
    )
    shot = shoot(tmp_path, ROOM, STREAM.replace("}}", ", speed: {mean: 1.34, sd: 0}}}"), recipe)
    assert np.median(shot.speed[50:][shot.active[50:]]) == pytest.approx(0.6, abs=0.1)


def test_a_missing_recording_is_blamed_on_its_recipe(tmp_path):
    recipe = "brains: {learner: {like: walker, objectives: {measured: {file: gone.txt}}}}"
    with pytest.raises(CrowdforgeError, match=r"scene\.yaml:\d+: brains\.learner.*gone\.txt: no such file"):
        crowdforge.train(write_scene(tmp_path, ROOM, STREAM, recipe))

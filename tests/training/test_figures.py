from dataclasses import replace

import numpy as np
import pytest

from crowdforge.training.figures import SAMPLE_S, Tracks

VIEW = np.array([[0.0, 0.0], [10.0, 4.0]])


def file_of(people=40, interval=0.4, speed=1.25, y=1.0, seconds=40):
    """People who walk east along one line."""
    due, clock = np.arange(people) * interval, np.arange(0, seconds, SAMPLE_S)
    x = (clock - due[:, None]) * speed
    return Tracks.within(np.stack([x, np.full_like(x, y)], axis=2)[None], due, VIEW)


def test_a_file_of_walkers_has_the_figures_that_it_was_made_with():
    tracks = file_of(people=100, seconds=60)
    figures = [tracks.time(), tracks.flow(), tracks.speed(), tracks.gap(), tracks.density()]
    assert np.ravel(figures) == pytest.approx([8, 2.5, 1.25, 0.5, 20 / 40], rel=0.03)


def test_each_take_has_its_own_figures():
    slow, quick = file_of(speed=0.8), file_of(speed=1.6)
    both = replace(slow, position=np.concatenate([slow.position, quick.position]))
    assert both.speed() == pytest.approx([0.8, 1.6])
    assert both.gap() == pytest.approx([0.32, 0.64])


def test_order_is_one_for_the_same_order_and_minus_one_for_the_reverse():
    tracks = file_of(interval=0.7)
    assert [tracks.order(sign * tracks.due)[0] for sign in (1, -1)] == pytest.approx([1, -1])


def test_a_map_has_north_at_the_top():
    south = file_of(y=1.0)
    assert south.map(2, 1).ravel() == pytest.approx([0, 1])
    assert south.where(np.array([[3.0], [1.0]])) == pytest.approx(0.25)


def test_a_crowd_that_never_leaves_has_no_flow():
    assert file_of(interval=0.1, speed=0.1).flow() == 0


def test_a_part_is_measured_by_itself():
    early, late = file_of(30, speed=1.6), file_of(10, speed=0.4)
    both = Tracks(
        np.concatenate([late.position, early.position], axis=1), np.append(late.due, early.due), VIEW
    )
    assert replace(both, part=(0, 0.75)).speed() == pytest.approx(1.6)
    assert replace(both, part=(0.75, 1)).time() == pytest.approx(25, rel=0.02)

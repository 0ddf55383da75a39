import numpy as np
import pytest
from shots import ROOM, Shot, shoot

import crowdforge
from crowdforge import CrowdforgeError

TEMPERAMENTS = ["strolling", "commuting", "hurrying", "panicking"]


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    trace = tmp_path_factory.mktemp("streets") / "trace.h5"
    return Shot(crowdforge.simulate("temperaments", trace, fps=4).trace)


def test_each_temperament_is_clearly_quicker_than_the_last(streets):
    own_street = streets.active & (streets.y < 44) & (streets.x < 90)
    speeds = [np.median(streets.speed[own_street & (streets.brain == name)]) for name in TEMPERAMENTS]
    assert (np.divide(speeds[1:], speeds[:-1]) > 1.2).all()


def test_a_mix_is_dealt_by_weight_and_stays_with_its_agents(streets):
    mixed = streets.brain[:, streets.y[0] > 44]
    assert (mixed == mixed[0]).all()
    shares = [(mixed[0] == name).mean() for name in TEMPERAMENTS]
    assert shares == pytest.approx([3 / 8, 4 / 8, 1 / 8, 0], abs=0.08)


MIXED = """
groups:
  all: {count: 30, spawn: west, goal: east, brain: [strolling, commuting], companions: {pairs: 0.5}}
regions: [{area: middle, brain: hurrying}]
"""


def test_an_agent_gets_its_own_brain_back_after_a_region_and_in_a_larger_crowd(tmp_path):
    few, many = (shoot(tmp_path, ROOM, MIXED, agents=count, duration=60) for count in (30, 50))
    assert (few.brain == "hurrying").any(axis=0).all()
    assert set(few.brain[0]) == {"strolling", "commuting"}
    assert (few.brain[-1] == few.brain[0]).all()
    assert (
        dict(zip(few.id, few.brain[0], strict=True)).items()
        <= dict(zip(many.id, many.brain[0], strict=True)).items()
    )


@pytest.mark.parametrize(
    ("mix", "message"),
    [
        ("{strolling: 1, hurying: 2}", 'Did you mean "hurrying"'),
        ("{strolling: 0}", "greater than 0"),
        ("[{strolling: 1}]", "a list of names, or weights"),
        ("[strolling, racer]", "drives a vehicle body"),
    ],
)
def test_a_bad_mix_is_explained(tmp_path, mix, message):
    with pytest.raises(CrowdforgeError, match=rf"scene\.yaml:\d+: groups\.all\.brain.*{message}"):
        shoot(tmp_path, ROOM, MIXED.replace("[strolling, commuting]", mix))

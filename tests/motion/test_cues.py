from dataclasses import replace

import numpy as np
import pytest
from scripted import played_by, scripted_trace
from walks import FPS, TIME, journey, pulse, trace_of

from crowdforge.characters.character import Actor
from crowdforge.characters.mannequin import mannequin
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.opening import open_shot
from crowdforge.motion import cueing
from crowdforge.motion.blend_space import ON_THE_SPOT, STILL, BlendSpace
from crowdforge.motion.cues import Cues
from crowdforge.motion.role import Role

CLIPS = {clip.name: clip for clip in mannequin().clips}


def actor_with(*names):
    return Actor(mannequin().character, tuple(CLIPS[name] for name in names))


def cues_of(trace, actor=None, **options):
    with open_shot(trace, **options) as shot:
        blocks = played_by(shot, actor or mannequin()).blocks()
        return Cues(*map(np.concatenate, zip(*(block.cues for block in blocks), strict=True)))


@pytest.fixture
def cues(tmp_path):
    return lambda *journeys, actor=None, **options: cues_of(
        trace_of(tmp_path / "t.h5", journeys, **options), actor
    )


def test_each_clip_plays_alone_and_at_its_own_tempo_at_its_own_speed(cues):
    found = cues(*(journey(clip.speed) for clip in CLIPS.values()))
    assert found.weights[0] == pytest.approx(np.eye(len(CLIPS)), abs=1e-3)
    tempo = [0 if clip.speed == 0 else 1 / clip.cycle for clip in CLIPS.values()]
    assert (found.phase[-1] - found.phase[0]) / TIME[-1] == pytest.approx(tempo, abs=1e-3)


@pytest.mark.parametrize("names", [tuple(CLIPS), ("run", "idle", "walk"), ("walk",)])
def test_weights_sum_to_one_and_change_gradually(cues, names):
    found = cues(journey(5 * pulse(0.5, 5.5, 2.5)), journey(turn=pulse(1, 3)), actor=actor_with(*names))
    assert found.weights.sum(axis=-1) == pytest.approx(1, abs=1e-6)
    assert found.weights.min() >= 0
    assert np.abs(np.diff(found.weights, axis=0)).max() < 0.25


def test_a_brisk_walker_is_not_part_runner_however_few_the_clips(cues):
    found = cues(journey(1.9), journey(2.5), actor=actor_with("walk", "run"))
    assert found.weights[50].tolist() == [[1, 0], [0, 1]]


def test_a_tall_agent_takes_longer_steps(cues):
    found = cues(journey(1.25), journey(1.25 * 1.1), journey(1.25), height=[1.8, 2.178, 1.98])
    cycles = found.phase[-1] - found.phase[0]
    assert found.weights[:, 1] == pytest.approx(found.weights[:, 0], abs=1e-3)
    assert cycles[1] == pytest.approx(cycles[0] / 1.1, rel=1e-4)
    assert cycles[2] < 0.95 * cycles[0]


def test_an_agent_that_stops_idles_by_the_clock_with_its_gait_halted(cues):
    found = cues(journey(1.3 * pulse(0, 3)))
    stopped = TIME > 4.2
    assert found.weights[stopped, 0, 0].min() == 1
    assert np.ptp(found.phase[stopped]) == 0
    assert np.diff(found.idle_phase[:, 0]).min() > 0


def test_turning_on_the_spot_steps_without_striding(cues):
    found = cues(journey(turn=1.5), journey(turn=-1.5))
    assert (found.level == ON_THE_SPOT).all()
    assert (found.phase[-1] - found.phase[0] > 3).all()


def test_backing_away_runs_the_gait_backward(cues):
    found = cues(journey(0.4), journey(-0.4))
    assert np.diff(found.phase[:, 1]) == pytest.approx(-np.diff(found.phase[:, 0]))


def test_a_shuffle_shortens_the_steps_more_than_it_slows_them(cues):
    found = cues(journey(0.15), journey(CLIPS["start"].speed))
    slow, normal = found.phase[-1] - found.phase[0]
    assert 0.6 * normal < slow < normal


def test_jostling_does_not_set_a_standing_agent_walking(cues):
    assert cues(journey(0.1 * np.sin(2 * np.pi * 4 * TIME))).level.max() < STILL


def test_an_agent_appears_and_leaves_in_full_stride(cues):
    present = (TIME >= 2) & (TIME < 4)
    found = cues(journey(1.25 * present), active=present[:, None])
    assert found.weights[present, 0, list(CLIPS).index("walk")] == pytest.approx(1, abs=1e-3)


def test_agents_who_set_off_together_are_out_of_step(cues):
    phase = cues(*[journey(1.3 * pulse(1, 9))] * 200).phase[-1]
    assert abs(np.exp(2j * np.pi * phase).mean()) < 0.15


def test_phase_depends_on_id_and_seed_alone(cues):
    alone = cues(journey(1.0), ids=[42]).phase[:, 0]
    assert (cues(journey(2.0), journey(1.0), ids=[7, 42]).phase[:, 1] == alone).all()
    assert cues(journey(1.0), ids=[42], seed=2).phase[0, 0] != alone[0]


def test_handles_and_frame_rate_do_not_shift_the_phase(tmp_path):
    def phase(fps, handles):
        time = (np.arange(3 * fps + 1 + 2 * handles) - handles) / fps
        path = scripted_trace(tmp_path / "t.h5", np.outer(time, [1.4, 0])[:, None], fps=fps, handles=handles)
        return cues_of(path).phase[handles + 3 * fps, 0]

    assert [phase(FPS, 8), phase(60, 0)] == pytest.approx([phase(FPS, 0)] * 2, abs=1e-4)


def test_the_size_of_a_block_changes_nothing(tmp_path, monkeypatch):
    trace = trace_of(tmp_path / "t.h5", [journey(3 * pulse(1, 4), turn=pulse(3, 5))])
    whole = cues_of(trace)
    monkeypatch.setattr(cueing, "BLOCK_AGENT_FRAMES", 1)
    for found, expected in zip(cues_of(trace), whole, strict=True):
        assert found == pytest.approx(expected, abs=1e-9)


def test_several_standing_clips_are_dealt_out_among_the_agents(cues):
    idle = CLIPS["idle"]
    stooped = replace(idle, name="stooped", poses=idle.poses.mix(CLIPS["run"].poses, 0.5))
    actor = Actor(mannequin().character, (idle, CLIPS["walk"], stooped))
    found = cues(*[journey()] * 30, actor=actor)
    assert set(found.idle[0]) == {0, 1}
    assert (found.weights[0].argmax(axis=1) == found.idle[0]).all()
    blend_space = BlendSpace(actor)
    role = Role("person", actor)
    exact = blend_space.pose(*(part[0] for part in found[:4]))
    assert role.table_poses(role.table.entries(found)[0]).rotation == pytest.approx(exact.rotation, abs=0.03)


def test_the_pose_table_stays_near_the_exact_blend(cues):
    found = cues(journey(4.5 * pulse(1, 6, 2.5)), journey(0.8 * pulse(1, 4, 2)))
    blend_space = BlendSpace(mannequin())
    role = Role("person", mannequin())
    exact = blend_space.skeleton.world(blend_space.pose(*(part.ravel() for part in found[:4])))
    nearest = blend_space.skeleton.world(role.table_poses(role.table.entries(found).ravel()))
    assert np.linalg.norm(nearest.translation - exact.translation, axis=-1).max() < 0.07


def test_no_blend_sinks_a_foot_deeper_than_its_sole():
    blend_space, figure = BlendSpace(mannequin()), mannequin().character
    level, phase = (grid.ravel() for grid in np.mgrid[0.5 : blend_space.top, 0:1:24j])
    vertices = figure.skin(figure.merged(), blend_space.pose(level, phase, np.zeros(len(level), int), phase))
    assert vertices[level < blend_space.fastest_walk, :, 2].min() > -0.006
    assert vertices[..., 2].min() > -0.012


def test_an_actor_with_no_standing_clip_stands_on_both_feet():
    blend_space = BlendSpace(actor_with("walk"))
    zero = np.zeros(1, int)
    joints = blend_space.skeleton.world(blend_space.pose(zero, zero, zero, zero)).translation[0]
    for leg in blend_space.skeleton.legs:
        assert joints[leg.ankle] == pytest.approx([*joints[leg.hip, :2], 0.08], abs=0.005)


def test_an_actor_needs_a_gait():
    with pytest.raises(CrowdforgeError, match="None of the clips travels"):
        BlendSpace(actor_with("idle"))

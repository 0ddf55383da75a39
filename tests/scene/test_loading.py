import pytest
from shots import CROSSING, ROOM, write_scene

from crowdforge import CrowdforgeError
from crowdforge.scene.loading import bundled_scenes, load_scene
from crowdforge.scene.study import load_study


def refusal(tmp_path, text):
    with pytest.raises(CrowdforgeError) as caught:
        load_scene(write_scene(tmp_path, text))
    return str(caught.value).removeprefix(str(tmp_path / "scene.yaml"))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "goal: east",
            "goal: eats",
            ':11: groups.eastbound.goal: no area named "eats". Did you mean "east"?',
        ),
        (
            "20, spawn: west",
            "20, spwan: west",
            ':11: groups.eastbound.spwan: unknown key. Did you mean "spawn"?',
        ),
        ("fps: 10", "fps: ten", ':2: fps: should be a number, not "ten".'),
        ("fps: 10", "fps: 23,976", ':2: fps: "23,976" has a comma.'),
        ("fps: 10", "fps: .nan", ":2: fps: should be a finite number"),
        ("fps: 10", "fps: true", ":2: fps: should be a number, not true."),
        ("fps: 10", "fps: 10\nfps: 12", ':3: the key "fps" is repeated.'),
        ("fps: 10", "frames: [1, 20]", ":1: give the shot's length once"),
        ("fps: 10", "version: 2\nwarp: 9", ":2: version: 2 is newer"),
        ("fps: 10", "warp: 9\nversion: '1.1'", ":3: version: 1.1 is newer"),
        ("fps: 10", "duel: {warp: 9}\nversion: 2.0", ":3: version: 2.0 is newer"),
        ("  floor", "\tfloor", ":4: this line has a tab."),
        ("[[0, 0], [4, 12]]", "[[0, 0], [4,5,12]]", ":6: areas.west.box[1]: should be two numbers"),
        ("goal: east", "facing: [4,5, 12]", ':11: "4,5" has a comma.'),
        ("[[0, 0], [4, 12]]", "[[0, 0], [0, 12]]", ":6: areas.west.box: has no area."),
        (
            "{box: [[0, 0], [4, 12]]}",
            "{polygon: [[0, 0], [4, 4], [4, 0], [0, 4]]}",
            ":6: areas.west.polygon: is not",
        ),
        ("count: 20, spawn: west", "spawn: west", ":11: groups.eastbound.count: is missing."),
        ("count: 20, spawn: west", "count: 0, spawn: west", ":11: groups.eastbound.count: should be greater"),
        ("goal: east", "speed: {sd: 0,5, mean: 1,5}", ':11: "0,5" has a comma.'),
        ("goal: east", "facing: '22,5'", ':11: groups.eastbound.facing: "22,5" has a comma.'),
        ("fps: 10", "brains: {walker: {objectives: {pace: 1,5}}}", ':2: "1,5" has a comma.'),
        ("20, spawn: west", "5.000, spawn: west", ":11: groups.eastbound.count: 5.000 could be 5 or 5000."),
        ("20, spawn: west", "true, spawn: west", ":11: groups.eastbound.count: should be a number, not"),
        ("goal: east", "<<: {speed: 1}, count: 9", ':11: the key "count" is repeated.'),
        ("spawn: west", r'points: "marks\start.csv"', ":11: between double quotes, a backslash"),
        ("spawn: west", r'points: "marks\new.csv"', ":11: groups.eastbound.points: between double quotes"),
        ("goal: east", "speed: {mean: 3, max: 2}", ":11: groups.eastbound.speed: the mean, 3, should lie"),
        ("goal: east", "density: 1", ":11: groups.eastbound.density: cannot go with count"),
        ("goal: east", "goal: {group: eastbound}", ":11: groups.eastbound.goal: a group cannot chase itself"),
        ("goal: east", "route: [middle, est]", ':11: groups.eastbound.route[1]: no area named "est"'),
        ("fps: 10", "regions: [{area: west}]", ":2: regions[0]: changes nothing."),
        (
            "fps: 10",
            "regions: [{speed: 2, start: 5, end: 3}]",
            ":2: regions[0].end: should come after start.",
        ),
        ("fps: 10", "brains: {a: {like: walkr}}", ':2: brains.a.like: no recipe named "walkr". Did you mean'),
        ("fps: 10", "brains: {a: {like: b}, b: {like: a}}", ":2: brains.b.like: recipes are like each other"),
        ("fps: 10", "brains: {a: {like: walker, trainig: {}}}", ":2: brains.a.trainig: unknown key."),
    ],
)
def test_a_mistake_is_given_with_its_line_and_key(tmp_path, old, new, expected):
    assert refusal(tmp_path, CROSSING.replace(old, new)).startswith(expected)


def test_an_alias_bomb_is_refused_before_it_is_expanded(tmp_path):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "more than 1,000,000 values" in refusal(tmp_path, "\n".join(["a0: &a0 [1]", *levels]))


def test_a_scene_as_people_save_it_equals_the_clean_one(tmp_path):
    clean = f"{ROOM}\ngroups:\n  a: {{count: 1000, spawn: west, on_arrival: stay}}\n"
    clean += "  b: {count: 5000, spawn: west, on_arrival: stay}"
    typed = f"{ROOM}\ngroups:\n  a: &a {{count: 1e3, spawn: west, on_arrival: Stay}}  # first\n"
    typed += "  b: {<<: *a, count: 5_000, goal: None}\nregions:\n"
    (tmp_path / "typed é.YAML").write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_scene(tmp_path / "typed é.YAML").spec == load_scene(write_scene(tmp_path, clean)).spec


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("speed:\N{NO-BREAK SPACE}2.000", "speed: 2"),
        ("facing: [4,5,1]", "facing: [4, 5, 1]"),
        ("side: 2025-03-01", "side: '2025-03-01'"),
        (r"brain: ..\brains\é a.json", "brain: ../brains/é a.json"),
        ("brain: [walker, runner, walker]", "brain: {walker: 2, runner: 1}"),
    ],
)
def test_a_value_as_people_type_it_equals_the_clean_one(tmp_path, typed, clean):
    one, other = (
        load_scene(write_scene(tmp_path, CROSSING.replace("goal: east", text))) for text in (typed, clean)
    )
    assert one.spec == other.spec


@pytest.mark.parametrize("count", ["10", "1e1", "1_0", "'10'"])
def test_a_studys_seeds_may_be_a_count(tmp_path, count):
    assert load_study(write_scene(tmp_path, f"scenes: a\nseeds: {count}"))[0].seeds == tuple(range(1, 11))


@pytest.mark.parametrize(
    ("length", "frames"),
    [("duration: 2\nfps: 24", 49), ("frames: [1001, 1240]", 240), ("duration: 10\nfps: 23.976", 240)],
)
def test_the_frame_count_follows_the_length(tmp_path, length, frames):
    text = CROSSING.replace("duration: 30\nfps: 10", length)
    assert load_scene(write_scene(tmp_path, text)).frame_count == frames


def test_broadcast_rates_are_exact(tmp_path):
    assert load_scene(write_scene(tmp_path, CROSSING), fps=29.97).fps == 30000 / 1001


def test_a_bare_speed_scales_the_whole_spread(tmp_path):
    speed = load_scene(write_scene(tmp_path, CROSSING.replace("goal: east", "speed: 2.68"))).spec.groups
    assert speed["eastbound"].speed.model_dump() == {"mean": 2.68, "sd": 0.52, "min": 1.6, "max": 3.8}


def test_a_recipe_changes_what_it_is_like_key_by_key(tmp_path):
    recipes = """
    brains:
      plain: {like: walker, objectives: {space: {weight: 2, gap: 0.5}}}
      shy: {like: plain, senses: {route: false}, objectives: {space: {gap: 1}, pace: 3}}
    """
    scene = load_scene(write_scene(tmp_path, CROSSING, recipes))
    shy, plain = scene.recipe("shy").spec, scene.recipe("plain").spec
    assert plain.senses.keys() - shy.senses.keys() == {"route"}
    assert shy.objectives == plain.objectives | {
        "pace": {"weight": 3},
        "space": plain.objectives["space"] | {"weight": 2, "gap": 1},
    }


@pytest.mark.parametrize("name", bundled_scenes())
def test_bundled_scenes_load_by_name(name):
    assert load_scene(name).name == name

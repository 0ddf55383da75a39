"""The speed benchmark's scene: people at 0.5 per m² in an open field, half walking each way."""

import json
from pathlib import Path

import shapely

DENSITY = 0.5
RUN_OUT_M = 60


def floor_of(agents: int) -> shapely.Polygon:
    side = round((agents / DENSITY) ** 0.5)
    return shapely.box(-RUN_OUT_M, 0, side + RUN_OUT_M, side)


def write_counterflow(
    folder: Path, agents: int, brain: str | list[str] = "walker", seconds: int = 20
) -> Path:
    west, _, east, side = floor_of(agents).bounds

    def across(low: float, high: float) -> dict:
        return {"box": [[low, 0], [high, side]]}

    scene = {
        "duration": seconds,
        "fps": 1,
        "set": {"floor": across(west, east)},
        "areas": {"field": across(0, side), "west": across(west, west + 5), "east": across(east - 5, east)},
        "groups": {
            f"{goal}bound": {"count": agents // 2, "spawn": "field", "goal": goal, "brain": brain}
            for goal in ("east", "west")
        },
    }
    (path := folder / "counterflow.yaml").write_text(json.dumps(scene), encoding="utf-8")
    return path

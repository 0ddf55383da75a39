"""What a crowd's brains have learnt, as `train` shows it."""

from collections.abc import Mapping
from pathlib import Path

from crowdforge.engine.bodies.boat import Boat
from crowdforge.recording.header import area_outlines, set_geometry
from crowdforge.training.habits import backwards, habit_warnings, spinning
from crowdforge.training.playback import Winner, play_winner


def show_winners(winners: Mapping[str, Winner], scratch: Path) -> list[str]:
    """Draw an episode of each, and give warnings about how they move."""
    from crowdforge.render.episode import Panel, draw_episodes

    panels, warnings = [], []
    for name, winner in winners.items():
        played, learner = play_winner(name, winner), winner.learner
        warnings += habit_warnings(name, learner.wiring, [each.samples for each in played])
        where = "this shot" if learner.environment.is_fixed else "an unseen layout"
        for number, (stage, seconds, samples) in enumerate(played, 1):
            part = f" ({number} of {len(played)})" if len(played) > 1 else ""
            panel = Panel(
                title=f"{name}: {seconds:g} s of {where}{part}",
                geometry=set_geometry(stage),
                origin=stage.set.typing.origin,
                areas=area_outlines(stage),
                afloat=isinstance(learner.wiring.body[1], Boat),
                position=samples.position,
                heading=samples.heading,
                own=samples.own,
                others=samples.present & ~samples.own,
                backwards=backwards(samples),
                spinning=spinning(samples),
            )
            panels.append(panel)
    draw_episodes(scratch, panels)
    return warnings

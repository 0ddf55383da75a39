"""The planners that a shot needs."""

from crowdforge.engine.run import Planner, Run
from crowdforge.planners.emitters import Emitters
from crowdforge.planners.pursuit import pursuits_of
from crowdforge.planners.routing import Routing
from crowdforge.scene.loading import Scene
from crowdforge.staging.starts import Starts


def planners_of(run: Run, starts: Starts) -> list[Planner]:
    return [Emitters(run, starts), Routing(run), *pursuits_of(run)]


def has_planners(scene: Scene) -> bool:
    """Whether the shot needs a planner that serves one world only. Those of `pursuits_of` serve many."""
    spec = scene.spec
    chases = any(order.goal and order.goal.group for _, order in spec.orders())
    # Routes are led round parked movers, which matters only where training must replay the very shot.
    parks = spec.movers and spec.has_fixed_layout
    return bool(spec.reroute or parks or spec.locked or chases or any(g.emit for g in spec.groups.values()))

"""Kernels' view of the ground: moving over patches, following routes, and being in areas."""

from typing import Any

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import clamp, least, most
from crowdforge.engine.tables import HUGE, NONE

# Enough to cross the smallest patches at a sprint. A longer move stops short, still on the ground.
MAX_CROSSINGS = 16
MAX_RAY_CROSSINGS = 400
# A body that slides along a wall is kept this far inside, well above float32's rounding.
SKIN_M = 0.002


@ti.func
def corner_weights(patch: Record, point: vec2) -> vec3:
    offset = point - patch.corner
    second, third = patch.slope_1.dot(offset), patch.slope_2.dot(offset)
    return vec3(1 - second - third, second, third)


@ti.func
def pick(three: Static, k: int) -> Any:
    return ti.select(k == 0, three[0], ti.select(k == 1, three[1], three[2]))


@ti.func
def slide(tables: Tables, start_patch: int, start: vec2, move: vec2) -> Any:
    """Go from patch to patch, sliding along any wall. Gives the patch and the point reached."""
    here, point, target = start_patch, start, start + move
    for _ in range(MAX_CROSSINGS):
        patch = tables.patches[here]
        after = corner_weights(patch, target)
        if (after.x >= 0) & (after.y >= 0) & (after.z >= 0):
            point = target
            break
        before = ti.max(corner_weights(patch, point), 0)
        exits = ti.select(after < 0, before / ti.max(before - after, 1e-12), 2.0)
        edge = ti.select(exits[0] <= ti.min(exits[1], exits[2]), 0, ti.select(exits[1] <= exits[2], 1, 2))
        point += (target - point) * exits.min()
        beyond = pick(patch.neighbours, edge)
        if beyond != NONE:
            here = beyond
        else:
            slope = ti.select(
                edge == 1, patch.slope_1, ti.select(edge == 2, patch.slope_2, -patch.slope_1 - patch.slope_2)
            )
            per_metre = slope.norm()
            target += slope / per_metre * (SKIN_M - pick(after, edge) / per_metre)
    return here, point


@ti.func
def cast_rays(tables: Tables, me: Agent, xs: Static, ys: Static, reach: Static) -> Any:
    """How far the agent's body could go each way before it met a wall. Vectors have a number for each ray.

    The rays walk from patch to patch side by side, since each step of one has to wait for the step before.
    """
    patch, far = tables.patches[me.patch], reach + 0.0
    if reach.max() > patch.open:
        edge = _exit_edges(patch, me.position, xs, ys)
        corners = [tables.doors[3 * me.patch + k].corner - me.position for k in ti.static(range(3))]
        # The ends of the edge that each ray is crossing, as ahead and left. No step of the walk divides.
        right_x, right_y = _seen_along(xs, ys, *_corner_at(corners, (edge + 1) % 3))
        left_x, left_y = _seen_along(xs, ys, *_corner_at(corners, (edge + 2) % 3))
        number = ti.select(reach > patch.open, pick(patch.doors, edge), NONE)
        for _ in range(MAX_RAY_CROSSINGS):
            number = ti.select(least(left_x, right_x) > reach, NONE, number)
            if number.max() == NONE:
                break
            doors = [tables.doors[most(number[k], 0)] for k in ti.static(range(xs.n))]
            x, y = _seen_along(
                xs,
                ys,
                ti.Vector([door.corner.x for door in ti.static(doors)]) - me.position.x,
                ti.Vector([door.corner.y for door in ti.static(doors)]) - me.position.y,
            )
            to_left, to_right = (number != NONE) & (y > 0), (number != NONE) & (y <= 0)
            left_x, left_y = ti.select(to_left, x, left_x), ti.select(to_left, y, left_y)
            right_x, right_y = ti.select(to_right, x, right_x), ti.select(to_right, y, right_y)
            number = ti.select(to_left, ti.Vector([door.if_left for door in ti.static(doors)]), number)
            number = ti.select(to_right, ti.Vector([door.if_right for door in ti.static(doors)]), number)
        share = clamp(left_y / (left_y - right_y + 1e-12), 0.0, 1.0)
        far = ti.select(reach > patch.open, clamp(left_x + (right_x - left_x) * share, 0.0, reach), reach)
    return far


@ti.func
def _exit_edges(patch: Record, point: vec2, xs: Static, ys: Static) -> Any:
    second, third = (
        patch.slope_1.x * xs + patch.slope_1.y * ys,
        patch.slope_2.x * xs + patch.slope_2.y * ys,
    )
    weights, falls = corner_weights(patch, point), [second + third, -second, -third]
    exits = [ti.select(falls[k] > 1e-6, weights[k] / falls[k], HUGE) for k in ti.static(range(3))]
    return ti.select(
        (exits[0] <= exits[1]) & (exits[0] <= exits[2]), 0, ti.select(exits[1] <= exits[2], 1, 2)
    )


@ti.func
def _corner_at(corners: Static, k: Static) -> Any:
    return pick([each.x for each in ti.static(corners)], k), pick([each.y for each in ti.static(corners)], k)


@ti.func
def _seen_along(xs: Static, ys: Static, x: Static, y: Static) -> Any:
    """`to_local`, for each ray."""
    return xs * x + ys * y, xs * y - ys * x


@ti.func
def cast_ray(tables: Tables, me: Agent, direction: vec2, reach: float) -> float:
    return cast_rays(tables, me, ti.Vector([direction.x]), ti.Vector([direction.y]), ti.Vector([reach]))[0]


@ti.func
def in_plain_view(tables: Tables, me: Agent, offset: vec2) -> bool:
    distance = offset.norm() + 1e-6
    return cast_ray(tables, me, offset / distance, distance) > distance - 0.05


@ti.func
def step_to(tables: Tables, me: Agent, move: vec2) -> None:
    here, point = slide(tables, me.patch, me.position, move)
    me.patch = here
    me.position = point


@ti.func
def in_area(tables: Tables, number: int, plan: vec2, elevation: float, margin: float) -> bool:
    """Whether a point is in an area, or within `margin` of it."""
    area = tables.areas[number]
    point = vec3(plan, elevation)
    inside = False
    beyond = most(area.low - point, point - area.high)
    if most(most(beyond.x, beyond.y), beyond.z) <= margin:
        crossings, k = 0, area.first_side + 0
        while k < area.end_side and not inside:
            side = tables.sides[k]
            offset, along = plan - side.start, side.end - side.start
            share = clamp(offset.dot(along) / (along.norm_sqr() + 1e-12), 0.0, 1.0)
            inside = (offset - share * along).norm_sqr() <= (area.radius + margin) ** 2
            straddles = (side.start.y > plan.y) != (side.end.y > plan.y)
            crossings += ti.select(straddles & ((along.cross(offset) > 0) == (along.y > 0)), 1, 0)
            k += 1
        inside |= (crossings & 1) == 1
    return inside


@ti.func
def touched_area(tables: Tables, number: int, me: Agent, margin: float) -> bool:
    """Whether the agent is in an area, or its last step took it right across. An area may be a thin strip."""
    area, start, step = tables.areas[number], me.last_position, me.position - me.last_position
    low, high = vec3(least(start, me.position), me.elevation), vec3(most(start, me.position), me.elevation)
    touched = in_area(tables, number, me.position, me.elevation, margin)
    if not touched and most(area.low - high, low - area.high).max() <= 0:
        crossings = 0
        for k in range(area.first_side, area.end_side):
            one, other = tables.sides[k].start - start, tables.sides[k].end - start
            if area.radius > 0:
                share = one.dot(step) / (step.norm_sqr() + 1e-12)
                touched |= (0 < share < 1) & ((one - share * step).norm() < area.radius < one.norm())
            elif (step.cross(one) > 0) != (step.cross(other) > 0):
                crossings += ti.select(0 < one.cross(other) / step.cross(other - one) <= 1, 1, 0)
        # One who only crossed once has left.
        touched |= crossings > 1
    return touched

"""Paint one frame of a trace from above."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from crowdforge.render import palette
from crowdforge.render.backdrop import LEFT, TOP, View, draw_backdrop
from crowdforge.render.burn_in import burn_ids, font
from crowdforge.render.canvas import Canvas, mixed, packed
from crowdforge.render.colouring import Colouring
from crowdforge.render.outlines import outline
from crowdforge.trace import Frames, Header, Mesh, PropFrames
from crowdforge.trace.timeline import Timeline

# Agents are drawn larger than life where they would vanish: the fewer they are, the larger. Within these
# bounds, the least radius is a share of the side of each one's part of the map.
SMALLEST_RADIUS_PX, SMALLEST_RADIUS_SHARE = (1.5, 6.5), 0.04
SMALLEST_ROUND_PROP = 0.7  # of that least radius
# Likewise. An outline fills little of its disc, and the larger kind of boat should still look larger.
SMALLEST_OUTLINE = (1.4, 2.0)
# Whatever has a floor this far above its feet is on a lower level, and shows through faintly.
HEADROOM_M = 1.5
COVERED_OPACITY = 0.3
TRAIL_OPACITY = 0.75
# Trails skip frames until a fast agent's piece is this long: finer ones cost time and look the same.
TRAIL_PIECE_PX = 2.5
DEAD_GREYNESS = 0.55  # what is left of the colour still tells the sides apart
# A mark's ring widens between these multiples of its agent's radius, and fades.
RING_RADII, LAST_RING_OPACITY = (1.4, 2.6), 0.35
TYPE_PX = 14  # the caption's height


class TopView:
    def __init__(
        self,
        header: Header,
        view: View,
        colour: str,
        trail_frames: int,
        speed: float,
        events: Timeline,
        mark_frames: int,
        heroes: NDArray | None,
    ) -> None:
        """`speed` is a usual one, in m/s. Agents show their ids unless `heroes`, along N, is None."""
        self._header, self._view, self._colouring = header, view, Colouring(header, colour)
        self._events, self._mark_frames, self._heroes = events, mark_frames, heroes
        marks = [(events.kinds[kind], tint) for kind, tint in events.colours.items()]
        self._ground, self._labels = draw_backdrop(header, view, self._colouring.legend, marks)
        self._backdrop = self._ground
        self._marked_for: bytes | None = None
        self._kind_colours = packed(
            [events.colours.get(kind, palette.INK) for kind in range(len(events.kinds))]
        )
        props = header.props
        self._prop_colours = packed(props.colour if len(props.colour) else [palette.PROP] * len(props.name))
        self._top_floor = _top_floor(header.set.floor, view)
        room = np.sqrt(np.prod(view.map_size) / max(1, len(header.agents.id)))
        self._least_radius = float(np.clip(SMALLEST_RADIUS_SHARE * room, *SMALLEST_RADIUS_PX))
        self._outlines = {body: outline(body) for body in header.bodies}
        self._body = np.array([*map(list(self._outlines).index, header.bodies)], int)[header.agents.group]
        radius = header.agents.radius
        shaped = np.array([bool(shape) for shape in self._outlines.values()])[self._body]
        least = np.clip(SMALLEST_OUTLINE[0] * np.sqrt(radius / radius.min(initial=np.inf)), *SMALLEST_OUTLINE)
        self._radius = np.maximum(
            radius * view.pixels_per_metre, self._least_radius * np.where(shaped, least, 1)
        )
        frames_a_piece = TRAIL_PIECE_PX * header.fps / (speed * view.pixels_per_metre)
        self._trail_ages = range(0, trail_frames + 1, max(1, min(int(frames_a_piece), trail_frames)))

    def paint(self, index: int, history: Sequence[Frames], props: PropFrames) -> NDArray:
        """Height × width × RGBA. `history` holds single frames, from the one at `index` backwards."""
        now = history[0]
        self._lay_markings(props)
        canvas = Canvas(self._backdrop[self._view.map_region])
        is_dead, colours = self._header.is_dead(now.state), self._colouring.colours(now)
        dead, agents = np.flatnonzero(now.active & is_dead), np.flatnonzero(now.active & ~is_dead)
        agents = agents[np.argsort(now.position[agents, 2], kind="stable")]
        self._paint_dead(canvas, now.position[dead], self._radius[dead], colours[dead])
        colours, opacity = colours[agents], self._opacity(now.position[agents])
        self._paint_trails(canvas, history, agents, colours, opacity)
        self._paint_props(canvas, props, ~self._header.props.is_marking)
        centre, radius = self._view.pixels(now.position[agents]), self._radius[agents]
        seen = self._on_map(centre, radius[:, None] + 1)
        for body, shape in enumerate(self._outlines.values()):
            alike = seen & (self._body[agents] == body)
            paint = partial(canvas.bodies, shape) if shape else canvas.discs
            paint(*(values[alike] for values in (centre, radius, now.heading[agents], colours, opacity)))
        self._paint_events(canvas, index, now.position)
        if self._heroes is not None:
            named = np.concatenate([agents[::-1], dead])
            rims = self._view.pixels(now.position[named]) - np.outer(self._radius[named], [0, 0.7])
            burn_ids(canvas.pixels, rims.round(), self._header.agents.id[named], np.isin(named, self._heroes))

        picture = self._backdrop.copy()
        picture[self._view.map_region] = canvas.pixels
        caption = Image.fromarray(picture[:TOP].copy())
        text = self._caption(index, len(agents), len(dead))
        ImageDraw.Draw(caption).text((LEFT, TOP // 2), text, palette.INK, font(TYPE_PX), anchor="lm")
        picture[:TOP] = caption
        return picture

    def _caption(self, index: int, living: int, dead: int) -> str:
        header = self._header
        seconds = (index - header.handles) / header.fps
        present = f"{living:,} alive, {dead:,} dead" if dead else f"{living:,} agents"
        return f"{seconds:.1f} s     frame {header.start_frame + index}     {present}"

    def _opacity(self, position: NDArray) -> NDArray:
        x, y = self._view.pixels(position).round().clip(0, np.array(self._view.map_size) - 1).astype(int).T
        return np.where(self._top_floor[y, x] > position[:, 2] + HEADROOM_M, COVERED_OPACITY, 1.0)

    def _on_map(self, points: NDArray, margin: NDArray | float) -> NDArray:
        inside = (points > -margin) & (points - margin < self._view.map_size)
        return inside[..., 0] & inside[..., 1]

    def _paint_trails(
        self, canvas: Canvas, history: Sequence[Frames], agents: NDArray, colours: NDArray, opacity: NDArray
    ) -> None:
        past = [history[age] for age in self._trail_ages if age < len(history)]
        points = self._view.pixels(np.stack([frame.position.take(agents, 0) for frame in past]))
        present, seen = np.stack([frame.active[agents] for frame in past]), self._on_map(points, 1.0)
        drawn = present[1:] & present[:-1] & (seen[1:] | seen[:-1])
        piece, agent = np.nonzero(drawn)
        start, end = (ends.reshape(-1, 2).compress(drawn.ravel(), 0) for ends in (points[:-1], points[1:]))
        fade = TRAIL_OPACITY * (1 - 0.85 * piece / len(self._trail_ages))
        canvas.lines(start, end, colours[agent], fade * opacity[agent])

    def _paint_dead(self, canvas: Canvas, position: NDArray, radius: NDArray, colours: NDArray) -> None:
        colours = mixed(colours, packed(palette.FALLEN), np.array([DEAD_GREYNESS]))
        centre = self._view.pixels(position)
        seen = self._on_map(centre, 2 * radius[:, None])
        canvas.crosses(*(values[seen] for values in (centre, radius, colours, self._opacity(position))))

    def _paint_events(self, canvas: Canvas, index: int, position: NDArray) -> None:
        events = self._events
        rows = events.showing(index, self._mark_frames)
        agent, target = events.agent[rows], events.target[rows]
        colours = self._kind_colours[events.kind[rows]]
        age = (index - events.frame[rows]) / self._mark_frames
        opacity = np.interp(age, (0, 1), (1, LAST_RING_OPACITY)) * self._opacity(position[agent])
        centre, aimed = self._view.pixels(position[agent]), target >= 0
        canvas.lines(
            centre[aimed], self._view.pixels(position[target[aimed]]), colours[aimed], opacity[aimed]
        )
        radius = self._radius[agent] * np.interp(age, (0, 1), RING_RADII) + 1
        seen = self._on_map(centre, 2 * radius[:, None])
        canvas.rings(*(values[seen] for values in (centre, radius, colours, opacity)))

    def _lay_markings(self, frame: PropFrames) -> None:
        """They are large and seldom move, so they are part of the backdrop until one does."""
        flat, region = self._header.props.is_marking, self._view.map_region
        pose = b"".join(values[flat].tobytes() for values in frame)
        if pose != self._marked_for:
            ground, canvas = self._ground.copy(), Canvas(self._ground[region])
            self._paint_props(canvas, frame, flat)
            ground[region] = canvas.pixels
            self._backdrop = np.array(Image.alpha_composite(*map(Image.fromarray, (ground, self._labels))))
            self._marked_for = pose

    def _paint_props(self, canvas: Canvas, frame: PropFrames, chosen: NDArray) -> None:
        props, opacity = self._header.props, self._opacity(frame.position)
        shown, flat = chosen & frame.active, props.is_marking
        for prop in np.argsort(frame.position[:, 2], kind="stable"):
            if shown[prop]:
                size = props.size[prop, :2] * self._view.pixels_per_metre
                oval = props.shape[prop] == "cylinder"
                canvas.slab(
                    self._view.pixels(frame.position[prop]),
                    np.maximum(size, 2 * SMALLEST_ROUND_PROP * self._least_radius) if oval else size,
                    frame.heading[prop],
                    self._prop_colours[[prop]],
                    opacity[prop],
                    oval=oval,
                    banded=not (oval or flat[prop]),
                )


def _top_floor(floor: Mesh, view: View) -> NDArray:
    """For each pixel of the map, the height of the highest floor that could have a level under it."""
    corners = floor.vertices[floor.faces]
    # A face counts at its lowest corner, so that a ramp never covers those who walk on it.
    height = corners[..., 2].min(1)
    raised = np.flatnonzero(height > height.min() + HEADROOM_M)
    raised = raised[np.argsort(height[raised])]
    image = Image.new("F", view.map_size, -np.inf)
    draw = ImageDraw.Draw(image)
    for triangle, level in zip(view.pixels(corners[raised]).reshape(-1, 6), height[raised], strict=True):
        draw.polygon(triangle.tolist(), float(level))
    return np.asarray(image)

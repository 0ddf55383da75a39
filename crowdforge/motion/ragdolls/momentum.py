"""How a trace throws those who fall, and where it brings them to rest. K counts falls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.characters.quaternions import X, Z, about, length, rotate, unit
from crowdforge.trace import Trace
from crowdforge.trace.extended import ExtendedTrace

# A trace's body has stopped sliding by then.
SLIDING_S = 3.0
# With less velocity than this in the trace, a body is given a push of the second speed.
PUSHED_M_S, PUSH_M_S = 0.6, 1.3
# A shot or a blow that came this shortly before is what felled it. A prop this near its outline is.
CAUSE_S, STRUCK_M = 0.6, 0.8
# Where a trace's body does not slide, it goes on for so long, but no further than this.
GOING_ON_S, GOING_ON_M = 0.4, 0.9
# A blast throws a body up at this share of its speed along the ground, within these speeds.
LIFT, LIFT_M_S = 0.6, (2.0, 5.0)
FALLING_S, GRAVITY = 0.8, 9.81
MOST_TWIST_RAD_S = 2.5


class Momentum(NamedTuple):
    position: NDArray  # K × 3, as it starts
    heading: NDArray  # K
    velocity: NDArray  # K × 3
    twist: NDArray  # K, rad/s about the vertical
    settled: NDArray  # K, the time at which the trace has it at `rest`
    rest: NDArray  # K × 3
    goal: NDArray  # K × 3, where its hips should come to lie
    seconds: NDArray  # K, until they do

    def take(self, index: NDArray) -> "Momentum":
        return Momentum(*(part[index] for part in self))


def momentum_of(trace: ExtendedTrace, agents: NDArray, index: NDArray, stop: NDArray) -> Momentum:
    """For these places along N, who fall in these frames and lie until these times."""
    header, (first, after) = trace.header, trace.presence.take(agents)
    time, keys = (index - header.handles) / header.fps, (header.agents.id[agents], index + header.start_frame)
    until = np.ceil(np.minimum(time + SLIDING_S, stop) * header.fps).astype(int) + header.handles
    rows = np.clip([index - 1, index, index + 1, until], first, after - 1)
    seen, events = trace.sampled(rows, agents), trace.events()
    position, rest = seen.position[1], seen.position[3]

    def latest(named: NDArray, kinds: tuple[str, ...]) -> NDArray:
        """The row of each one's last such event that is about as it falls, or -1."""
        found, by_agent = np.full(len(agents), -1), dict[int, list[int]]()
        for row in np.flatnonzero(np.isin(named, agents) & np.isin(events.kind, kinds)).tolist():
            by_agent.setdefault(int(named[row]), []).append(row)
        for fall, agent in enumerate(agents.tolist()):
            near = (
                r
                for r in by_agent.get(agent, ())
                if -CAUSE_S < events.time[r] - time[fall] < 1.5 / header.fps
            )
            found[fall] = max(near, key=events.time.__getitem__, default=-1)
        return found

    faster = length(seen.velocity[2]) > length(seen.velocity[1])
    velocity = np.where(faster[:, None], seen.velocity[2], seen.velocity[1]) * (1, 1, 0)
    if (unpushed := length(velocity) < PUSHED_M_S).any():
        draw = uniform(header.agents.seed[agents], "falling", *keys)
        push = PUSH_M_S * rotate(about(Z, seen.heading[1] + np.pi * (draw < 0.6) + (7 * draw % 1 - 0.5)), X)
        cause = latest(events.target, ("shoot", "blow"))
        if len(shot := np.flatnonzero(cause >= 0)):
            shot = shot[events.agent[cause[shot]] >= 0]
            away = position[shot] - trace.sampled(index[None, shot], events.agent[cause[shot]]).position[0]
            push[shot] = PUSH_M_S * unit(away * (1, 1, 0))
        for fall in np.flatnonzero(unpushed & (len(header.props.name) > 0)):
            push[fall] = _struck(trace, index[fall], position[fall], push[fall])
        # One who is running pitches on, and is not thrown back.
        own = seen.velocity[0] * (1, 1, 0)
        push *= np.where(length(own + push) < PUSH_M_S / 2, 0, 1)[:, None]
        velocity[unpushed] = (own + push)[unpushed]
    speed = length(velocity)
    further = np.minimum(GOING_ON_S * speed, GOING_ON_M) - length((rest - position) * (1, 1, 0))
    goal = rest + unit(velocity) * further.clip(0)[:, None]
    velocity[:, 2] = np.clip(LIFT * speed, *LIFT_M_S) * (latest(events.agent, ("thrown",)) >= 0)
    twist = MOST_TWIST_RAD_S * (2 * uniform(header.agents.seed[agents], "twisting", *keys) - 1)
    settled, seconds = (rows[3] - header.handles) / header.fps, FALLING_S + 1.5 * velocity[:, 2] / GRAVITY
    return Momentum(position, seen.heading[1], velocity, twist, settled, rest, goal, seconds)


def _struck(trace: Trace, index: int, position: NDArray, otherwise: NDArray) -> NDArray:
    """Most of the velocity of a moving prop that touches it."""
    props, header = trace.prop_frames(max(index - 1, 0), index + 1), trace.header
    away = abs(rotate(about(Z, -props.heading[-1]), position - props.position[-1]))
    going = (props.position[-1] - props.position[0]) * header.fps * (1, 1, 0)
    touches = (away < header.props.size * (0.5, 0.5, 1) + STRUCK_M).all(axis=1) & props.active.all(axis=0)
    speeds = length(going) * (touches & ~header.props.is_marking)
    return (
        unit(going[speeds.argmax()]) * min(0.6 * speeds.max(), 5.0) if speeds.max() > PUSH_M_S else otherwise
    )

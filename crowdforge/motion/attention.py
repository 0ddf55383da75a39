"""What each agent looks at: what it is told to, or else a speaker, a companion or a passer-by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import convolve1d
from scipy.spatial import KDTree

from crowdforge.chance import uniform
from crowdforge.motion.conversation import Conversations
from crowdforge.trace import Frames, Gaze, Trace

EYE_HEIGHT = 0.93  # of a person's
# A head turns at most this far, and gives up on what is further round than the second.
MOST_YAW_RAD, BEHIND_RAD, MOST_PITCH_RAD = np.radians([95, 140, 50])
TURNING_S = 0.55
# Each agent follows a target this late, and is off by up to this much.
DELAY_S, ERROR_RAD = (0.1, 0.6), np.radians(5)
# Agents look about them this often, at so many of the nearest.
LOOK_ABOUT_S, NEAREST = 0.5, 6
# A stranger gets a glance from this share of those it passes: within this distance and angle, at this speed.
GLANCE_SHARE, GLANCE_M, GLANCE_RAD, PASSING_M_S = 0.4, 2.8, np.radians(60), 0.6
# For this share of spells of so many looks about, someone in company turns to a companion.
CHAT_SHARE, CHAT_LOOKS = 0.4, 4
# In a conversation, nobody turns to one who is further off than this.
EARSHOT_M = 4.0
# One who holds a phone up looks down at it.
PHONE_PITCH_RAD = np.radians(-28)


class Attention(NamedTuple):
    """F × n. Angles are from straight ahead, to the left and up, and already multiplied by the weight."""

    yaw: NDArray
    pitch: NDArray
    weight: NDArray


class Sights:
    """`edited` is an extended trace, and `recorded` the same with no edits: an edit turns no other's head."""

    def __init__(self, edited: Trace, recorded: Trace, gazes: Sequence[Gaze]) -> None:
        self._edited, self._recorded, self._gazes, self._header = edited, recorded, gazes, edited.header
        self._conversations = Conversations(edited.header)

    def attention(self, agents: NDArray, indices: range, frames: Frames, on_phone: NDArray) -> Attention:
        """For places along the trace's N, in those frames."""
        eyes = _eyes(self._edited, frames.position, agents)
        offset, looks = self._glances(agents, indices, frames)
        heading = frames.heading[:, on_phone]
        down = np.full(heading.shape, np.tan(PHONE_PITCH_RAD))
        offset[:, on_phone], looks[:, on_phone] = (
            np.stack([np.cos(heading), np.sin(heading), down], axis=-1),
            True,
        )
        for gaze in self._gazes:
            if len(who := np.flatnonzero(self._subjects(gaze, agents))):
                holds, toward = self._obeying(
                    gaze, agents[who], indices, frames.position[:, who], eyes[:, who]
                )
                offset[:, who] = np.where(holds[..., None], np.nan_to_num(toward), offset[:, who])
                looks[:, who] = np.where(holds, np.isfinite(toward[..., 0]), looks[:, who])
        plan = (offset[..., 0] + 1j * offset[..., 1]) * np.exp(-1j * frames.heading)
        looks &= frames.active & (abs(np.angle(plan)) < BEHIND_RAD) & (abs(plan) > 0.05)
        yaw = np.angle(plan).clip(-MOST_YAW_RAD, MOST_YAW_RAD)
        pitch = np.arctan2(offset[..., 2], abs(plan)).clip(-MOST_PITCH_RAD, MOST_PITCH_RAD)
        window = np.hanning(2 * round(TURNING_S * self._header.fps / 2) + 3)
        return Attention(
            *(
                convolve1d(each * looks, window / window.sum(), axis=0, mode="nearest")
                for each in (yaw, pitch, 1.0)
            )
        )

    def _draw(self, agents: NDArray, purpose: str, *keys: NDArray | int) -> NDArray:
        return uniform(self._header.agents.seed[agents], purpose, self._header.agents.id[agents], *keys)

    def _glances(self, agents: NDArray, indices: range, frames: Frames) -> tuple[NDArray, NDArray]:
        """From each agent to whoever it glances at, and whether it does."""
        header, shape = self._header, frames.active.shape
        offset, looks = np.zeros((*shape, 3)), np.zeros(shape, bool)
        every, numbers = max(1, round(LOOK_ABOUT_S * header.fps)), header.start_frame + np.array(indices)
        for turn in np.unique(numbers // every):
            rows = np.flatnonzero(numbers // every == turn)
            index = int(np.clip(turn * every + every // 2 - header.start_frame, 0, header.frame_count - 1))
            row = np.clip(index - indices.start, 0, len(indices) - 1)
            if len(who := np.flatnonzero(frames.active[row])):
                everyone = Frames(*(part[0] for part in self._recorded.frames(index, index + 1)))
                own = Frames(*(part[row, who] for part in frames))
                target = self._noticed(agents[who], own, everyone, int(turn))
                target = self._heeded(agents[who], own, everyone, index, target)
                who, target = who[target >= 0], target[target >= 0]
                ahead = np.multiply.outer(
                    (rows + indices.start - index) / header.fps, everyone.velocity[target]
                )
                theirs = _eyes(self._recorded, everyone.position[target] + ahead, target)
                offset[rows[:, None], who] = theirs - _eyes(
                    self._edited, frames.position[rows[:, None], who], agents[who]
                )
                looks[rows[:, None], who] = True
        return offset, looks

    def _noticed(self, agents: NDArray, own: Frames, everyone: Frames, turn: int) -> NDArray:
        """Whom each agent glances at, as a place along N, or −1."""
        traits, low, high = (
            self._header.agents,
            own.position.min(0) - GLANCE_M,
            own.position.max(0) + GLANCE_M,
        )
        near = np.flatnonzero(
            everyone.active & ((low < everyone.position) & (everyone.position < high)).all(axis=1)
        )
        if not len(near):
            return np.full(len(agents), -1)
        tree = KDTree(everyone.position[near], balanced_tree=False)
        distance, found = tree.query(own.position, range(1, NEAREST + 2), distance_upper_bound=GLANCE_M)
        other, me = near[found.clip(max=len(near) - 1)], agents[:, None]
        apart = everyone.position[other] - own.position[:, None]
        bearing = abs(np.angle((apart[..., 0] + 1j * apart[..., 1]) * np.exp(-1j * own.heading[:, None])))
        # Those of a locked take act as they did before the newcomers were there.
        seen = np.isfinite(distance) & (other != me) & (traits.locked[other] >= traits.locked[me])
        seen &= (abs(apart[..., 2]) < 1) & ~self._header.is_dead(everyone.state[other])
        in_company = (traits.party[other] == traits.party[me]) & (traits.locked[other] == traits.locked[me])
        spell = (turn + (self._draw(me, "chat start") * CHAT_LOOKS).astype(int)) // CHAT_LOOKS
        chats = in_company & (self._draw(me, "chat", spell) < CHAT_SHARE)
        passing = np.linalg.norm(everyone.velocity[other] - own.velocity[:, None], axis=2) > PASSING_M_S
        glances = (
            ~in_company
            & passing
            & (bearing < GLANCE_RAD)
            & (self._draw(me, "glance", traits.id[other]) < GLANCE_SHARE)
        )
        interest = seen * (
            chats * (1 + self._draw(me, "chat with", traits.id[other], spell)) + glances / (1 + distance)
        )
        return np.where(interest.max(axis=1) > 0, other[np.arange(len(agents)), interest.argmax(axis=1)], -1)

    def _heeded(self, agents: NDArray, own: Frames, everyone: Frames, index: int, others: NDArray) -> NDArray:
        """`others`, but in a conversation the speaker, and for the speaker one who listens."""
        header, talk, state = self._header, self._conversations, np.array(self._header.states)[own.state]
        if not len(who := np.flatnonzero(np.isin(state, ("talking", "sitting")) & (talk.size[agents] > 1))):
            return others
        me = agents[who]
        turn = talk.turn_at(me, (index - header.handles) / header.fps)
        speaker = talk.speaker(me, turn)
        target = np.where(speaker == me, talk.addressed(me, turn), speaker)
        heeds = everyone.active[target] & ((state[who] == "talking") | talk.talks_seated(me, turn))
        heeds &= np.linalg.norm(everyone.position[target] - own.position[who], axis=1) < EARSHOT_M
        # Between its talks, a seated party faces the front.
        others[who] = np.where(heeds, target, np.where(state[who] == "sitting", -1, others[who]))
        return others

    def _subjects(self, gaze: Gaze, agents: NDArray) -> NDArray:
        traits, groups = self._header.agents, np.isin(self._header.groups, gaze.groups)
        return groups[traits.group[agents]] | np.isin(traits.id[agents], gaze.ids)

    def _obeying(
        self, gaze: Gaze, agents: NDArray, indices: range, position: NDArray, eyes: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Whether the order holds for each, and the way from its eyes to the target: NaN for none."""
        header, world = self._header, position + self._header.origin
        delay = np.interp(self._draw(agents, "gaze delay"), (0, 1), DELAY_S) * header.fps
        numbers = header.start_frame + np.array(indices)[:, None] - delay
        start = gaze.start + gaze.reaction * self._draw(agents, "gaze reaction")
        holds = (numbers >= start + gaze.ripple * gaze.rippled(world[..., :2])) & (numbers < gaze.end)
        if gaze.area:
            holds &= shapely.intersects_xy(shapely.from_wkt(gaze.area), world[..., 0], world[..., 1])
            holds &= (gaze.heights[0] <= world[..., 2]) & (world[..., 2] <= gaze.heights[1])
        if gaze.latch:
            holds = np.maximum.accumulate(holds, axis=0)
        toward = (
            self._target(gaze, agents, (numbers - header.start_frame).clip(0, header.frame_count - 1)) - eyes
        )
        # A place in plan is looked at level.
        toward[..., 2] = np.nan_to_num(toward[..., 2])
        yaw, pitch = (ERROR_RAD * (2 * self._draw(agents, f"gaze {each}") - 1) for each in ("yaw", "pitch"))
        plan = (toward[..., 0] + 1j * toward[..., 1]) * np.exp(1j * yaw)
        return holds, np.stack([plan.real, plan.imag, toward[..., 2] + abs(plan) * pitch / 2], axis=-1)

    def _target(self, gaze: Gaze, agents: NDArray, indices: NDArray) -> NDArray:
        """F × n × 3, at those fractional indices; NaN while it is not there."""
        header, first, stop = self._header, int(indices.min()), int(indices.max()) + 2
        if gaze.point:
            return np.broadcast_to(np.subtract([*gaze.point, np.nan][:3], header.origin), (*indices.shape, 3))
        members = np.isin(header.groups, gaze.group or ())[header.agents.group]
        members[len(members) - header.copies :] = False  # or a copy would change whom the others pick
        people = np.flatnonzero(members | (header.agents.id == gaze.person))
        if gaze.mover in header.props.name:
            prop, which = header.props.name.index(gaze.mover), np.zeros(len(agents), int)
            position, _, active = (part[:, [prop]] for part in self._edited.prop_frames(first, stop))
            track = position + header.props.size[prop] * [0, 0, 0.7]
        elif len(people):
            drawn = people[(self._draw(agents, "gaze at") * len(people)).astype(int)]
            people, which = np.unique(drawn, return_inverse=True)
            frames = self._edited.frames(first, stop, people)
            track, active = _eyes(self._edited, frames.position, people), frames.active
        else:
            return np.full((*indices.shape, 3), np.nan)
        track, before = np.where(active[..., None], track, np.nan), indices.astype(int) - first
        start, end = (track[rows.clip(max=len(track) - 1), which] for rows in (before, before + 1))
        return start + (end - start) * (indices % 1)[..., None]


def _eyes(trace: Trace, position: NDArray, agents: NDArray) -> NDArray:
    return position + np.multiply.outer(EYE_HEIGHT * trace.header.agents.height[agents], [0, 0, 1])

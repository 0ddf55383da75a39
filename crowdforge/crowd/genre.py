"""A crowd, as `api.genres.Genre` has it."""

from crowdforge.crowd.checking import check
from crowdforge.crowd.evaluating import evaluate
from crowdforge.crowd.full_count import try_full_count
from crowdforge.crowd.learners import learners_of
from crowdforge.crowd.playing import batched_env
from crowdforge.crowd.showing import show_winners
from crowdforge.crowd.simulating import check_steppable, simulate
from crowdforge.training.playback import ShowWinners

TEXT_SUFFIXES: tuple[str, ...] = ()
SHOW_WINNERS: ShowWinners | None = show_winners

__all__ = [
    "SHOW_WINNERS",
    "TEXT_SUFFIXES",
    "batched_env",
    "check",
    "check_steppable",
    "evaluate",
    "learners_of",
    "simulate",
    "try_full_count",
]

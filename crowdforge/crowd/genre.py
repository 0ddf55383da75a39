"""A crowd, as `api.genres.Genre` has it."""

from crowdforge.crowd.checking import check
from crowdforge.crowd.evaluating import evaluate
from crowdforge.crowd.learners import learners_of
from crowdforge.crowd.simulating import check_steppable, simulate

TEXT_SUFFIXES: tuple[str, ...] = ()

__all__ = ["TEXT_SUFFIXES", "check", "check_steppable", "evaluate", "learners_of", "simulate"]

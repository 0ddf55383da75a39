"""The turn-based fight on a grid of Katz, Rawson and Velasco's Evolving Combat Robots. See docs/duel.md."""

# It sets what must be set before Taichi is imported.
import crowdforge.engine  # noqa: F401

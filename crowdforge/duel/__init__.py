"""The grid fight of Katz, Rawson and Velasco's Evolving Combat Robots. See docs/reference/duel.md."""

# It sets what must be set before Taichi is imported.
import crowdforge.engine  # noqa: F401

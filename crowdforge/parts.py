"""What a plugin needs to write a part of its own. docs/how-to/write-a-plugin.md shows how."""

import crowdforge.engine  # noqa: F401, I001 (before Taichi, which it quietens)
import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import to_local
from crowdforge.engine.parts import Action, Neighbour, Objective, Rule, Sense

__all__ = ["Action", "Agent", "Neighbour", "Objective", "Rule", "Sense", "Static", "Tables", "ti", "to_local"]

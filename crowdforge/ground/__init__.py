"""The walkable surface, and the ways across it."""

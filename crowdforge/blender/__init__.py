"""Blender as a separate process, for any package that needs it."""

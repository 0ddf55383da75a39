"""Skeletons, meshes and clips: their readers, retargeting, and the built-in ones."""

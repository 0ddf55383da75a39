"""Fights and falls. Orders say who faces whom, brains do the footwork, and rules say who is hit."""

"""Rules: what happens to an agent once it has moved."""

"""What the commands do with a scene of a crowd. `duel/` does the same for a duel."""

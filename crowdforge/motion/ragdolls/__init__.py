"""Bodies that fall. `felling` finds and records them all, and `falls` plays them back."""

"""Orders: what an agent is to do, and so which way and how fast it wants to go. None of them steers."""

"""What runs in Python between steps. Planners let agents in and set routes and marks; they never steer."""

"""Reinforcement learning: episodes that an outside policy plays, and PPO. Only `policy.py` needs PyTorch."""

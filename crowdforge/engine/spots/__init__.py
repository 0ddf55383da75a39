"""Seats, counters, places in lines, rings and audiences. Each is a spot, and a spot has one claim.

People choose and bid before anyone moves, while claims and companions can be read. They take what they have
won, and give up what they are done with, after the move.
"""

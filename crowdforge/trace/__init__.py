"""The trace: one HDF5 file that holds a whole shot. Everything downstream reads only this."""

from crowdforge.trace.reader import Trace, open_trace
from crowdforge.trace.records import (
    Agents,
    Events,
    Frames,
    Gaze,
    Header,
    Mesh,
    PropFrames,
    Props,
    SetGeometry,
    SetSource,
    Spots,
)
from crowdforge.trace.writer import TraceWriter, check_length, check_room, write_trace

__all__ = [
    "Agents",
    "Events",
    "Frames",
    "Gaze",
    "Header",
    "Mesh",
    "PropFrames",
    "Props",
    "SetGeometry",
    "SetSource",
    "Spots",
    "Trace",
    "TraceWriter",
    "check_length",
    "check_room",
    "open_trace",
    "write_trace",
]

"""Reads Linux kernel traces: trace-cmd's trace.dat, and perf.data.

    trace = tep_file.open("trace.dat")
    for marker in trace.markers():
        print(marker.time, marker.text)
    switches = polars.DataFrame(trace.table("sched_switch"))
"""

from ._choice import Choice
from ._native import VERSION, Event, Table
from ._trace import Trace, open
from ._types import DamagedError, Description, Field, Info, Lost, LostEventsWarning, Marker, TraceError, TraceWarning

__version__: str = VERSION
__all__ = [
    "Choice", "DamagedError", "Description", "Event", "Field", "Info", "Lost", "LostEventsWarning", "Marker", "Table",
    "Trace", "TraceError", "TraceWarning", "open",
]

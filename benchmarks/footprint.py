"""Measuring the most memory that a process has held."""

import re
import resource
from pathlib import Path


def peak_bytes():
    """Of this process. On Linux it is reset by each call, and `getrusage` would give the parent's if that is higher."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
    Path("/proc/self/clear_refs").write_text("5")
    return peak

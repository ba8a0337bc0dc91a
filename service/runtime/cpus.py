"""How many CPUs this process may really use. `os.cpu_count()` counts the host's, whatever the quota."""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _quotas(root: Path) -> Iterator[float]:
    """The CPU quota of our cgroup and of each above it, in version 1 or 2."""
    for membership in _words(root / "proc/self/cgroup"):
        controllers, _, group = membership.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        own = Path(group.lstrip("/"))
        for level in own, *own.parents:
            folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
            match _words(folder / "cpu.max") or _words(folder / "cpu.cfs_quota_us") + _words(
                folder / "cpu.cfs_period_us"
            ):
                case [quota, period] if quota.isdecimal():
                    yield int(quota) / int(period)


def usable_cpus(root: Path = Path("/")) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min([allowed, *_quotas(root)]))

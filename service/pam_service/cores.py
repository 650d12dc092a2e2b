"""Counts the cores that an operation may use. A container sees more than its quota allows."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pam_core.runtime import Runtime
from pam_service.settings import Settings

# With more, they would only wait for the process that reads and writes the files.
_MOST_CONVERSION_PROCESSES = 8


def forking_runtime(settings: Settings, running_jobs: Callable[[], int] = lambda: 1) -> Runtime:
    """Make the runtime for a process that may fork, and so can use several cores."""
    cores = usable_cores()

    def processes() -> int:
        share = cores // max(running_jobs(), 1)
        return settings.conversion_processes or max(1, min(share, _MOST_CONVERSION_PROCESSES))

    return replace(settings.runtime(), processes=processes)


def usable_cores(root: Path = Path("/")) -> int:
    """A fraction of a core does not count. `root` is where /proc and /sys are."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([visible or 1, *_quotas(root)]))


def _quotas(root: Path) -> Iterator[int]:
    for folder in _control_groups(root):
        # In cgroup v2, then in v1. No limit is written "max" in one, and -1 in the other.
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                words = " ".join((folder / file).read_text() for file in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield quota // period


def _control_groups(root: Path) -> Iterator[Path]:
    """This process's own, and all above it. In a container, its own is often mounted at the top."""
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
                group = PurePosixPath(path.lstrip("/"))
                yield from (mount / each for each in (group, *group.parents))

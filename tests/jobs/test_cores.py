"""How many processes a conversion gets."""

import os
from functools import partial

import pytest

from pam_service import cores
from pam_service.settings import Settings

V1 = "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        (None, {}, 6),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 6),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "900000 100000\n"}, 6),
        ("0::/a/b\n", {"a/b/cpu.max": "max 100000\n", "a/cpu.max": "300000 100000\n"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 6),
    ],
)
def test_the_least_of_affinity_and_quotas_counts(groups, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cores.usable_cores(tmp_path) == expected


@pytest.mark.parametrize(
    ("usable", "fixed", "expected"),
    [(2, None, [2, 1, 1]), (12, None, [8, 6, 4]), (2, 3, [3, 3, 3]), (12, 1, [1, 1, 1])],
)
def test_running_jobs_divide_the_cores(usable, fixed, expected, monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: usable)
    for running, share in enumerate(expected, 1):
        runtime = cores.forking_runtime(Settings(conversion_processes=fixed), partial(int, running))
        assert runtime.processes() == share

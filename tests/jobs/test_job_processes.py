"""The memory limit and the end of a job concern every process that it has forked."""

import subprocess
import sys

import psutil

from pam_service.jobs.job_processes import JobProcesses, kill_job_processes
from tests.support.service import is_alive, wait_for

MIB = 1 << 20
JOB = """
import os, sys
shared = b"x" * (40 << 20)
if os.fork() == 0:
    own = b"y" * (40 << 20)
    print(os.getpid(), flush=True)
sys.stdin.read()
"""


def test_a_child_s_own_memory_counts_and_the_child_ends_with_the_job():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", JOB], process_group=0, **pipes) as job:
        processes = JobProcesses(job.pid)
        child = psutil.Process(int(job.stdout.readline()))
        alone = psutil.Process(job.pid).memory_info().rss
        processes.measure(listing_seconds=0)

        assert processes.hold_more_than(alone + 35 * MIB)
        assert not processes.hold_more_than(alone + 60 * MIB)

        kill_job_processes(job.pid)
        wait_for(lambda: not is_alive(child))
        assert job.wait() == -9

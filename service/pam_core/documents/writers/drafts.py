"""Keeps the hidden folders in which results are written until they are whole."""

import fcntl
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pam_core.sources.members import DRAFT_NAME, DRAFT_PREFIX

_in_use: set[str] = set()
# A signal's handler may take this lock while the same thread holds it.
_beginning = threading.RLock()
# A forked process leaves its parent's drafts alone.
os.register_at_fork(after_in_child=_in_use.clear)


@contextmanager
def draft_beside(out: Path) -> Iterator[Path]:
    """Give a free path in a private folder, after removing the drafts of runs that were killed."""
    make_private_folder(parent := Path(os.path.realpath(out)).parent)
    for stale in parent.glob(f"{DRAFT_PREFIX}????????"):
        # A run locks its folder before it writes to it, and the lock ends with the run.
        with suppress(OSError):
            if os.listdir(stale) == [DRAFT_NAME]:
                with _locked(stale):
                    shutil.rmtree(stale)
    with ExitStack() as stack:
        with _beginning:
            folder = stack.enter_context(tempfile.TemporaryDirectory("", DRAFT_PREFIX, parent))
            _in_use.add(folder)
        stack.callback(_in_use.discard, folder)
        with suppress(OSError):  # Without locks, no other run can take it for a stale one either.
            stack.enter_context(_locked(Path(folder)))
        yield Path(folder, DRAFT_NAME)


def make_private_folder(folder: Path) -> None:
    """Make it and its missing parents. `Path.mkdir` would give the mode to the last one alone."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
        missing.mkdir(mode=0o700, exist_ok=True)


def remove_drafts_for_good() -> None:
    """Call this as the process ends. No other thread can begin a draft afterwards."""
    _beginning.acquire()
    for folder in list(_in_use):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)

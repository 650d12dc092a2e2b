"""A Redis for one `serve` alone: no TCP port, and an append-only file in the data folder."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import quote

from pam_service.durability import make_folder
from pam_service.settings import SettingsError
from pam_service.supervisor.keeper import Program

# The longest socket path on macOS; Linux allows 107 bytes.
_SOCKET_PATH_BYTES = 103
# The Redis of a `serve` that was just killed may take a moment to let go.
_LOCK_WAIT_SECONDS = 2
_HOW_TO_GET_REDIS = """\
Neither redis-server nor valkey-server is on PATH. Install one:
  Debian, Ubuntu   sudo apt-get install redis-server
  Fedora           sudo dnf install valkey
  macOS            brew install redis
  conda-forge      micromamba install -c conda-forge redis-server
Or set PAM_REDIS_URL to a Redis that is already running (6.2 or later)."""


@contextmanager
def private_redis(data_dir: Path) -> Iterator[tuple[Program, str]]:
    """Gives the program, not yet started, and its URL."""
    server = shutil.which("redis-server") or shutil.which("valkey-server")
    if server is None:
        raise SettingsError(_HOW_TO_GET_REDIS)
    folder = data_dir / "redis"
    with _lock(folder) as lock, _socket_path(folder) as socket:
        options = {
            "port": "0",
            "unixsocket": str(socket),
            "unixsocketperm": "600",
            "dir": str(folder),
            "appendonly": "yes",
            "save": "",
            "logfile": str(folder / "redis.log"),
            "loglevel": "warning",
        }
        arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
        # Redis shares the lock, so that two can never write to one append-only file.
        program = Program("Redis", [server, *arguments], inherits=[lock.fileno()])
        yield program, f"unix://{quote(str(socket))}"


def _lock(folder: Path) -> IO[str]:
    try:
        make_folder(folder.parent)
        make_folder(folder)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise SettingsError(
            f"{folder.parent} cannot be used: {error.strerror}. Choose another with --data-dir."
        ) from error
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.1)
        else:
            return lock
    lock.close()
    raise SettingsError(
        f"Another `pam-service serve` is using {folder.parent}. "
        "Stop it, or give this one another folder with --data-dir."
    )


@contextmanager
def _socket_path(folder: Path) -> Iterator[Path]:
    socket = folder / "redis.sock"
    if len(os.fsencode(socket)) <= _SOCKET_PATH_BYTES:
        yield socket
    else:  # TMPDIR may be just as long
        with tempfile.TemporaryDirectory(prefix="pam-", dir="/tmp") as short:
            yield Path(short, socket.name)

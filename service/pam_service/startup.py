"""Reads the settings and sets up the log, as `serve`, `api` and `pam-worker` do first."""

import os
import resource
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import click
import structlog

from pam_schemas import VERSION
from pam_service.audit import always_on
from pam_service.logs import configure_logging
from pam_service.settings import Settings, SettingsError, misspelt_variables


class CannotStart(click.ClickException):
    exit_code = 2


@contextmanager
def checked_settings(**flags: object) -> Iterator[Settings]:
    """Sets up logging, and turns a `SettingsError` into a message and exit code 2."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would be plaintext on disk
    # Flags go into the environment, where child processes find them too.
    os.environ.update(
        {f"PAM_{name.upper()}": str(value) for name, value in flags.items() if value is not None}
    )
    try:
        settings = Settings.from_env()
        configure_logging(settings)
        for name, meant in misspelt_variables().items():
            structlog.get_logger().warning("unknown setting", name=name, did_you_mean=meant)
            del os.environ[name]  # or each child would say so again
        yield settings
    except SettingsError as error:
        raise CannotStart(str(error)) from error


def log_start(part: str, settings: Settings, **fields: object) -> None:
    always_on.info(
        "starting",
        version=VERSION,
        part=part,
        auth=settings.auth or "loopback only",
        storage="s3" if (settings.storage_url or "").startswith("s3://") else "folder",
        **fields,
    )


def usable_port(host: str, port: int) -> int:
    """The port itself, or a free one in place of 0."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise SettingsError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port."
        ) from error

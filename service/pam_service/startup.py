"""What `serve`, `api` and `pam-worker` do first."""

import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager

import click
import structlog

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

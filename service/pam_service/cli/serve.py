"""`serve` and `api`. They import late, so that the offline commands start fast."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pam_service.settings import Settings

_host = click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
_port = click.option("--port", type=click.IntRange(0, 65535), help="The port.  [default: 8000]")
_data_dir = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where jobs and the encryption key are kept.  [default: ~/.local/share/pam-service]",
)


class CannotStart(click.ClickException):
    exit_code = 2


@contextmanager
def checked_settings(**flags: object) -> Iterator["Settings"]:
    """Sets up logging, and turns a `SettingsError` into a message and exit code 2."""
    import resource

    import structlog

    from pam_service.logs import configure_logging
    from pam_service.settings import Settings, SettingsError, misspelt_variables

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


@click.command()
@_host
@_port
@_data_dir
def serve(host: str | None, port: int | None, data_dir: Path | None) -> None:
    """Run the whole service on this machine.

    That is the API, the workers and, unless PAM_REDIS_URL is set, a private Redis. Other
    settings come from PAM_* variables.
    """
    with checked_settings(host=host, port=port, data_dir=data_dir) as settings:
        from pam_service.supervisor.service import run_service

        settings.check_access()
        run_service(settings)


@click.command()
@_host
@_port
@_data_dir
def api(host: str | None, port: int | None, data_dir: Path | None) -> None:
    """Run the API alone, for a deployment.

    Jobs need PAM_REDIS_URL and a running pam-worker. Other settings come from PAM_* variables.
    """
    with checked_settings(host=host, port=port, data_dir=data_dir) as settings:
        import structlog

        from pam_service.api.server import run

        settings.check_access()
        if not settings.redis_url:
            structlog.get_logger().warning("without PAM_REDIS_URL only small validations work")
        run(settings)

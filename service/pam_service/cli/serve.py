"""Declares `serve` and `api`. They import late, so that the offline commands start fast."""

from pathlib import Path

import click

_FLAGS: list[click.Parameter] = [
    click.Option(["--host"], help="The address to listen on.  [default: 127.0.0.1]"),
    click.Option(["--port"], type=click.IntRange(0, 65535), help="The port.  [default: 8000]"),
    click.Option(
        ["--data-dir"],
        type=click.Path(file_okay=False, path_type=Path),
        help="Where jobs and the encryption key are kept.  [default: ~/.local/share/pam-service]",
    ),
]


@click.command(params=_FLAGS)
def serve(**flags: object) -> None:
    """Run the whole service on this machine.

    This starts the page, the API, the workers and, unless PAM_REDIS_URL is set, a private Redis.
    Other settings come from PAM_* variables.
    """
    from pam_service.startup import checked_settings
    from pam_service.supervisor.service import run_service

    with checked_settings(**flags) as settings:
        settings.check_access()
        run_service(settings)


@click.command(params=_FLAGS)
def api(**flags: object) -> None:
    """Run the API alone, for a deployment.

    Jobs need PAM_REDIS_URL and a running pam-worker. Other settings come from PAM_* variables.
    """
    from pam_service.api.server import run
    from pam_service.startup import checked_settings

    with checked_settings(**flags) as settings:
        settings.check_access()
        run(settings)

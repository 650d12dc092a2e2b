"""`serve` and `api`. They import late, so that the offline commands start fast."""

from pathlib import Path

import click

_host = click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
_port = click.option("--port", type=click.IntRange(0, 65535), help="The port.  [default: 8000]")
_data_dir = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where jobs and the encryption key are kept.  [default: ~/.local/share/pam-service]",
)


@click.command()
@_host
@_port
@_data_dir
def serve(host: str | None, port: int | None, data_dir: Path | None) -> None:
    """Run the whole service on this machine.

    That is the API, the workers and, unless PAM_REDIS_URL is set, a private Redis. Other
    settings come from PAM_* variables.
    """
    from pam_service.startup import checked_settings
    from pam_service.supervisor.service import run_service

    with checked_settings(host=host, port=port, data_dir=data_dir) as settings:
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
    from pam_service.api.server import run
    from pam_service.startup import checked_settings

    with checked_settings(host=host, port=port, data_dir=data_dir) as settings:
        settings.check_access()
        run(settings)

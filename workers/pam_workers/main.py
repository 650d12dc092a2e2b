"""The `pam-worker` command."""

import click

from pam_service.startup import checked_settings
from pam_workers.pool import run_pool


@click.command()
def main() -> None:
    """Run workers and the sweeper, for a deployment with its own Redis.

    Settings come from PAM_* variables. PAM_VALIDATION_WORKERS and PAM_CONVERSION_WORKERS say
    how many workers take from each queue.
    """
    with checked_settings() as settings:
        run_pool(settings)

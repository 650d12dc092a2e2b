"""Declares the `mcp` command. Only it loads the MCP SDK."""

import os
from pathlib import Path
from typing import Any

import click

from pam_schemas.options import InputOptions
from pam_service.cli.parameters import as_flags, flags_for
from pam_service.tuning import tune_for_one_operation

# How long a server whose client has left waits to learn whether its inputs could be read.
_PATIENCE_SECONDS = 1.5


@click.command(params=[*flags_for(InputOptions)])
@click.argument(
    "sources", metavar="PATH...", nargs=-1, required=True, type=click.Path(True, path_type=Path)
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="Serve Streamable HTTP on loopback instead, to clients that send its bearer token.",
)
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Offer `remember`, and keep the new memories in this .zip file.",
)
def mcp(sources: tuple[Path, ...], port: int | None, save: Path | None, **options: Any) -> None:
    """Serve memories and chats to an assistant over MCP.

    It takes stores, bundles and providers' exports, and speaks on standard input and output.
    """
    import secrets
    from concurrent.futures import wait
    from threading import Thread

    from pam_service.cli.running import running
    from pam_service.mcp.session import Session
    from pam_service.settings import Settings
    from pam_service.startup import usable_port

    tune_for_one_operation()
    with running():
        port = port if port is None else usable_port("127.0.0.1", port)
        settings = Settings.from_env()
        # This runtime does not fork, which the server's threads would make unsafe.
        session = Session(sources, InputOptions(**options), settings.reading_runtime(), save)
    from pam_service.mcp.server import serve

    token = settings.mcp_token or secrets.token_urlsafe(32)
    if port is not None:
        _tell(f"MCP is served on http://127.0.0.1:{port}/mcp")
        _tell("" if settings.mcp_token else f"Send the header Authorization: Bearer {token}")
    Thread(target=session.load, args=(_tell,), daemon=True).start()
    serve(session, port, token)
    wait([session.opened], _PATIENCE_SECONDS)
    if session.opened.done():
        with running():  # A fault in the inputs gives its report and its exit code.
            session.opened.result()
    with session.turn:  # A save is finished, and the reading is not waited for.
        os._exit(0)


def _tell(lines: str) -> None:
    from pam_core.report_formats.text import joined

    click.echo(joined(as_flags(lines).splitlines()), nl=False, err=True)

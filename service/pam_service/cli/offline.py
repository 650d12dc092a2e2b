"""Declares the commands that call the library directly, without loading the library.

`terminal.py` runs them. So `--help` and `--version` wait for nothing else.
"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pam_core.dispatch.operation import Operation
from pam_core.dispatch.table import OPERATIONS
from pam_schemas.report import Report
from pam_service.cli.parameters import FORMAT, OUTS, SOURCES, TEXT_OR_JSON, flags_for
from pam_service.tuning import tune_for_one_operation

_SIGN_FLAGS = [
    click.Option(
        ["--key"], required=True, type=click.File("rb"), help="A private key in PEM form."
    ),
    click.Option(
        ["-o", "--out"],
        type=click.Path(path_type=Path),
        help="A new folder, a .zip file or a .json file.  [default: replace the input file]",
    ),
    click.Option(["--algorithm"], help="Such as RS512, if it is not the key's usual one."),
    click.Option(["--key-id"], help="The signature's key_id."),
    click.Option(["--ask-password"], is_flag=True, help="Ask for an encrypted key's password."),
]


def _run(function: str, *names: str, **arguments: Any) -> None:
    tune_for_one_operation()  # first, since loading the library makes many objects too
    from pam_service.cli import terminal

    getattr(terminal, function)(*names, **arguments)


def _command(operation: Operation) -> click.Command:
    name, writes = operation.name, operation.writes
    own = _SIGN_FLAGS if name == "sign" else [OUTS[writes]] if writes else []
    formats = [FORMAT] if operation.result is Report else [TEXT_OR_JSON] * (name != "render")
    return click.Command(
        name,
        callback=partial(_run, "sign") if name == "sign" else partial(_run, "perform", name),
        params=[SOURCES, *own, *flags_for(operation.options), *formats],
        help=f"{operation.summary}.\n\n{operation.description}",
    )


COMMANDS = [
    *map(_command, OPERATIONS.values()),
    click.Command(
        "inspect",
        callback=partial(_run, "inspect"),
        params=[SOURCES, TEXT_OR_JSON],
        help="Count what a PAM file, folder or archive holds.",
    ),
]

"""Declares the commands that call the library directly, without loading the library.

`terminal.py` runs them. So `--help` and `--version` wait for nothing else.
"""

from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from pam_core.dispatch.operation import Operation
from pam_core.dispatch.table import OPERATIONS
from pam_schemas.documents import MemoryType
from pam_schemas.report import Report
from pam_service.cli.parameters import OUTS, SOURCES, as_flags, flags_for, format_flag, listed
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
_EDIT_FLAGS = [
    click.Option(["--add"], multiple=True, metavar="WORDS", help="Add a memory."),
    click.Option(
        ["--type", "kind"],
        type=click.Choice([kind for kind in get_args(MemoryType) if kind != "custom"]),
        help="The type of what --add adds.  [default: fact]",
    ),
    click.Option(
        ["--reword"], multiple=True, nargs=2, metavar="ID WORDS", help="Replace a memory's words."
    ),
    *(
        click.Option([flag], help=text, metavar="ID,...", **listed(()))
        for flag, text in {
            "--retract": "Retire a memory that is wrong.",
            "--restore": "Make a retired memory current again.",
            "--pin": "Make a memory the last to be left out of a text.",
            "--unpin": "Undo --pin.",
        }.items()
    ),
]


def _run(function: str, *names: str, **arguments: Any) -> None:
    tune_for_one_operation()  # first, since loading the library makes many objects too
    from pam_service.cli import terminal

    getattr(terminal, function)(*names, **arguments)


def _command(operation: Operation) -> click.Command:
    name, writes = operation.name, operation.writes
    own = _SIGN_FLAGS if name == "sign" else [OUTS[writes]] if writes else []
    flags = flags_for(operation.offline_options or operation.options)
    if name == "edit":
        own, flags = own + _EDIT_FLAGS, [flag for flag in flags if flag.name != "edits"]
    if name != "render":
        for_ci = ("sarif", "junit") if name == "validate" else ()
        flags.append(format_flag("text", "json", *for_ci, is_report=operation.result is Report))
    run = partial(_run, name) if name in ("sign", "edit") else partial(_run, "perform", name)
    text = f"{operation.summary}.\n\n{as_flags(operation.description)}"
    return click.Command(name, callback=run, params=[SOURCES, *own, *flags], help=text)


COMMANDS = [
    *map(_command, OPERATIONS.values()),
    click.Command(
        "inspect",
        callback=partial(_run, "inspect"),
        params=[SOURCES, format_flag("text", "json")],
        help="Count what a PAM file, folder or archive holds.",
    ),
]

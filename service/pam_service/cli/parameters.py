"""Declares the arguments and flags of the offline commands."""

import os
import re
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args

import click
from msgspec import Struct, inspect

from pam_core.dispatch.option_types import bare_type, options_in
from pam_core.dispatch.table import OPERATIONS
from pam_schemas.options import ImportOptions, InputOptions, ReportFormat

Sources = Sequence[Path | bytes]

# `./run` gives its own path, since `pam-service` is then not on the user's PATH.
PROGRAM = os.environ.get("_PAM_PROGRAM", "pam-service")
_SHAPES = [each.offline_options or each.options for each in OPERATIONS.values()]
# In a message, `all` is the value of `match`.
_OPTIONS = {"format", *(name for shape in _SHAPES for name in shape.__struct_fields__)} - {"all"}
# Messages write an option as `name` or `name=value`. What stands in single quotes is the user's.
_OPTION = re.compile(r"\B'[^']*'\B|`(\w+)(?:=([^`]+))?`|\bupload\b(?!-)")


def as_flags(text: str) -> str:
    """Name options as flags, in a sentence that was written for every interface."""

    def flag(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in _OPTIONS:
            return "input" if found[0] == "upload" else found[0]
        name = "no-" * (value == "false") + name.replace("_", "-")
        return f"--{name}" if value in (None, "true", "false") else f"--{name} {value}"

    return _OPTION.sub(flag, text)


def _read_sources(_context: object, _parameter: object, paths: tuple[Path, ...]) -> Sources:
    return [sys.stdin.buffer.read() if str(path) == "-" else path for path in paths]


def listed(default: Any, kind: Any = click.STRING) -> dict[str, Any]:
    """Give the settings of a flag that may be repeated, and whose values are split at commas."""

    def split(context: Any, flag: Any, values: Sequence[str]) -> Any:
        items = (item.strip() for value in values for item in value.split(","))
        return [kind.convert(item, flag, context) for item in items if item] if values else default

    return {"multiple": True, "callback": split}


SOURCES = click.Argument(
    ["sources"],
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
    callback=_read_sources,
)
OUTS = {
    writes: click.Option(["-o", "--out"], required=True, type=click.Path(path_type=Path), help=text)
    for writes, text in {
        "bundle": "A new folder, a .zip file, or for a lone store a .json file.",
        "export": "The file to write. For a result of several files, a new folder or a .zip file.",
    }.items()
}


def format_flag(*offered: str, is_report: bool = False) -> click.Option:
    """Any report can be written for CI, but the help offers that only where it is of use."""
    return click.Option(
        ["--format", "form"],
        type=click.Choice(get_args(ReportFormat) if is_report else offered),
        metavar=f"[{'|'.join(offered)}]",
        default="text",
        help="The default, text, is for people. json gives every detail.",
    )


def flags_for(options: type[Struct]) -> list[click.Option]:
    """List a command's own flags before those that choose among exports."""
    names = sorted(options.__struct_fields__, key=ImportOptions.__struct_fields__.__contains__)
    shared = InputOptions.__struct_fields__
    return [_flag(InputOptions if name in shared else options, name) for name in names]


class _HintedChoice(click.Choice[Any]):
    def __init__(self, choices: Sequence[Any], hint: str) -> None:
        super().__init__(choices)
        self._hint = hint

    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        return f"{super().get_invalid_choice_message(value, ctx)} {self._hint}".rstrip()


@cache  # Most commands share the flags for their inputs, and every start waits for all of them.
def _flag(options: type[Struct], field: str) -> click.Option:
    option, name = options_in(options)[field], field.replace("_", "-")
    flag, text = f"--{name}", as_flags(option.description.partition(" Over HTTP")[0])
    # To Click, even a default of None satisfies `required`. An eager flag is missed before its
    # value is taken for a path that does not exist.
    settings: dict[str, Any] = (
        {"required": True, "is_eager": True} if option.required else {"default": option.default}
    )
    match option.kind:
        case inspect.BoolType():
            flag += f"/--no-{name}" if option.default else ""
            settings["is_flag"] = True
        case inspect.LiteralType(values=values):
            settings |= {"type": _HintedChoice(values, option.hint), "show_default": True}
        case inspect.VarTupleType(item_type=item):
            choices = getattr(bare_type(item), "values", ())
            text += f" Choose from: {', '.join(choices)}." if choices else ""
            kind = click.Choice(choices) if choices else click.STRING
            settings |= {"metavar": "A,B,...", **listed(option.default, kind)}
        case inspect.IntType(ge=least, le=most):
            settings |= {"type": click.IntRange(least, most), "show_default": True}
    return click.Option([flag], help=text, **settings)

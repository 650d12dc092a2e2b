"""The arguments and flags of the offline commands."""

import sys
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click
from msgspec import Struct, inspect

from pam_core.dispatch.option_types import Option, options_in
from pam_schemas.options import ImportOptions, ReportFormat

Sources = list[Path | bytes]


def _read_sources(_context: object, _parameter: object, paths: tuple[Path, ...]) -> Sources:
    return [sys.stdin.buffer.read() if str(path) == "-" else path for path in paths]


def _split_commas(default: object, _context: object, _flag: object, values: tuple[str, ...]) -> Any:
    items = [item.strip() for value in values for item in value.split(",") if item.strip()]
    return items if values else default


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
FORMAT = click.Option(
    ["--format", "report_format"],
    type=click.Choice(get_args(ReportFormat)),
    default="text",
    show_default=True,
    help="The form of the report.",
)
TEXT_OR_JSON = click.Option(
    ["--format", "report_format"], type=click.Choice(["text", "json"]), default="text"
)


def flags_for(options: type[Struct]) -> list[click.Option]:
    """List a command's own flags before those that choose among exports."""
    fields = options_in(options)
    names = sorted(fields, key=ImportOptions.__struct_fields__.__contains__)
    return [_flag(name.replace("_", "-"), fields[name]) for name in names]


def _flag(name: str, option: Option) -> click.Option:
    flag = f"--{name}"
    # To Click, even a default of None satisfies `required`.
    settings: dict[str, Any] = (
        {"required": True} if option.required else {"default": option.default}
    )
    match option.kind:
        case inspect.BoolType():
            flag += f"/--no-{name}" if option.default else ""
            settings["is_flag"] = True
        case inspect.LiteralType(values=values):
            settings |= {"type": click.Choice(values), "show_default": True}
        case inspect.VarTupleType():
            split = partial(_split_commas, option.default)
            settings |= {"multiple": True, "callback": split, "metavar": "A,B,..."}
        case inspect.IntType(ge=least, le=most):
            settings |= {"type": click.IntRange(least, most), "show_default": True}
        case inspect.FloatType():
            settings |= {"type": float, "show_default": True}
    return click.Option([flag], help=option.description, **settings)

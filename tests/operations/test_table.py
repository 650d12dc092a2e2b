"""What follows from the table of operations agrees, whichever way an operation is called."""

import pkgutil
import re
from pathlib import Path
from typing import get_args

import pytest

import pam_core
from pam_core import api, operations
from pam_core.dispatch.option_types import options_in
from pam_core.dispatch.table import OPERATIONS, SERVED
from pam_core.errors import InvalidOption
from pam_core.reporting.changes import ChangeCode
from pam_service.api.openapi.document import build_document
from pam_service.api.queries import upload_query
from pam_service.api.routes import DOCUMENTED_ROUTES
from pam_service.cli import main

PATHS = build_document(DOCUMENTED_ROUTES)["paths"]


def test_every_module_has_a_row_a_command_and_a_function():
    assert {module.name for module in pkgutil.iter_modules(operations.__path__)} == set(OPERATIONS)
    assert all(callable(operation.load().run) for operation in OPERATIONS.values())
    assert set(OPERATIONS) <= set(main.commands) & set(dir(api))


@pytest.mark.parametrize("name", SERVED)
def test_http_the_command_and_python_take_the_same_options(name, tmp_path):
    operation = SERVED[name]
    options = options_in(operation.options)
    in_query = {p["name"] for p in PATHS[f"/v1/{name}"]["post"]["parameters"] if p["in"] == "query"}
    flags = {flag.name: flag for flag in main.commands[name].params}
    out = {"out": tmp_path / "out.zip"} if operation.writes else {}
    with pytest.raises(InvalidOption) as refusal:
        getattr(api, name)(b"{}", no_such_option=1, **out)

    public = {name for name, option in options.items() if not option.private}
    assert in_query - set(upload_query(operation).__struct_fields__) == public
    options = options_in(operation.offline_options or operation.options)
    assert str(refusal.value).endswith(f"Choose from: {', '.join(options)}.")
    if name == "edit":  # The command has a flag for each kind of edit.
        options = {name: option for name, option in options.items() if name != "edits"}
        for flag in ("add", "kind", "reword", "retract", "restore", "pin", "unpin"):
            del flags[flag]
    assert flags.keys() - {"sources", "out", "form"} == set(options)
    assert all(option.description and flags[name].help for name, option in options.items())


def test_every_change_code_is_made_somewhere_and_explained_in_the_manual():
    source = "".join(path.read_text() for path in Path(pam_core.__path__[0]).rglob("*.py"))
    manual = (
        (Path(__file__).parents[2] / "docs/moving.md").read_text().partition("# Change codes")[2]
    )

    assert re.findall(r"^\| `(.+?)` \|", manual, re.MULTILINE) == sorted(get_args(ChangeCode))
    assert [code for code in get_args(ChangeCode) if source.count(f'"{code}"') < 2] == []

"""Type checkers know the options of the Python API."""

import re
from inspect import signature
from typing import get_args

import pytest
from mypy import api as mypy

from pam_core import api
from pam_core.dispatch.table import OPERATIONS

PROGRAM = """\
from pam_core import api

api.filter("a.zip", out="b.zip", redact=["emails"], keep=("c",), owner_id=None)
api.export("a.zip", out="b", to="markdown").export
api.validate("a.zip", stritc=True)
api.render("a.zip", max_chars="many")
api.export("a.zip", out="b")
api.filter("a.zip", out="b.zip", redact=["names"])
"""


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - {"sign"}))
def test_each_function_declares_the_options_of_its_operation(name):
    (keywords,) = get_args(signature(getattr(api, name)).parameters["options"].annotation)
    options = OPERATIONS[name].offline_options or OPERATIONS[name].options

    assert set(keywords.__annotations__) == set(options.__struct_fields__)


@pytest.mark.slow
def test_mypy_refuses_a_wrong_name_a_wrong_value_and_a_missing_option(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)

    said, _, _ = mypy.run([str(program)])

    assert re.findall(r":(\d+): error", said) == ["5", "6", "7", "8"]

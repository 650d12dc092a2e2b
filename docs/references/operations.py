from collections import defaultdict
from inspect import getmembers, getmodule, signature

from msgspec import inspect

from docs.references.markdown import table
from pam_core import api
from pam_core.dispatch.operation import Operation
from pam_core.dispatch.option_types import Option, bare_type, options_in
from pam_core.dispatch.table import SERVED


def operations_section() -> str:
    rows = [(f"`POST /v1/{name}`", row.summary, _gives(row)) for name, row in SERVED.items()]
    return table(("Route", "Does", "Gives"), rows)


def _gives(operation: Operation) -> str:
    result = {"report": "A report", "rendering": "Text"}[operation.result_name]
    return (
        f"A job, with its {operation.writes} and {result.lower()}" if operation.writes else result
    )


def functions_section() -> str:
    rows = []
    for _, function in getmembers(api, lambda each: getmodule(each) is api):
        called = signature(function)
        parameters = (p.replace(annotation=p.empty) for p in called.parameters.values())
        shown = ", ".join(str(p) for p in parameters if p.name != "runtime")
        gives = called.return_annotation.__name__
        rows.append((f"`{function.__name__}({shown})`", function.__doc__, f"`{gives}`"))
    return table(("Function in `pam_core.api`", "Does", "Gives"), rows)


def options_section() -> str:
    takers: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    for operation in SERVED.values():
        for name, option in options_in(operation.options).items():
            takers[f"`{name}`", _default(option), _meaning(option)].append(operation.name)
    rows = [(", ".join(names), *row) for row, names in takers.items()]
    return table(("Operations", "Option", "Default", "Meaning"), rows)


def _default(option: Option) -> str:
    if option.required:
        return "required"
    return "" if option.default in (None, ()) else f"`{str(option.default).lower()}`"


def _meaning(option: Option) -> str:
    kind = option.kind
    kind = bare_type(kind.item_type) if isinstance(kind, inspect.VarTupleType) else kind
    if not isinstance(kind, inspect.LiteralType):
        return option.description
    return f"{option.description} Values: {', '.join(f'`{value}`' for value in kind.values)}."

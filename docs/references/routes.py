"""Lists the routes and parameters of the OpenAPI document that no operation's options cover."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from docs.references.markdown import table
from pam_core.dispatch.option_types import options_in
from pam_core.dispatch.table import SERVED
from pam_service.api.openapi.document import build_document
from pam_service.api.routes import DOCUMENTED_ROUTES

_OPERATIONS = {f"/v1/{name}": operation for name, operation in SERVED.items()}


def routes_section() -> str:
    rows = [
        (f"`{method.upper()} {path}`", route["summary"])
        for path, method, route in _routes()
        if path not in _OPERATIONS
    ]
    return table(("Route", "Does"), rows)


def parameters_section() -> str:
    takers: defaultdict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    for path, _, route in _routes():
        options = options_in(_OPERATIONS[path].options) if path in _OPERATIONS else {}
        for parameter in route["parameters"]:
            if parameter["in"] != "path" and parameter["name"] not in options:
                takers[_row(parameter)][path.removeprefix("/v1/")] = None
    rows = [(", ".join(paths), *row) for row, paths in takers.items()]
    return table(("Routes under `/v1`", "Name", "Default", "Meaning"), rows)


def _routes() -> Iterator[tuple[str, str, dict[str, Any]]]:
    for path, methods in build_document(DOCUMENTED_ROUTES)["paths"].items():
        for method, route in methods.items():
            yield path, method, route


def _row(parameter: dict[str, Any]) -> tuple[str, str, str]:
    schema, meaning = parameter["schema"], parameter["description"]
    if "enum" in schema:
        meaning += f" Values: {', '.join(f'`{value}`' for value in schema['enum'])}."
    if parameter["name"] == "limit":
        meaning += f" It may be up to {schema['maximum']:,}."
    default = schema.get("default")
    shown = "" if default in (None, []) else f"`{str(default).lower()}`"
    return f"`{parameter['name']}`", shown, meaning

"""Assembles the document from the routes' names, docstrings and contracts."""

import inspect
import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec
from litestar import Router
from litestar.handlers import HTTPRouteHandler
from litestar.routes import HTTPRoute

from pam_core.dispatch.option_types import options_in
from pam_core.dispatch.table import SERVED
from pam_schemas import VERSION, problem_types
from pam_schemas.official import SCHEMA_NAMES
from pam_schemas.problem import PROBLEM_JSON, PROBLEM_TYPES, Problem, ProblemType
from pam_service.api.openapi.contract import Contract, Header, Reply
from pam_service.api.openapi.replies import JSON
from pam_service.api.openapi.schemas import Schema, Schemas, pam_components
from pam_service.api.uploads.parts import OPTIONS_PART
from pam_service.api.uploads.submission import IDEMPOTENCY_KEY

_DESCRIPTION = """\
Validates Portable AI Memory (PAM) files and converts AI providers' exports into PAM bundles.

An upload is a raw body of any content type, or `multipart/form-data` with one or more `file` \
parts. Formats are told by content. Options are query parameters, or a JSON object in a part named \
`options`. `input` names resumable uploads or jobs' bundles, in place of files or beside them.

Every failure is an RFC 9457 problem with a stable `code`. An invalid document is not a failure: \
the answer is a report."""

_ANY_ROUTE_PROBLEMS = (problem_types.HOST_NOT_ALLOWED, problem_types.INTERNAL_ERROR)
_API_PROBLEMS = (
    problem_types.PARAMETER_INVALID,
    problem_types.PARAMETER_UNKNOWN,
    problem_types.UNAUTHENTICATED,
    problem_types.FORBIDDEN,
    problem_types.RATE_LIMITED,
    problem_types.ISSUER_UNAVAILABLE,
)
_UPLOAD_PROBLEMS = (
    problem_types.UPLOAD_MALFORMED,
    problem_types.UPLOAD_STALLED,
    problem_types.LIMIT_EXCEEDED,
    problem_types.QUOTA_EXCEEDED,
    problem_types.ENCODING_UNSUPPORTED,
    problem_types.IDEMPOTENCY_KEY_REUSED,
    problem_types.TOO_MANY_JOBS,
    problem_types.QUEUE_FULL,
    problem_types.QUEUE_UNAVAILABLE,
    problem_types.STORAGE_UNAVAILABLE,
    problem_types.STORAGE_FULL,
    problem_types.SHUTTING_DOWN,
    # Those of the uploads and jobs that `input` names.
    problem_types.UPLOAD_NOT_FOUND,
    problem_types.UPLOAD_NOT_FINISHED,
    problem_types.JOB_NOT_FOUND,
    problem_types.JOB_NOT_FINISHED,
    problem_types.JOB_FAILED,
    problem_types.NOT_FOUND,
)
_FILE = {"type": "string", "format": "binary"}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "The same request with the same key gives the same job, while that is kept.",
    "schema": {"type": "string", "pattern": f"^{IDEMPOTENCY_KEY.pattern}$"},
}
_PATH_PARAMETERS = {
    "id": {"description": "The job's `id`.", "schema": {"type": "string"}},
    "upload": {"description": "The last segment of its `Location`.", "schema": {"type": "string"}},
    "conversation": {"description": "The conversation's `id`.", "schema": {"type": "string"}},
    "path": {"description": "From the bundle's root, as in a `ref`.", "schema": {"type": "string"}},
    "kind": {
        "description": "The kind of document.",
        "schema": {"type": "string", "enum": list(SCHEMA_NAMES)},
    },
}
# One scheme for both, which are sent alike. `openIdConnect` would need one deployment's issuer.
_BEARER = {
    "type": "http",
    "scheme": "bearer",
    "bearerFormat": "API key or JWT",
    "description": "With `PAM_AUTH=keys`, an API key. With `PAM_AUTH=oidc`, an access token of "
    "the organisation's OpenID Connect issuer. Otherwise it is not needed.",
}


def build_document(routers: Iterable[Router]) -> Schema:
    schemas = Schemas()
    paths: dict[str, Schema] = {}
    for router in routers:
        for route in router.routes:
            assert isinstance(route, HTTPRoute)
            for handler in sorted(route.route_handlers, key=_method_of):
                if contract := handler.opt.get("contract"):
                    operation = _operation(handler, contract, route.path_format, schemas)
                    paths.setdefault(route.path_format, {})[_method_of(handler)] = operation
    kind = schemas.components["Job"]["properties"]["kind"]
    kind["enum"], kind["type"] = sorted(SERVED), kind.pop("type")
    _list_codes(schemas.components)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "pam-service",
            "version": VERSION,
            "description": _DESCRIPTION,
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "servers": [{"url": "/"}],
        "paths": paths,
        "components": {
            "schemas": dict(sorted((schemas.components | pam_components()).items())),
            "examples": _problem_examples(),
            "securitySchemes": {"apiKey": _BEARER},
        },
    }


def encode_document(document: Schema) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def _list_codes(components: dict[str, Schema]) -> None:
    """The field stays a string: a client generated from an `enum` would refuse a later code."""
    codes = sorted(PROBLEM_TYPES)
    field = components["Problem"]["properties"]["code"]
    field["description"] += " One of `ProblemCode`, or a code that a later release adds."
    field["x-extensible-enum"] = codes
    meanings = (f"- `{kind.code}` ({kind.status}): {kind.cause}" for kind in PROBLEM_TYPES.values())
    components["ProblemCode"] = {
        "title": "ProblemCode",
        "description": "The values of a problem's `code` in this release. Treat any other by its "
        "`status`.\n\n" + "\n".join(meanings),
        "type": "string",
        "enum": codes,
    }


def _problem_examples() -> dict[str, Schema]:
    return {
        code: {"summary": kind.title, "value": Problem.of(code, kind.cause)}
        for code, kind in sorted(PROBLEM_TYPES.items())
    }


def _method_of(handler: HTTPRouteHandler) -> str:
    """A handler for both GET and HEAD is documented under GET."""
    return min(handler.http_methods).lower()


def _operation(
    handler: HTTPRouteHandler, contract: Contract, path: str, schemas: Schemas
) -> Schema:
    summary, _, description = (inspect.getdoc(handler.fn) or "").partition("\n\n")
    in_api = path.startswith("/v1/")
    problems = _ANY_ROUTE_PROBLEMS + (_API_PROBLEMS if in_api else ()) + contract.problems
    parameters = [
        {"name": name, "in": "path", "required": True} | _PATH_PARAMETERS[name]
        for name in re.findall("{(.+?)}", path)
    ]
    for shape in filter(None, (contract.options, contract.query)):
        parameters += schemas.query_parameters(shape)
    parameters += [
        {"name": name, "in": "header"} | _header(meaning)
        for name, meaning in contract.request_headers.items()
    ]
    operation: Schema = {
        "operationId": re.sub("_(.)", lambda match: match[1].upper(), handler.handler_name),
        "tags": [handler.fn.__module__.rpartition(".")[2]],
        "summary": summary.removesuffix("."),
        "description": description.replace("\n", " ") or summary,
        "security": [{}, {"apiKey": []}] if in_api else [],
        "parameters": parameters,
    }
    if contract.options:
        parameters.append(_IDEMPOTENCY_KEY)
        operation["requestBody"] = _upload([p for p in parameters if p["in"] == "query"])
        private = {name for name, option in options_in(contract.options).items() if option.private}
        operation["parameters"] = [p for p in parameters if p["name"] not in private]
        problems += _UPLOAD_PROBLEMS
    if contract.body:
        content = {JSON: {"schema": schemas.of_request(contract.body)}}
        operation["requestBody"] = {"required": True, "content": content}
    if contract.raw_body:
        content = {contract.raw_body: {"schema": _FILE}}
        operation["requestBody"] = {"required": True, "content": content}
    responses = _responses(contract, problems, schemas)
    if handler.http_methods == {"HEAD"}:
        for response in responses.values():
            response.pop("content", None)
    return operation | {"responses": responses}


def _upload(query: list[Schema]) -> Schema:
    files = {
        "description": "The files of one upload. Those with paths in their names form folders.",
        "type": "array",
        "items": _FILE,
    }
    options = {
        "description": "Parameters that are too long or too private for a URL.",
        "type": "object",
        "properties": {
            parameter["name"]: _without_default(parameter["schema"]) for parameter in query
        },
        "additionalProperties": False,
        "example": {},  # or the docs page would fill in every parameter
    }
    return {
        "description": "JSON, CSV, HTML or text, loose or in ZIP, `.tgz` or `.gz` archives. "
        "`Content-Encoding: gzip` works too. With `input`, the body may be empty.",
        "content": {
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"file": files, OPTIONS_PART: options}},
                "encoding": {OPTIONS_PART: {"contentType": JSON}},
            },
            "application/octet-stream": {"schema": _FILE},
        },
    }


def _without_default(schema: Schema) -> Schema:
    """A client that sent a default here would repeat what it has given in the query string."""
    return {keyword: value for keyword, value in schema.items() if keyword != "default"}


def _responses(
    contract: Contract, problems: Iterable[ProblemType], schemas: Schemas
) -> dict[str, Schema]:
    responses = {status: _response(reply, schemas) for status, reply in contract.replies.items()}
    by_status = sorted(set(problems), key=attrgetter("status", "code"))
    for status, group in groupby(by_status, key=attrgetter("status")):
        response = responses.setdefault(status, {"description": ""})
        kinds = list(group)
        meanings = [f"`{kind.code}`: {kind.title}." for kind in kinds]
        response["description"] = " ".join([response["description"], *meanings]).strip()
        response.setdefault("content", {})[PROBLEM_JSON] = {
            "schema": schemas.of_answer(Problem),
            "examples": {k.code: {"$ref": f"#/components/examples/{k.code}"} for k in kinds},
        }
        if status in (429, 503):
            response["headers"] = {
                "Retry-After": _header("Seconds until it is worth trying again.")
            }
    return {str(status): responses[status] for status in sorted(responses)}


def _response(reply: Reply, schemas: Schemas) -> Schema:
    response: dict[str, Any] = {"description": reply.description}
    if reply.headers:
        response["headers"] = {name: _header(meaning) for name, meaning in reply.headers.items()}
    if reply.bodies:
        response["content"] = {
            media_type: {"schema": _FILE if body is bytes else schemas.of_answer(body)}
            for media_type, body in reply.bodies.items()
        }
    if reply.example:
        response["content"][JSON]["example"] = reply.example
    return response


def _header(given: str | Header) -> Schema:
    header = Header(given) if isinstance(given, str) else given
    required = {"required": True} if header.required else {}
    return {"description": header.meaning, "schema": dict(header.schema), **required}

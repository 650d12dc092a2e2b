"""Serves the catalogues, the capabilities and the official schemas."""

from typing import Any

from litestar import Response, get
from litestar.params import FromPath

from pam_core import catalogue
from pam_schemas import problem_types
from pam_schemas.catalogue import Capabilities, ExporterInfo, ImporterInfo, RuleInfo, TargetInfo
from pam_schemas.official import SCHEMA_NAMES, schema_bytes
from pam_service.api.answers import Answer, json_answer
from pam_service.api.openapi.contract import Contract, Reply
from pam_service.api.openapi.replies import JSON
from pam_service.api.state import ApiRequest
from pam_service.jobs import ServiceError


@get("/rules", contract=Contract({200: Reply("Every rule.", {JSON: list[RuleInfo]})}))
async def list_rules() -> Answer:
    """List the rules.

    These are the codes that a report may name, and that `ignore` accepts.
    """
    return json_answer(catalogue.rules())


@get("/importers", contract=Contract({200: Reply("Every importer.", {JSON: list[ImporterInfo]})}))
async def list_importers() -> Answer:
    """List the exports that can be converted.

    Tells how to obtain each, and which values `provider`, `text_provider` and `importer` accept.
    """
    return json_answer(catalogue.importers())


@get("/exporters", contract=Contract({200: Reply("Every exporter.", {JSON: list[ExporterInfo]})}))
async def list_exporters() -> Answer:
    """List the destinations of an export.

    Tells what each keeps and lacks, how to import there, and whether that was tried.
    """
    return json_answer(catalogue.exporters())


@get("/targets", contract=Contract({200: Reply("Every target.", {JSON: list[TargetInfo]})}))
async def list_targets() -> Answer:
    """List the readers that memories can be rendered for.

    Tells how to give the text to each.
    """
    return json_answer(catalogue.targets())


@get("/capabilities", contract=Contract({200: Reply("What is offered.", {JSON: Capabilities})}))
async def get_capabilities(request: ApiRequest) -> Answer:
    """Tell who you are, whether there is a model, and how much one upload may hold."""
    model, settings = request.app_state.runtime.model, request.app_state.settings
    limits = settings.max_upload_bytes, settings.max_upload_files
    return json_answer(Capabilities(request.caller.name, model.name if model else None, *limits))


@get(
    "/schemas/{kind:str}",
    contract=Contract(
        {200: Reply("The JSON Schema, byte for byte.", {JSON: dict[str, Any]})},
        problems=(problem_types.NOT_FOUND,),
    ),
)
async def get_schema(kind: FromPath[str]) -> Answer:
    """Get one of PAM's official JSON Schemas."""
    if kind not in SCHEMA_NAMES:
        raise ServiceError(
            problem_types.NOT_FOUND, f"There is no such schema. Ask for {', '.join(SCHEMA_NAMES)}."
        )
    return Response(schema_bytes(kind), media_type=JSON)

"""Every route. Those with a `contract` make up the OpenAPI document, tagged by their module."""

from types import ModuleType
from typing import Any

from litestar import Request, Router
from litestar.handlers import HTTPRouteHandler

from pam_service.api.queries import NoQuery
from pam_service.api.routes import catalogues, contents, erasure, health, jobs, resumable, uploads
from pam_service.api.state import ApiRequest


async def _admit_caller(request: Request[Any, Any, Any]) -> None:
    assert isinstance(request, ApiRequest)
    await request.app_state.access.identify(request.context)
    await request.app_state.jobs.check_rate(request.caller)
    contract = request.route_handler.opt.get("contract")
    if contract and contract.query is NoQuery:  # any other handler reads its own parameters
        request.read_query(NoQuery)


def handlers_in(*modules: ModuleType) -> list[HTTPRouteHandler]:
    values = (value for module in modules for value in vars(module).values())
    return [value for value in values if isinstance(value, HTTPRouteHandler)]


_API = [*uploads.HANDLERS, *handlers_in(resumable, jobs, erasure, contents, catalogues)]
DOCUMENTED_ROUTES = (
    Router("/v1", route_handlers=_API, before_request=_admit_caller),
    Router("/", route_handlers=handlers_in(health)),
)

"""Every route. Those with a `contract` make up the OpenAPI document, tagged by their module."""

from typing import Any

from litestar import Router
from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler

from pam_service.api.routes import catalogues, health, jobs, uploads
from pam_service.api.service import ApiRequest


async def _admit_caller(
    connection: ASGIConnection[Any, Any, Any, Any], _: BaseRouteHandler
) -> None:
    assert isinstance(connection, ApiRequest)
    service = connection.service
    connection.visit.caller_name = service.access.identify(connection.visit)
    await service.jobs.check_rate(connection.caller)


DOCUMENTED_ROUTES = (
    Router(
        "/v1",
        route_handlers=[*uploads.HANDLERS, *jobs.HANDLERS, *catalogues.HANDLERS],
        guards=[_admit_caller],
    ),
    Router("/", route_handlers=health.HANDLERS),
)

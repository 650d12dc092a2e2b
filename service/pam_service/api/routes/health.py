"""Probes and metrics. They hold no content and need no key."""

from typing import Annotated, Literal

from litestar import MediaType, Response, route
from msgspec import Meta, Struct

from pam_schemas import VERSION, problem_types
from pam_service.api.answers import Answer, json_answer
from pam_service.api.openapi.contract import Contract, Reply
from pam_service.api.openapi.replies import JSON
from pam_service.api.state import ApiRequest
from pam_service.jobs import ServiceError

_PROMETHEUS_TEXT = "text/plain; version=0.0.4"


class Liveness(Struct):
    """The process answers."""

    status: Literal["ok"] = "ok"
    version: Annotated[str, Meta(description="The version of the service.")] = VERSION


class Readiness(Struct):
    """Redis and the storage answer, and every queue has a worker."""

    workers: Annotated[dict[str, int], Meta(description="Live workers by queue.")]
    status: Literal["ready"] = "ready"


@route(
    "/healthz",
    http_method=["GET", "HEAD"],
    contract=Contract({200: Reply("The process is alive.", {JSON: Liveness})}),
)
async def get_liveness() -> Answer:
    """Check that the process is alive.

    Depends on nothing else, so a failure calls for a restart.
    """
    return json_answer(Liveness())


@route(
    "/readyz",
    http_method=["GET", "HEAD"],
    contract=Contract(
        {200: Reply("Jobs can run.", {JSON: Readiness})}, problems=(problem_types.NOT_READY,)
    ),
)
async def get_readiness(request: ApiRequest) -> Answer:
    """Check that jobs can run.

    Tries what a job needs of Redis and the storage, and counts live workers. A failure gives each
    cause. Small validations work without them.
    """
    workers, faults = await request.app_state.jobs.probe.readiness()
    if faults:
        raise ServiceError(problem_types.NOT_READY, " ".join(faults))
    return json_answer(Readiness(workers))


@route(
    "/metrics",
    http_method=["GET", "HEAD"],
    contract=Contract({200: Reply("Prometheus text.", {MediaType.TEXT.value: str})}),
)
async def get_metrics(request: ApiRequest) -> Answer:
    """Get Prometheus metrics.

    Requests are counted for this process; queues, jobs and workers for the whole deployment.
    """
    service = request.app_state
    text = service.metrics.exposition() + await service.jobs.metrics()
    return Response(text, media_type=_PROMETHEUS_TEXT)

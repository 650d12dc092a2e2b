"""The long-lived parts that handlers share, and the request through which they reach them."""

from typing import Any

from litestar import Request

from pam_service.api.access import Access
from pam_service.api.metrics import RequestMetrics
from pam_service.api.transport.context import RequestContext
from pam_service.api.transport.query_string import Parameters, Query
from pam_service.jobs import Caller, Jobs
from pam_service.jobs.turns import Pacing
from pam_service.settings import Settings


class AppState:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.runtime = settings.runtime()
        self.jobs = Jobs(settings)
        self.access = Access(settings)
        self.metrics = RequestMetrics()
        self.pacing = Pacing()


class ApiRequest(Request[Any, Any, Any]):
    __slots__ = ()

    @property
    def app_state(self) -> AppState:
        state: AppState = self.app.state["app_state"]
        return state

    @property
    def context(self) -> RequestContext:
        return RequestContext.of(self.scope)

    @property
    def caller(self) -> Caller:
        context, by_gateway = self.context, self.app_state.settings.auth == "gateway"
        return Caller(context.caller_name, context.address, by_gateway, context.prefix)

    def read_query(self, shape: type[Query]) -> Query:
        return Parameters(self.scope["query_string"], shape).as_struct(shape)

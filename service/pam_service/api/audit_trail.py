"""Audits reads and refusals by the answer, so that no route has to remember it."""

import re

from litestar.types import HTTPScope

from pam_service import audit
from pam_service.api.transport.context import RequestContext
from pam_service.jobs.records import is_job_id
from pam_service.jobs.resumable.records import is_upload_id

_RESULT_ROUTE = re.compile(r"/v1/jobs/\{id\}/(\w+)")
# A report that was asked to `fail` comes with 422.
_STATUSES_WITH_CONTENT = (200, 206, 422)


def audit_answer(context: RequestContext, scope: HTTPScope, route: str, status: int) -> None:
    """Called before the answer's first byte leaves, so that a read that breaks off counts too."""
    in_route = _RESULT_ROUTE.match(route)
    result = in_route[1] if in_route else context.result
    if context.problem_code:
        event, what = "request refused", {"problem": context.problem_code}
    elif result and status in _STATUSES_WITH_CONTENT and scope["method"] != "HEAD":
        event, what = "result read", {"result": result}
    else:
        return
    # A path may hold any words where an id belongs.
    in_path = scope.get("path_params", {})
    job, upload = context.subject_id or in_path.get("id", ""), in_path.get("upload", "")
    if is_upload_id(upload):
        what["upload"] = audit.short_id(upload)
    audit.record(
        event,
        job=audit.short_id(job) if is_job_id(job) else None,
        **what,
        method=scope["method"],
        route=route,
        status=status,
    )

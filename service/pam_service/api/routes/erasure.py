"""Erasing all that a caller has stored."""

from dataclasses import replace
from typing import Annotated

from litestar import Response, delete
from msgspec import Meta, Struct

from pam_schemas import problem_types
from pam_schemas.options import Name
from pam_service.api.openapi.contract import Contract, Header, Reply
from pam_service.api.state import ApiRequest
from pam_service.jobs import ServiceError

JOBS_HEADER = "PAM-Jobs-Erased"
UPLOADS_HEADER = "PAM-Uploads-Erased"
_COUNT = {"type": "integer", "minimum": 0}


class ErasureQuery(Struct, frozen=True, kw_only=True):
    caller: Annotated[
        Name | None, Meta(description="For administrators: the caller whose data is to be erased.")
    ] = None


@delete(
    "/jobs",
    contract=Contract(
        {
            204: Reply(
                "The caller has nothing stored any more.",
                headers={
                    JOBS_HEADER: Header("How many jobs were erased.", _COUNT),
                    UPLOADS_HEADER: Header("How many resumable uploads were erased.", _COUNT),
                },
            )
        },
        ErasureQuery,
        problems=(
            problem_types.NOT_FOUND,
            problem_types.QUEUE_UNAVAILABLE,
            problem_types.STORAGE_UNAVAILABLE,
        ),
    ),
)
async def delete_jobs(request: ApiRequest) -> Response[None]:
    """Delete all your jobs and uploads.

    Offered only where callers are identified. A caller who is named in `PAM_ADMINS` may erase
    another's, and can never read them.
    """
    # The router ignores a last slash, so a job's path with an empty id would lead here.
    if not request.scope["raw_path"].partition(b"?")[0].endswith(b"/jobs"):
        raise ServiceError(
            problem_types.NOT_FOUND,
            "The path lacks a job's id. To delete all your jobs, leave out the last slash.",
        )
    query, own_name = request.read_query(ErasureQuery), request.caller.name
    if own_name is None:
        raise ServiceError(
            problem_types.FORBIDDEN,
            "Where callers are not identified (PAM_AUTH), nothing tells which jobs are yours. "
            "Delete each job and upload by its id.",
        )
    owner = replace(request.caller, name=query.caller or own_name)
    if owner.name != own_name and own_name not in request.app_state.settings.admins:
        raise ServiceError(
            problem_types.FORBIDDEN,
            "Only an administrator (PAM_ADMINS) may erase another caller's jobs. "
            "Leave out 'caller' to erase your own.",
        )
    jobs, uploads = await request.app_state.jobs.erase_all(owner)
    return Response(None, headers={JOBS_HEADER: str(jobs), UPLOADS_HEADER: str(uploads)})

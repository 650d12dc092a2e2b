"""Says why a request or a job failed, as RFC 9457 problem details."""

from typing import Annotated, Any, Self

from msgspec import Meta, Struct

from pam_schemas.problem_types import PROBLEM_TYPES, ProblemType
from pam_schemas.report import Report

__all__ = ["PROBLEM_JSON", "PROBLEM_TYPES", "Problem", "ProblemType"]

PROBLEM_JSON = "application/problem+json"


class Problem(Struct, frozen=True, omit_defaults=True):
    """Why a request or a job failed (RFC 9457). Programs should branch on `code`."""

    type: Annotated[
        str,
        Meta(description="The code as a URI.", examples=["urn:pam-service:problem:export-empty"]),
    ]
    title: Annotated[
        str,
        Meta(description="The same for every problem of a code.", examples=["The export is empty"]),
    ]
    status: Annotated[int, Meta(description="The HTTP status of this code.", examples=[422])]
    code: Annotated[
        str, Meta(description="A stable name for the cause.", examples=["export-empty"])
    ]
    detail: Annotated[str, Meta(description="What happened, and what to do next.")]
    request_id: Annotated[
        str | None, Meta(description="Finds the request in the operator's logs.")
    ] = None
    report: Annotated[
        Report | None, Meta(description="With `input-invalid`: what is wrong with the input.")
    ] = None
    accounts: Annotated[
        dict[str, int] | None,
        Meta(description="With a team's export: values for `account`, and the records of each."),
    ] = None
    account_names: Annotated[
        dict[str, str] | None,
        Meta(description="Who is behind those ids, as far as the export's list of users tells."),
    ] = None
    owners: Annotated[
        dict[str, str] | None,
        Meta(description="With inputs of several owners: the `owner.id` of each, by its name."),
    ] = None
    input: Annotated[
        str | None, Meta(description="With `input-invalid`: the name of the input at fault.")
    ] = None

    @classmethod
    def of(cls, code: str, detail: str, **members: Any) -> Self:
        kind = PROBLEM_TYPES[code]
        uri = f"urn:pam-service:problem:{code}"
        return cls(uri, kind.title, kind.status, code, detail, **members)

"""The log's events that say who made, read or erased what, and who was refused."""

import hashlib
import logging
import re
from contextvars import ContextVar
from typing import Protocol

import structlog


class Request(Protocol):
    request_id: str
    trace_id: str | None
    address: str
    caller_name: str | None


# None in the sweeper, which acts for nobody.
current_request: ContextVar[Request | None] = ContextVar("current_request", default=None)
# A level of its own, so that PAM_LOG_LEVEL cannot turn these events off.
always_on = structlog.wrap_logger(
    None, wrapper_class=structlog.make_filtering_bound_logger(logging.INFO)
)


def record(event: str, **fields: object) -> None:
    """No field may hold content, or the whole of an id."""
    if request := current_request.get():
        fields |= {
            "caller": request.caller_name,
            "address": request.address,
            "request_id": request.request_id,
            "trace_id": request.trace_id,
        }
    always_on.info(event, audit=True, **fields)


def record_account(account: str) -> None:
    """The id comes from an upload, so an address or other text in its place becomes a digest."""
    if not re.fullmatch("[A-Za-z0-9_-]{1,64}", account):
        account = f"sha256:{hashlib.sha256(account.encode(errors='replace')).hexdigest()}"
    record("account taken", account=account)


def short_id(id: str) -> str:
    """Without authentication the whole id opens a job or upload, so logs get only its start."""
    return id[:12]

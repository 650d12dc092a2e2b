"""Works out where a request came from, believing only a trusted gateway's headers."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_address

from litestar.types import Scope

from pam_service.settings import Settings

_REQUEST_ID = re.compile(r"[A-Za-z0-9._:=/+-]{1,128}")
# W3C Trace Context. Versions after 00 may add fields, and an id of zeros is invalid.
_TRACEPARENT = re.compile(
    r"(?!ff|00.{53}.)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-.*)?"
)
_PREFIX = re.compile(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+")
_WITH_PORT = re.compile(r"\[(.+)\](?::\d*)?|([^:]+):\d*")

Networks = tuple[IPv4Network | IPv6Network, ...]


@dataclass(slots=True)
class RequestContext:
    headers: dict[str, str]  # by lower-case name; a newline parts the values of a repeated one
    request_id: str
    address: str
    host: str
    prefix: str  # what stands before our paths, as the caller sees them
    via_gateway: bool
    trace_id: str | None = None
    caller_name: str | None = None
    was_checked: bool = False  # whether its key, token or gateway has been looked at
    problem_code: str | None = None
    # The job or upload that the answer is about, where the path does not name it.
    subject_id: str | None = None
    result: str | None = None

    @classmethod
    def begin(cls, scope: Scope, settings: Settings) -> "RequestContext":
        headers = _headers_of(scope)
        request_id = headers.get("x-request-id", "")
        peer = scope["client"][0] if scope["client"] else ""
        context = cls(
            headers,
            request_id if _REQUEST_ID.fullmatch(request_id) else new_request_id(),
            peer,
            headers.get("host", ""),
            settings.root_path,
            _is_among(peer, settings.trusted_proxies),
        )
        if trace := _TRACEPARENT.fullmatch(headers.get("traceparent", "")):
            context.trace_id = trace[1]
        if context.via_gateway:
            context._believe_forwarded_headers(settings.trusted_proxies)
        scope.setdefault("state", {})["context"] = context
        return context

    @staticmethod
    def of(scope: Scope) -> "RequestContext":
        context: RequestContext = scope["state"]["context"]
        return context

    def _believe_forwarded_headers(self, proxies: Networks) -> None:
        # Each proxy appends its peer. Hops before the last untrusted address may be forged.
        for hop in reversed(self._listed("x-forwarded-for")):
            self.address = without_port(hop)
            if not _is_among(self.address, proxies):
                break
        if hosts := self._listed("x-forwarded-host"):
            self.host = hosts[0]
        prefix = self.headers.get("x-forwarded-prefix", "").rstrip("/")
        if not self.prefix and _PREFIX.fullmatch(prefix):
            self.prefix = prefix

    def _listed(self, header: str) -> list[str]:
        return self.headers.get(header, "").replace(",", " ").split()


def new_request_id() -> str:
    return os.urandom(12).hex()


def _headers_of(scope: Scope) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers


def without_port(address: str) -> str:
    match = _WITH_PORT.fullmatch(address)
    return (match[1] or match[2]) if match else address


@lru_cache(maxsize=1024)
def _is_among(address: str, networks: Networks) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return any(parsed in network for network in networks)

"""uvicorn's HTTP/1.1 protocol, amended where it answers without asking the application."""

import asyncio
from contextvars import Context

import httptools
import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from pam_schemas import problem_types
from pam_schemas.problem import PROBLEM_JSON, Problem
from pam_service import audit
from pam_service.api.transport.context import new_request_id

_MAX_HEADER_BYTES = 64 * 1024
_MALFORMED = "The request is not valid HTTP/1.1. Percent-encode spaces and other signs in the URL."
_HEADERS_TOO_LARGE = (
    f"The URL and headers are too large: the limit is {_MAX_HEADER_BYTES:,} bytes. "
    "Send files in the body."
)


class HttpProtocol(HttpToolsProtocol):
    """Answers malformed HTTP with a problem, and bounds the time and size of a request's headers.

    The keep-alive timer runs whenever no request is being answered, and only a complete set of
    headers stops it. So it also ends a client that is silent, or sends on after a refusal.
    """

    _bytes_outside_body = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def data_received(self, data: bytes) -> None:
        self._bytes_outside_body += len(data)
        if not self._parse(data):
            self._refuse(_MALFORMED)
        elif self._bytes_outside_body > _MAX_HEADER_BYTES:
            self._refuse(_HEADERS_TOO_LARGE)

    def on_headers_complete(self) -> None:
        self._unset_keepalive_if_required()
        self._bytes_outside_body = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_outside_body = 0
        super().on_body(body)

    def _parse(self, data: bytes) -> bool:
        """Declines upgrades without losing the body.

        Java's HttpClient and `curl --http2` offer `Upgrade: h2c` with every plain request. The
        parser stops at such a request's headers, so its upload would seem empty.
        """
        while True:
            try:
                self.parser.feed_data(data)
                return True
            except httptools.HttpParserUpgrade as upgrade:
                if self.parser.get_method() == b"CONNECT":
                    return False
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
            except httptools.HttpParserError:
                return False

    def _should_upgrade(self) -> bool:
        # Keeps the base class from starting the request before it has been parsed again.
        return True

    def _head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        request_line = b"%s %s HTTP/%s\r\n" % (self.parser.get_method(), self.url, version)
        kept = [b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade"]
        return b"".join([request_line, *kept, b"\r\n"])

    def _refuse(self, detail: str) -> None:
        code, request_id = problem_types.REQUEST_MALFORMED.code, new_request_id()
        # In an empty context, since this one may be left from the connection's last request.
        Context().run(
            audit.record,
            "request refused",
            job=None,
            problem=code,
            status=400,
            caller=None,
            address=self.client and self.client[0],
            request_id=request_id,
            trace_id=None,
        )
        body = msgspec.json.encode(Problem.of(code, detail, request_id=request_id))
        self.transport.write(
            b"HTTP/1.1 400 Bad Request\r\ncontent-type: %s\r\ncontent-length: %d\r\n"
            b"connection: close\r\n\r\n%s" % (PROBLEM_JSON.encode(), len(body), body)
        )
        self.transport.close()

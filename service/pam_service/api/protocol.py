"""uvicorn's HTTP/1.1 protocol, amended where it answers without asking the application."""

import httptools
import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from pam_service.api.problems import PROBLEM_JSON, Refusal


class HttpProtocol(HttpToolsProtocol):
    """Answers malformed HTTP with a problem, and declines upgrades without losing the body.

    Java's HttpClient and `curl --http2` offer `Upgrade: h2c` with every plain request. The parser
    stops at such a request's headers, so its upload would seem empty.
    """

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while True:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                if self.parser.get_method() == b"CONNECT":
                    break
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
            except httptools.HttpParserError:
                break
        self._refuse()

    def _should_upgrade(self) -> bool:
        # Keeps the base class from starting the request before it has been parsed again.
        return True

    def _head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        request_line = b"%s %s HTTP/%s\r\n" % (self.parser.get_method(), self.url, version)
        kept = [b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade"]
        return b"".join([request_line, *kept, b"\r\n"])

    def _refuse(self) -> None:
        refusal = Refusal(
            "request-malformed",
            "The request is not valid HTTP/1.1. Percent-encode spaces and other signs in the URL.",
        )
        body = msgspec.json.encode(refusal.problem)
        self.transport.write(
            b"HTTP/1.1 400 Bad Request\r\ncontent-type: %s\r\ncontent-length: %d\r\n"
            b"connection: close\r\n\r\n%s" % (PROBLEM_JSON.encode(), len(body), body)
        )
        self.transport.close()

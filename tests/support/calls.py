"""Inputs and calls that the HTTP tests share."""

import socket
from contextlib import contextmanager
from http.client import HTTPResponse
from pathlib import Path

import httpx

from tests.support.service import running_redis, running_service

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests/cases"
STORE = (CASES / "validate/store-valid/input/document.json").read_bytes()
EDITED_STORE = (CASES / "validate/content-edited/input/document.json").read_bytes()
EXPORT = (CASES / "convert/claude-branches/input/conversations.json").read_bytes()


def padded(document, size):
    return document.ljust(size)


def problem(response, status, code):
    """Asserts that the response is this problem, and gives its body."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    body = response.json()
    assert (response.status_code, body["status"], body["code"]) == (status, status, code), body
    assert all(body[field] for field in ("type", "title", "detail"))
    return body


def ended_job(client, route="/v1/convert", content=EXPORT, **params):
    response = client.post(route, content=content, params={"wait": 60, **params})
    assert response.status_code == 200, response.text
    return response.json()


@contextmanager
def service_without_workers(folder, **settings):
    """The API and Redis alone, so jobs stay queued."""
    with (
        running_redis() as redis_url,
        running_service(folder, "api", PAM_REDIS_URL=redis_url, **settings) as service,
    ):
        yield service


@contextmanager
def connection(service):
    with socket.create_connection(("127.0.0.1", service.port), timeout=20) as sock:
        yield sock


def request_head(target, headers, method="POST"):
    lines = [f"{method} {target} HTTP/1.1", "Host: localhost"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def read_response(sock):
    response = HTTPResponse(sock)
    response.begin()
    return httpx.Response(response.status, headers=response.getheaders(), content=response.read())

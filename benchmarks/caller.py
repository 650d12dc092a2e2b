"""A caller of the HTTP API, and the requests that the page makes."""

import json
from base64 import b64encode
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx

from tests.support.service import Service

Json = dict[str, Any]

_PIECE_BYTES = 8 << 20


class Caller(httpx.Client):
    def __init__(self, service: Service, address: str = "") -> None:
        """A service that trusts loopback as its proxy tells callers apart by `address`."""
        headers = {"X-Forwarded-For": address} if address else {}
        hooks = {"response": [_require_success]}
        super().__init__(
            base_url=service.url, headers=headers, timeout=900, trust_env=False, event_hooks=hooks
        )
        self._stored: list[str] = []

    def run(self, operation: str, *paths: Path, **options: object) -> Json:
        """Give the job once it has succeeded, or the report or text of a direct answer."""
        with ExitStack() as stack:
            parts = [("file", stack.enter_context(path.open("rb"))) for path in paths]
            form = [("options", (None, json.dumps(options))), *parts]
            answer = self.post(f"/v1/{operation}?wait=600", files=form)
        job = answer.json() if "json" in answer.headers["content-type"] else {}
        if "links" in job:
            self._stored.append(job["links"]["self"])
            if job["status"] != "succeeded":
                raise RuntimeError(f"{operation} is {job['status']}: {job['error']}")
        return job

    def report(self, job: Json) -> Json:
        return self.get(job["links"]["report"]).json() if "links" in job else job

    def download(self, job: Json, path: Path) -> Path:
        link = job["links"].get("export") or job["links"]["bundle"]
        with path.open("wb") as out, self.stream("GET", link) as answer:
            out.writelines(answer.iter_bytes())
        return path

    def listed(self, job: Json, name: str) -> list[Json]:
        items, query = [], {"limit": 1000}
        while query.get("cursor", True):
            page = self.get(f"{job['links']['self']}/{name}", params=query).json()
            items += page[name]
            query["cursor"] = page["next_cursor"]
        return items

    def upload(self, path: Path) -> str:
        """Send a file in pieces, and give the upload's id."""
        size, tus = path.stat().st_size, {"Tus-Resumable": "1.0.0"}
        name = b64encode(path.name.encode()).decode()
        headers = {"Upload-Length": str(size), "Upload-Metadata": f"filename {name}"}
        url = self.post("/v1/uploads", headers=tus | headers).headers["Location"]
        self._stored.append(url)
        with path.open("rb") as file:
            while file.tell() < size:
                headers = {"Upload-Offset": str(file.tell())}
                headers["Content-Type"] = "application/offset+octet-stream"
                self.patch(url, headers=tus | headers, content=file.read(_PIECE_BYTES))
        return url.rpartition("/")[2]

    def erase(self) -> None:
        while self._stored:
            self.delete(self._stored.pop(), headers={"Tus-Resumable": "1.0.0"})


def _require_success(answer: httpx.Response) -> None:
    if answer.is_error:
        raise RuntimeError(f"{answer.url.path} answered {answer.read()[:500]!r}")


def use_page(caller: Caller, export: Path, out: Path, to: str, **choices: object) -> None:
    """Make the page's requests from an export to a download. Keep them in step with web/work/."""
    if export.stat().st_size > _PIECE_BYTES:
        job = caller.run("filter", input=[caller.upload(export)], explain=True)
    else:
        job = caller.run("filter", export, explain=True)
    caller.report(job)
    caller.listed(job, "memories")
    chats = caller.listed(job, "conversations")
    if choices:
        job = caller.run("filter", input=[job["id"]], drop=[chats[0]["id"]], **choices)
        caller.report(job)
    job = caller.run("export", input=[job["id"]], to=to)
    caller.report(job)
    caller.download(job, out)

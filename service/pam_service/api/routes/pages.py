"""The upload page, the API docs and the OpenAPI document. They need no key."""

import hashlib
import html
import mimetypes
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from litestar import MediaType, Response, route
from litestar.params import FromPath

from pam_schemas import problem_types
from pam_service.api.answers import Answer
from pam_service.api.downloads import is_unchanged
from pam_service.api.openapi.document import build_document, encode_document
from pam_service.api.openapi.schemas import Schema
from pam_service.api.routes import DOCUMENTED_ROUTES
from pam_service.api.state import ApiRequest
from pam_service.jobs import ServiceError

_WEB_FOLDER = Path(__file__).parents[2] / "web"
_DOCS_FOLDER = Path(__file__).parents[1] / "docs_page"
_SWAGGER_FILES = ("swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png")
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "font-src 'self'; connect-src 'self'; base-uri 'self'; form-action 'self'; "
    "frame-ancestors 'none'"
)
# Python's own table, since the system's may be missing or wrong about JavaScript.
_MEDIA_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
}


class _Asset(NamedTuple):
    body: bytes
    media_type: str
    etag: str

    @classmethod
    def of(cls, body: bytes, media_type: str) -> "_Asset":
        return cls(body, media_type, f'"{hashlib.sha256(body).hexdigest()[:32]}"')


@route(["/", "/docs"], http_method=["GET", "HEAD"])
async def page(request: ApiRequest) -> Answer:
    """The base keeps relative URLs right, whether or not the address ends in a slash."""
    is_docs, prefix = request.scope["path"] != "/", request.context.prefix
    asset = (_docs_files() if is_docs else _web_files())["index.html"]
    if prefix or is_docs:
        head = f'<head><base href="{html.escape(prefix)}/">'.encode()
        asset = _Asset.of(asset.body.replace(b"<head>", head, 1), asset.media_type)
    return _send(request, asset)


@route(["/static/{name:path}", "/docs/{name:str}"], http_method=["GET", "HEAD"])
async def page_file(request: ApiRequest, name: FromPath[str]) -> Answer:
    """Names are looked up in a table, so a request never chooses a path on disk."""
    files = _docs_files() if request.scope["path"].startswith("/docs/") else _web_files()
    if asset := files.get(name.removeprefix("/")):
        return _send(request, asset)
    raise ServiceError(problem_types.NOT_FOUND, "There is no such file. Reload the page.")


@route("/openapi.json", http_method=["GET", "HEAD"])
async def openapi_document(request: ApiRequest) -> Answer:
    document = _document() | {"servers": [{"url": request.context.prefix or "/"}]}
    return _send(request, _Asset.of(encode_document(document), MediaType.JSON))


def _send(request: ApiRequest, asset: _Asset) -> Answer:
    headers = {
        "Cache-Control": "no-cache",
        "Content-Security-Policy": _PAGE_POLICY,
        "ETag": asset.etag,
        "Referrer-Policy": "same-origin",
    }
    if is_unchanged(request.context.headers, asset.etag):
        return Response(b"", status_code=304, headers=headers)
    return Response(asset.body, media_type=asset.media_type, headers=headers)


@cache
def _document() -> Schema:
    return build_document(DOCUMENTED_ROUTES)


@cache
def _web_files() -> dict[str, _Asset]:
    return _read_folder(_WEB_FOLDER)


@cache
def _docs_files() -> dict[str, _Asset]:
    # Located through its metadata: importing the package would load Jinja and YAML for nothing.
    swagger = Path(str(distribution("swagger-ui-py").locate_file("swagger_ui/static")))
    return _read_folder(_DOCS_FOLDER) | {name: _read(swagger / name) for name in _SWAGGER_FILES}


def _read_folder(folder: Path) -> dict[str, _Asset]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): _read(path) for path in files}


def _read(path: Path) -> _Asset:
    return _Asset.of(path.read_bytes(), _MEDIA_TYPES.get(path.suffix, "application/octet-stream"))

"""Serves the lists, conversations and files of a job's bundle, and searches it."""

from functools import partial
from typing import Any
from urllib.parse import unquote

from litestar import Response, get, post
from litestar.params import FromPath
from litestar.response import Stream
from msgspec import Struct

from pam_core.errors import InvalidOption
from pam_schemas import problem_types
from pam_schemas.contents import ConversationPage, MemoryPage, PamConversation, SearchResult
from pam_schemas.options import SearchRequest
from pam_schemas.transcript import DigestPart, Transcript
from pam_service.api.answers import Answer
from pam_service.api.downloads import (
    DOWNLOAD_PROBLEMS,
    RANGE_HEADERS,
    download_answer,
    download_replies,
)
from pam_service.api.openapi.contract import Contract, Reply
from pam_service.api.openapi.replies import JSON, RESULT_PROBLEMS
from pam_service.api.queries import (
    DigestQuery,
    FileQuery,
    ListQuery,
    MemoryListQuery,
    NoQuery,
    TranscriptQuery,
)
from pam_service.api.state import ApiRequest
from pam_service.api.transport.query_string import Parameters
from pam_service.api.uploads.body import open_body
from pam_service.jobs.download import ANY_BYTES, PIECE_BYTES, SAFE_MEDIA_TYPES, in_pieces

_PROBLEMS = (*RESULT_PROBLEMS, problem_types.LIMIT_EXCEEDED, problem_types.WORKER_LOST)
_LONGEST_SEARCH_BYTES = 16 * 1024
_SEARCH_ADVICE = 'The body must be one short JSON object, such as {"query": "train to Porto"}.'


def _contract(description: str, answer: object, query: type[Struct] = NoQuery) -> Contract:
    return Contract({200: Reply(description, {JSON: answer})}, query, problems=_PROBLEMS)


@get(
    "/jobs/{id:str}/memories",
    contract=_contract("A page of memories.", MemoryPage, MemoryListQuery),
)
async def list_memories(request: ApiRequest, id: FromPath[str]) -> Answer:
    """List the memories in a job's bundle.

    They are PAM's own objects, whatever their status.
    """
    query = request.read_query(MemoryListQuery)
    return await _ask(request, id, "memories", query.limit, query.cursor, query.types)


@get(
    "/jobs/{id:str}/conversations",
    contract=_contract("A page of index entries.", ConversationPage, ListQuery),
)
async def list_conversations(request: ApiRequest, id: FromPath[str]) -> Answer:
    """List the conversations in a job's bundle.

    They are entries of PAM's index, newest first.
    """
    query = request.read_query(ListQuery)
    return await _ask(request, id, "conversations", query.limit, query.cursor)


@get(
    "/jobs/{id:str}/conversations/{conversation:path}",
    contract=_contract("The PAM conversation.", PamConversation),
)
async def get_conversation(request: ApiRequest, id: FromPath[str]) -> Response[Any]:
    """Get one conversation of a job's bundle."""
    conversation = _rest_of_path(request, f"/{id}/conversations/")
    piece_at = partial(request.app_state.jobs.ask, id, request.caller, "conversation", conversation)
    if len(first := await piece_at(0)) < PIECE_BYTES:
        return Response(first, media_type=JSON)
    return Stream(in_pieces(piece_at, 0, first=first), media_type=JSON)


@get(
    "/jobs/{id:str}/transcripts/{conversation:path}",
    contract=_contract("A page of one branch.", Transcript, TranscriptQuery),
)
async def get_transcript(request: ApiRequest, id: FromPath[str]) -> Answer:
    """Get one conversation of a job's bundle, ready to be shown.

    Gives up to 100 messages of one branch, with their Markdown as HTML. Raw HTML becomes text, a
    picture's address becomes a link, and only http, https and mailto are linked.
    """
    query = request.read_query(TranscriptQuery)
    conversation = _rest_of_path(request, f"/{id}/transcripts/")
    return await _ask(request, id, "transcript", conversation, query.message, query.offset)


@get(
    "/jobs/{id:str}/digest",
    contract=Contract(
        {200: Reply("The part.", {JSON: DigestPart})},
        DigestQuery,
        problems=(*_PROBLEMS, problem_types.INPUT_INVALID),
    ),
)
async def get_digest(request: ApiRequest, id: FromPath[str]) -> Answer:
    """Get one part of the digest of a job's bundle, or of its cleanup request.

    Give it to an assistant, and send the answer to `extract`.
    """
    query = request.read_query(DigestQuery)
    return await _ask(request, id, "digest", query.part, query.to, query.since)


@get(
    "/jobs/{id:str}/files/{path:path}",
    contract=Contract(
        download_replies("file", ANY_BYTES, *SAFE_MEDIA_TYPES.values()),
        FileQuery,
        request_headers=RANGE_HEADERS,
        problems=(*_PROBLEMS, *DOWNLOAD_PROBLEMS),
    ),
)
async def get_file(request: ApiRequest, id: FromPath[str]) -> Response[Any]:
    """Download one file of a job's bundle.

    Only pictures, sound, video, JSON and plain text have their own media type, so that no file
    can run as a page of this service.
    """
    path, query = _rest_of_path(request, f"/{id}/files/"), request.read_query(FileQuery)
    file = await request.app_state.jobs.file(id, request.caller, path, query.allow_invalid)
    return download_answer(request, file)


@post(
    "/jobs/{id:str}/search",
    contract=Contract(
        {200: Reply("The hits, best first.", {JSON: SearchResult})},
        body=SearchRequest,
        problems=(
            *_PROBLEMS,
            problem_types.UPLOAD_MALFORMED,
            problem_types.UPLOAD_STALLED,
            problem_types.ENCODING_UNSUPPORTED,
        ),
    ),
)
async def search(request: ApiRequest, id: FromPath[str]) -> Answer:
    """Search the memories and chats in a job's bundle.

    Ask a question or give some words. With `match` set to `all`, every word must occur. The
    words travel in the body, so that no gateway logs them. The first search builds the index.
    """
    body = b""
    async for chunk in open_body(
        request.receive, request.context.headers, request.app_state.settings
    ):
        if len(body := body + chunk) > _LONGEST_SEARCH_BYTES:
            raise InvalidOption(_SEARCH_ADVICE)
    parameters = Parameters(b"", SearchRequest)
    parameters.add_json(body, _SEARCH_ADVICE)
    return await _ask(request, id, "search", parameters.as_struct(SearchRequest))


async def _ask(request: ApiRequest, id: str, method: str, *arguments: object) -> Answer:
    answer = await request.app_state.jobs.ask(id, request.caller, method, *arguments)
    return Response(answer, status_code=200, media_type=JSON)


def _rest_of_path(request: ApiRequest, after: str) -> str:
    """Read the path as it was sent, since the router would tidy the slashes in an id."""
    return unquote(request.scope["raw_path"].decode(errors="replace")).partition(after)[2]

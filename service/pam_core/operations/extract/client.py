"""Calls OpenAI's chat API. No error repeats a server's words, which may be the user's."""

import re
import ssl
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import monotonic, sleep, time
from typing import NamedTuple

import httpx2
import msgspec
from msgspec import Struct

from pam_core.errors import ModelContextTooSmall, ModelUnavailable
from pam_core.runtime import Model
from pam_core.spec.letters import UNSPACED

# The pause before each further try, unless the server names one.
_PAUSE_SECONDS = (1, 2, 4)
_LONGEST_PAUSE_SECONDS = 120
_CONNECT_SECONDS = 10
_LARGEST_ANSWER_BYTES = 4 << 20
_WORTH_A_RETRY = {408, 409, 429, 500, 502, 503, 504, 529}
_ABOUT_CONTEXT = re.compile(
    rb"context[ _](size|length|window)|too (long|many tokens)|maximum.{0,20}tokens", re.IGNORECASE
)
_ADVICE = {
    401: "Check PAM_MODEL_KEY.",
    403: "Check PAM_MODEL_KEY.",
    404: "Check PAM_MODEL, and that PAM_MODEL_URL ends as the server's base does, most often /v1.",
}
_UNTRUSTED = (
    "The certificate of the model's server is not trusted, or is for another name. If a private "
    "authority signed it, name that authority's file in SSL_CERT_FILE."
)
_DENSE = re.compile(f"[{UNSPACED}]")
_SMALLEST_CONTEXT_TOKENS = 256


class Refused(ModelUnavailable):
    """No other part would fare better."""


class Answer(NamedTuple):
    text: str
    was_cut: bool


class _Chunk(Struct):
    type: str = "text"
    text: str | None = None


class _Message(Struct):
    # Mistral's reasoning models give their thoughts and their answer as chunks.
    content: str | list[_Chunk] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class ChatClient:
    """It follows no redirect and uses no proxy, so the words go to the one address."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._deadline = monotonic() + model.total_seconds
        headers = {"Authorization": f"Bearer {model.key}"} if model.key else {}
        self._sampling = {"temperature": 0}
        self._http = httpx2.Client(
            headers=headers | {"Content-Type": "application/json", "Accept-Encoding": "identity"},
            verify=ssl.create_default_context(),  # which reads SSL_CERT_FILE
            trust_env=False,
        )

    def close(self) -> None:
        self._http.close()

    def complete(self, prompt: str) -> Answer:
        request = {"model": self._model.name, "messages": [{"role": "user", "content": prompt}]}
        pauses, time_outs = list(_PAUSE_SECONDS), 0
        while True:
            named_pause = None
            try:
                response, body = self._post(msgspec.json.encode(request | self._sampling))
                if (status := response.status_code) == 200:
                    return _answer(body, prompt)
                failure, named_pause = self._failure(status, body), _pause_in(response)
                if isinstance(failure, ModelContextTooSmall):
                    raise failure
                if status in (400, 422) and self._sampling:
                    self._sampling = {}  # Hosted reasoning models refuse any temperature.
                    continue
                if status not in _WORTH_A_RETRY:
                    raise failure
            except (httpx2.ConnectError, httpx2.InvalidURL) as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise Refused(_UNTRUSTED) from None
                failure = Refused("The model's server cannot be reached (PAM_MODEL_URL).")
            except (TimeoutError, httpx2.TimeoutException):
                time_outs += 1
                failure = ModelUnavailable("The model took too long (PAM_MODEL_TIMEOUT_SECONDS).")
            except httpx2.HTTPError as error:
                failure = ModelUnavailable(
                    f"The model's connection failed ({type(error).__name__})."
                )
            if not pauses or time_outs > 1:
                raise failure
            usual_pause = pauses.pop(0)
            pause = usual_pause if named_pause is None else named_pause
            if pause > min(_LONGEST_PAUSE_SECONDS, self._seconds_left()):
                raise Refused(f"{failure} There is no time to wait {pause:,.0f} s for it.")
            sleep(pause)

    def _seconds_left(self) -> float:
        if (left := self._deadline - monotonic()) <= 0:
            raise Refused("The job's time for the model ran out (PAM_MAX_JOB_SECONDS).")
        return left

    def _post(self, request: bytes) -> tuple[httpx2.Response, bytes]:
        seconds = min(self._model.timeout_seconds, self._seconds_left())
        deadline, body = monotonic() + seconds, bytearray()
        url = f"{self._model.url.rstrip('/')}/chat/completions"
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        with self._http.stream("POST", url, content=request, timeout=timeout) as response:
            for piece in response.iter_raw():
                body += piece
                if monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _LARGEST_ANSWER_BYTES:
                    raise ModelUnavailable("The model's answer is far too long.")
        return response, bytes(body)

    def _failure(self, status: int, body: bytes) -> ModelUnavailable | ModelContextTooSmall:
        if status == 413 or (status in (400, 422, 500) and _ABOUT_CONTEXT.search(body)):
            return ModelContextTooSmall(
                f"The model's context is too small for {self._model.part_chars:,} characters. "
                "Lower PAM_MODEL_PART_CHARS, or start the model with a longer context."
            )
        message = f"The model's server answered with status {status}."
        if status in _ADVICE or status < 400:
            return Refused(f"{message} {_ADVICE.get(status, 'Check PAM_MODEL_URL.')}")
        if status == 400:  # A server may object to the words of one part alone.
            message += " Check that PAM_MODEL names a chat model, and see that server's log."
        return ModelUnavailable(message)


def _pause_in(response: httpx2.Response) -> float | None:
    named = response.headers.get("Retry-After", "")
    with suppress(ValueError, OverflowError):
        if named.isdigit():
            return float(named)
        return max(parsedate_to_datetime(named).timestamp() - time(), 0)
    return None


def _answer(body: bytes, prompt: str) -> Answer:
    try:
        completion = msgspec.json.decode(body.decode(errors="replace"), type=_Completion)
        choice = completion.choices[0]
    except (msgspec.DecodeError, IndexError, RecursionError):
        raise ModelUnavailable(
            "The server's answer is not that of OpenAI's chat API. Check PAM_MODEL_URL."
        ) from None
    if choice.finish_reason == "content_filter":
        raise ModelUnavailable("The server's content filter held back an answer.")
    if isinstance(text := choice.message.content or "", list):
        text = "".join(chunk.text or "" for chunk in text if chunk.type == "text")
    tokens = (completion.usage and completion.usage.prompt_tokens) or 0
    return Answer(text, _was_cut(prompt, tokens) or choice.finish_reason == "length")


def _was_cut(prompt: str, tokens: int) -> bool:
    """Tell from the tokens that a server counted whether it cut the prompt without saying so."""
    # No tokenizer packs more than seven letters into a token, or three Chinese characters.
    dense = len(_DENSE.findall(prompt))
    fewest = dense / 3 + (len(prompt) - dense) / 7
    # Ollama cuts to half of its context and two or three tokens more.
    is_halved = tokens % 1024 in (2, 3) and len(prompt.encode()) > 5 * tokens
    return tokens >= _SMALLEST_CONTEXT_TOKENS and (tokens < fewest or is_halved)

"""The model client, against a scripted server."""

import json
import re
import ssl
import subprocess
import threading

import pytest

from pam_core.errors import ModelContextTooSmall, ModelUnavailable
from pam_core.operations.extract import client
from pam_core.runtime import Model, Runtime
from pam_core.sources import InputFile
from tests.support.model_server import completion, scripted_model
from tests.support.moving import as_input, bundle, conversation, message, run, store
from tests.support.service import free_port

# With parts of 2,000 characters, each chat is one part.
CHATS = bundle(
    store(),
    *(
        conversation(f"c{n}", [message("1", f"I keep {n} zebra finches. " + "so " * 150)])
        for n in range(5)
    ),
)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(client, "sleep", (slept := []).append)
    return slept


def proposing(prompt):
    if "<chats>" not in prompt:
        return "NO CHANGES"
    quote = re.search(r"I keep \d zebra finches", prompt)[0]
    return json.dumps({"type": "fact", "content": quote, "quote": quote})


def ask(url, on_progress=lambda _: None, **settings):
    model = Model(url=url, name="tiny", part_chars=2000, **settings)
    return run("extract", [as_input(CHATS)], Runtime(model=model, on_progress=on_progress)).report


def test_each_part_is_asked_about_with_progress():
    progress = []
    with scripted_model(lambda _, prompt: completion(proposing(prompt))) as model:
        report = ask(model.url, progress.append, key="k")

    assert (report.extraction.accepted, report.extraction.parts, report.warnings) == (5, 5, [])
    assert {(r.path, r.headers["Authorization"], r.body["model"]) for r in model.requests} == {
        ("/v1/chat/completions", "Bearer k", "tiny")
    }
    assert len({each.bytes_done for each in progress if each.phase == "asking the model"}) == 5


def test_with_an_answer_the_model_is_not_asked():
    with scripted_model(lambda *_: completion("")) as model:
        inputs = [as_input(CHATS), InputFile.of_bytes("answer.txt", b"Nothing found.")]
        run("extract", inputs, Runtime(model=Model(url=model.url, name="tiny")))

    assert model.requests == []


def test_retries_honour_retry_after(pauses):
    refusals = {1: (429, {}, {"Retry-After": "7"}), 2: (503, {}, {"Retry-After": "soon"})}
    with scripted_model(
        lambda n, prompt: refusals.get(n) or completion(proposing(prompt))
    ) as model:
        assert ask(model.url).extraction.accepted == 5

    assert pauses == [7, 2]


def test_a_part_that_fails_costs_that_part_and_its_words_are_not_repeated():
    def script(_, prompt):
        return (500, {"error": prompt}, {}) if "keep 1" in prompt else completion(proposing(prompt))

    with scripted_model(script) as model:
        report = ask(model.url)

    assert (report.extraction.accepted, report.extraction.parts_failed) == (4, 1)
    assert report.extraction.next_since == {}
    assert len(model.requests) == 4 + 4 + 1
    (warning,) = report.warnings
    assert warning.code == "model-parts-failed" and "zebra" not in repr(warning)


@pytest.mark.parametrize(
    ("answer", "error", "names", "requests"),
    [
        ((500, {}, {}), ModelUnavailable, "500", 12),
        ((401, {}, {}), ModelUnavailable, "PAM_MODEL_KEY", 1),
        ((307, {}, {"Location": "/elsewhere"}), ModelUnavailable, "PAM_MODEL_URL", 1),
        ((429, {}, {"Retry-After": "3600"}), ModelUnavailable, "3,600 s", 1),
        (
            (200, {"choices": [{"message": {}, "finish_reason": "content_filter"}]}, {}),
            ModelUnavailable,
            "content filter",
            3,
        ),
        ((200, "<html>", {}), ModelUnavailable, "PAM_MODEL_URL", 3),
        (
            (400, {"error": {"type": "exceed_context_size_error"}}, {}),
            ModelContextTooSmall,
            "PAM_MODEL_PART_CHARS",
            3,
        ),
    ],
)
def test_a_model_that_answers_nothing_is_given_up_with_the_cause(answer, error, names, requests):
    with scripted_model(lambda *_: answer) as model, pytest.raises(error, match=names):
        ask(model.url)

    assert len(model.requests) == requests


def test_a_model_that_is_away():
    with pytest.raises(ModelUnavailable, match="cannot be reached"):
        ask(f"http://127.0.0.1:{free_port()}/v1")


@pytest.mark.parametrize("limit", ["timeout_seconds", "total_seconds"])
def test_a_model_that_hangs_is_not_waited_for(limit):
    released = threading.Event()

    def script(*_):
        released.wait()
        return completion("")

    with scripted_model(script) as model, pytest.raises(ModelUnavailable, match="_SECONDS"):
        try:
            ask(model.url, **{limit: 0.05})
        finally:
            released.set()


@pytest.mark.parametrize("sign", [{"finish_reason": "length"}, {"usage": {"prompt_tokens": 256}}])
def test_a_context_that_ran_out_in_silence_is_told(sign):
    with scripted_model(lambda _, prompt: completion(proposing(prompt), **sign)) as model:
        report = run(
            "extract", [as_input(CHATS)], Runtime(model=Model(url=model.url, name="tiny"))
        ).report

    assert (report.extraction.accepted, report.counts) == (1, {"model-context": 2})


def test_a_model_that_refuses_a_temperature_is_asked_without():
    def script(number, prompt):
        if "temperature" in model.requests[number - 1].body:
            return 400, {"error": {"code": "unsupported_value"}}, {}
        return completion(proposing(prompt))

    with scripted_model(script) as model:
        assert ask(model.url).extraction.accepted == 5

    assert sum("temperature" in request.body for request in model.requests) == 1


def test_of_an_answer_in_chunks_only_the_text_counts():
    def script(_, prompt):
        draft = {"type": "text", "text": proposing(prompt).replace('"I keep', '"Draft', 1)}
        answer = {"type": "text", "text": proposing(prompt)}
        return completion([{"type": "thinking", "thinking": [draft]}, answer])

    with scripted_model(script) as model:
        account = ask(model.url).extraction

    assert (account.accepted, account.rejected) == (5, {})


@pytest.mark.parametrize(
    ("said", "tokens_each", "part_chars", "is_cut"),
    [
        ("我住在杭州已经十年了", 0.7, 8000, False),
        ("我住在杭州已经十年了", 0.7, 24000, True),
        ("Я живу в Казани давно ", 0.5, 8000, False),
        ("Я живу в Казани давно ", 0.5, 18000, True),
    ],
)
def test_a_usual_part_fits_ollama_and_its_cut_is_told(said, tokens_each, part_chars, is_cut):
    def ollama(_, prompt):
        tokens = int(sum(0.25 if letter.isascii() else tokens_each for letter in prompt))
        counted.append(tokens)
        return completion("", usage={"prompt_tokens": tokens if tokens < 4096 else 2050})

    chats = (conversation(f"c{n}", [message("1", f"{n} {said * 15}")]) for n in range(60))
    counted = []
    with scripted_model(ollama) as model:
        runtime = Runtime(model=Model(url=model.url, name="tiny", part_chars=part_chars))
        report = run("extract", [as_input(bundle(store(), *chats))], runtime).report

    assert (max(counted) >= 4096, "model-context" in report.counts) == (is_cut, is_cut)


def test_a_private_authority_is_named_in_the_environment(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=model -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    with scripted_model(lambda _, prompt: completion(proposing(prompt)), tls) as model:
        with pytest.raises(ModelUnavailable, match="SSL_CERT_FILE"):
            ask(model.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert ask(model.url).extraction.accepted == 5


@pytest.mark.parametrize(("text", "end"), [("I cannot help.", "stop"), ("NO CHANGES", "length")])
def test_chats_that_the_model_did_not_deal_with_are_not_passed_over_next_time(text, end):
    answer = {"choices": [{"message": {"content": text}, "finish_reason": end}]}

    with scripted_model(lambda *_: (200, answer, {})) as model:
        assert ask(model.url).extraction.next_since == {}

"""What callers rely on: a document's scan misses nothing, and results are stable."""

import json
from itertools import permutations
from random import Random
from urllib.parse import quote

import pytest

from pam_core.redaction import MARK, Redactor
from tests.redaction.test_tool_output import ADDRESS, LINES, VALUES, printed
from tests.support.labelled_texts import KINDS, filled, labelled_texts, unlabelled

WORDS = ["Ann", "Ada Lovelace", ADDRESS, "Zoë", 'the "Shed"', "田中", "a/b\\c"]
LABELLED = [unlabelled(text) for name in ("development", "second") for text in labelled_texts(name)]
KEYS = ["text", "id", "password", "api_key", "phone", "Authorization", "card", "a:", "parts", ""]
NOISE = ["", "", " ", "\n", '"', '",', ":", "\\", "\t", "é", "-", "x", "7", "]", "\n> ", "\ud800"]
HALVES = ["hunter22", 4155550132, "4155550132", 4111111111111111, "Basic dXNlcjpwYXNzMTIz", 1.5]
SPELLINGS = [
    *[str] * 6,
    quote,
    lambda text: json.dumps(text)[1:-1],
    lambda text: text.replace(" ", "\n"),
    lambda text: text.replace(" ", "\xa0"),
    lambda text: f"{text[:2]}<b>{text[2:]}</b>",
    lambda text: f"{text[:2]}\x1b[1m{text[2:]}",
    lambda text: f'{text[:3]}" + "{text[3:]}',
    lambda text: f"&#{ord(text[0])};{text[1:]}",
]


def some_value(random, depth=0):
    text = random.choice(SPELLINGS)(random.choice(random.choice([LABELLED, VALUES, WORDS])))
    cut = random.randrange(len(text))
    harmless = "".join(random.choices(NOISE[:-1], k=3))
    match random.randrange(8 if depth < 2 else 5):
        case 0:
            return random.choice(NOISE) + text + random.choice(NOISE)
        case 1:
            return printed(text.split(", "), random.choice(LINES))
        case 2:
            return random.choice(HALVES)
        case 3:
            return {"parts": [{"text": text[:cut], "n": [1]}, {}, {"text": text[cut:]}]}
        case 4:
            return harmless
        case 5:
            return [harmless, some_value(random, depth + 1)]
        case 6:
            return {text: None}
    return {harmless: harmless, random.choice(KEYS): some_value(random, depth + 1)}


def would_change(redactor, value, key=""):
    if isinstance(value, dict):
        return any(redactor.finds(k) or would_change(redactor, v, k) for k, v in value.items())
    if isinstance(value, list):
        texts = [each["text"] for each in value if isinstance(each, dict) and "text" in each]
        texts = [text for text in texts if key == "parts" and isinstance(text, str)]
        changed = redactor.redact_parts(texts) != texts
        return changed or any(would_change(redactor, each) for each in value)
    is_text = isinstance(value, str | int)
    return is_text and (redactor.finds(str(value)) or redactor.told_by_key(key, value))


@pytest.mark.parametrize("kind", [*KINDS.values(), "words"])
def test_the_scan_of_a_document_misses_nothing(kind, rounds=2500):
    random, changed, false_alarms = Random(kind), 0, 0
    redactor = Redactor(words=WORDS) if kind == "words" else Redactor([kind])
    for _ in range(rounds):
        value = random.choice([{random.choice(KEYS): some_value(random)}, some_value(random)])
        style = random.choice([{}, {"indent": 1}, {"separators": (",", ":")}])
        text = json.dumps(value, ensure_ascii=random.random() < 0.2, **style)
        answer = redactor.may_match(text.encode(errors="backslashreplace"))
        if would_change(redactor, value):
            changed += 1
            assert answer, text
        else:
            false_alarms += answer
    assert changed > rounds / 40 > false_alarms


def test_the_scan_clears_an_ordinary_message():
    message = {
        "id": "12345678-4111-1111-1111-415555013299",
        "created_at": "2026-03-01T10:15:00.123456+00:00",
        "metadata": {"time": 1772360100.123456, "token": None, "size": 41555501, "key": "a"},
        "text": 'Größe:\n```\nx = "a\\tb" % 20  # <b>@app.route</b>\n``` https://a.example/b%20c',
    }
    assert not Redactor(KINDS.values(), WORDS).may_match(json.dumps(message).encode())


def test_the_scan_reads_what_is_not_json_as_text():
    assert Redactor(["emails"]).may_match(b'[see] "a%40example.com\xff')
    assert not Redactor(["emails"]).may_match(b"[see] a at home \\ud83d")


def test_one_kind_after_another_gives_what_all_give_at_once():
    steps = [Redactor([kind]) for kind in KINDS.values()]
    for text in LABELLED:
        expected = Redactor(KINDS.values()).redact(text)
        for order in list(permutations(steps))[::5]:
            result = text
            for step in order:
                result = step.redact(result)
            assert result == expected


@pytest.mark.parametrize(
    "text",
    [
        "ann@example.com",
        "write to ann.lee@example.com.",
        "jo@ann.example",
        "jo@mail.ann",
        "password: Ann2024!x",
        filled("sk-ant-api03-‹30›9Ann9‹30›"),
        filled("-----BEGIN ‹›PRIVATE KEY-----↵‹30›+Ann+‹30›↵‹64›↵-----END PRIVATE KEY-----"),
    ],
)
def test_words_and_kinds_give_the_same_in_either_order(text):
    words, kinds = Redactor(words=["Ann"]), Redactor(KINDS.values())
    expected = Redactor(KINDS.values(), ["Ann"]).redact(text)
    assert expected.count(MARK) == 1
    assert kinds.redact(words.redact(text)) == words.redact(kinds.redact(text)) == expected


def test_redacted_texts_and_parts_stay_as_they_are():
    random, redactor = Random(1), Redactor(KINDS.values(), WORDS)
    for _ in range(1000):
        texts = [str(some_value(random, 2)) + random.choice(NOISE) for _ in range(2)]
        parts = redactor.redact_parts(texts)
        assert redactor.redact_parts(parts) == parts
        assert not any(map(redactor.finds, [*parts, redactor.redact("".join(texts))]))

import json
import subprocess
import sys
from random import Random
from urllib.parse import quote
from uuid import UUID

import pytest

from pam_core.redaction import MARK, SECRETS, Redactor
from tests.support.labelled_texts import KINDS, filled, labelled_texts, score, unlabelled

ALL = tuple(KINDS.values())


def test_the_development_set_has_no_error():
    result = score("development")
    assert min(result.labelled.values()) > 10
    assert result.wrong == []


def test_the_second_set_gets_no_worse():
    result = score("second")
    assert result.missed.total() <= 3, result.wrong
    assert result.false_hits.total() <= 4, result.wrong


@pytest.mark.parametrize("mark", [MARK, "REDACTED", "redacted"])
def test_labelled_texts_stay_json_and_are_redacted_once(mark):
    redactor = Redactor(ALL)
    for text in map(unlabelled, labelled_texts("development")):
        result = redactor.redact(json.dumps({"text": text}), mark)
        assert json.loads(result) == {"text": redactor.redact(text, mark)}
        assert redactor.redact(result, mark) is result


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("emails", "zoé@example.com"),
        ("phones", "+44 20 7946 0958"),
        ("cards", "4111 1111 1111 1111"),
        ("secrets", filled("sk-ant-api03-‹90›")),
        ("secrets", filled("AKIA‹A16›")),
    ],
)
@pytest.mark.parametrize(
    "escape",
    [
        quote,
        lambda text: quote(quote(text)),
        lambda text: "".join(f"&#x{ord(character):x};" for character in text),
        lambda text: "".join(f"\\u{ord(character):04x}" for character in text),
        lambda text: text.replace("-", "\\-").replace(".", "\\.").replace("+", "\\+"),
        lambda text: "\u200b".join(text),
    ],
)
def test_found_through_escapes(kind, value, escape):
    redactor = Redactor(ALL)
    assert redactor.redact(f"a%20b\\n{escape(value)} &lt;") == f"a%20b\\n{MARK} &lt;"
    assert redactor.counts == {kind: 1}


def test_ids_survive():
    random, redactor = Random(1), Redactor(ALL)
    for _ in range(3000):
        digits = "".join(random.choices(random.choice(["0123456789abcdef", "0123456789a"]), k=64))
        decimal = UUID("".join(random.choices("0123456789", k=32)))
        for text in (UUID(digits[:32]), decimal, digits, digits[:24], f"sha256:{digits}"):
            assert not redactor.finds(str(text)), text
            assert not redactor.finds(f"phone card {text}".upper()), text


def test_only_replacing_counts():
    redactor, text = Redactor(["emails"]), "a@example.com b@example.com +44 20 7946 0958"
    assert redactor.finds(text)
    assert not redactor.counts
    assert redactor.redact(text) == f"{MARK} {MARK} +44 20 7946 0958"
    assert redactor.counts == {"emails": 2}
    assert not Redactor()


@pytest.mark.parametrize(
    "shape",
    [
        *("ASIA‹A16›", "AccountKey=‹86›==", "gldt-‹20›", "glagent-‹50›", "GR1348941‹20›"),
        *("pypi-AgEIcHlwaS5vcmc‹70›", "sq0csp-‹43›", "M‹23›.‹6›.‹27›", "‹x32›-us12"),
    ],
)
def test_shapes_of_keys(shape):
    assert Redactor(["secrets"]).redact(filled(f"use {shape} here")) == f"use {MARK} here"


def test_has_secret():
    assert SECRETS.finds(filled("use ghp_‹36›"))
    assert not SECRETS.finds(f'password = "{MARK}", a@example.com')


@pytest.mark.slow
def test_ordinary_text_loads_no_slow_library():
    code = (
        "import sys; from pam_core.redaction import SECRETS;"
        "SECRETS.finds('https://example.com/a_rather_long_name_in_a_path');"
        "assert not {'phonenumbers', 'ahocorasick_rs'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "unit", ["1", "1 ", "@", "a@a.", " ", "%", "<", "<a ", "\\", "eyJ", "key="]
)
def test_long_runs_are_left_alone(unit):
    text = "john" + unit * 100_000
    assert Redactor(ALL, ["John Smith"]).redact(text) is text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("password: Xk9&mP2vLq8z", "password: [REDACTED]"),
        ("db:\n  password: marmalade\n", "db:\n  password: [REDACTED]\n"),
        ("  password: string\npassword: invalid", "  password: string\npassword: invalid"),
        ("user: bo pass: Xk9mP2vLq8z", "user: bo pass: [REDACTED]"),
        ("before this pass: `Plan_v7.pptx`", "before this pass: `Plan_v7.pptx`"),
        ("my password is Tr0ub4dor&3", "my password is [REDACTED]"),
        ("/login?password=Xk9mP2vLq8z&next=home", "/login?password=[REDACTED]&next=home"),
        ('{"password": "blue Tiger 42 lamp"}', '{"password": "[REDACTED]"}'),
        ('{"password": "must have 8 characters"}', '{"password": "must have 8 characters"}'),
    ],
)
def test_a_password_goes_whole(text, left):
    assert Redactor(["secrets"]).redact(text) == left

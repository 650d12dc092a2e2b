"""Matches go from what terminals and tools print, as they do from plain text."""

import json
import re
from functools import cache

import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from pam_core.redaction import MARK, Redactor
from tests.support.labelled_texts import KINDS, filled

ADDRESS = "12 Mill Lane, Ely, CB7 4AB"
VALUES = [
    "Ann",
    "Ada Lovelace",
    "ada@example.com",
    "415-555-0132",
    "+44 20 7946 0958",
    "4111111111111111",
    "4111 1111 1111 1111",
    filled("ghp_‹36›"),
    filled("AKIA‹A16›"),
]
LINES = [
    "{line}",
    "{n:6}→{line}",
    "{n:6}\t{line}",
    "{n}:{line}",
    "{n}: {line}",
    "{n}-{line}",
    "{n:4} | {line}",
    "{n:4} │ {line}",
    "{n:5} +{line}",
    "deploy/keys/id.pem:{line}",
    "./deploy/id.pem:{n}:{line}",
    "deploy/id.pem-{n}-{line}",
    "+{line}",
    "-{line}",
    "< {line}",
    "> > {line}",
    "# {line}",
    "// {line}",
    " * {line}",
    "-- {line}",
    "        {line}\r",
    "2026-03-01 10:15:{n:02},123 INFO {line}",
    "2026-03-01T10:15:{n:02}.5Z [debug] {line}",
    "Mar  1 10:15:{n:02} host app[311]: {line}",
    "web_1  | {line}",
    "\x1b[32m{n}\x1b[m\x1b[36m:\x1b[m{line}",
    "{n:6}→    # {line}",
]
CODE_LINES = ['    "{line}\\n" +', "  '{line}\\n'", '  "{line}",', 'key += "{line}\\n";']


def redactor():
    return Redactor(KINDS.values(), ["Ann", "Ada Lovelace", ADDRESS])


def printed(lines, form):
    return "\n".join(form.format(n=n, line=line) for n, line in enumerate(lines, 7))


@cache
def private_keys():
    keys = [rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())]
    kinds = formats.PrivateFormat
    pairs = [(key, kind) for key in keys for kind in (kinds.PKCS8, kinds.TraditionalOpenSSL)]
    pairs += [(ed25519.Ed25519PrivateKey.generate(), kind) for kind in (kinds.PKCS8, kinds.OpenSSH)]
    pem, plain = formats.Encoding.PEM, formats.NoEncryption()
    return [key.private_bytes(pem, kind, plain).decode().splitlines() for key, kind in pairs]


@pytest.mark.parametrize("form", LINES + CODE_LINES)
def test_no_line_of_a_private_key_is_left(form):
    for key in private_keys():
        for lines in (key, key[1:], key[:-1], key[1:-1], key[:3], key[-3:]):
            text = f"Here it is:\n{printed(lines, form)}\nIs that right?"
            result = redactor().redact(text)
            assert not [line for line in lines if line in result], result
            assert result.startswith("Here it is:\n")
            assert result.endswith("\nIs that right?")
            assert redactor().redact(result) is result


@pytest.mark.parametrize(
    "text",
    [
        "-----BEGIN CERTIFICATE-----↵‹64›↵‹64›↵-----END CERTIFICATE-----",
        "-----BEGIN PUBLIC KEY-----↵MIIBIjANBgkqhkiG9w0BAQEFAAOC‹36›↵-----END PUBLIC KEY-----",
        'pem.replace("-----BEGIN ‹›PRIVATE KEY-----", "").replaceAll(getResourceAsStream(), "")↵'
        '.replace("-----END PRIVATE KEY-----", "")',
    ],
)
def test_what_is_no_private_key_stays(text):
    assert not redactor().finds(filled(text))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            "-----BEGIN RSA ‹›PRIVATE KEY-----↵Proc-Type: 4,ENCRYPTED↵DEK-Info: AES-128-CBC,‹A32›↵↵"
            "‹64›↵‹8›↵-----END RSA PRIVATE KEY-----↵-----BEGIN CERTIFICATE-----↵MIID",
            "#\n-----BEGIN CERTIFICATE-----\nMIID",
        ),
        ("Private-Lines: 2↵‹64›↵‹9›=↵Private-MAC: ‹x40›↵ok, then", "Private-Lines: 2\n#\nok, then"),
    ],
)
def test_other_forms_of_private_keys(text, left):
    assert redactor().redact(filled(text)) == left.replace("#", MARK)


@pytest.mark.parametrize("form", LINES)
def test_values_go_from_printed_lines(form):
    lines = [*VALUES, "password: marmalade", *ADDRESS.split(", "), "4111 1111 1111", "1111"]
    result = redactor().redact(printed(lines, form))
    assert not re.search("Ann|Ada|ada|555|7946|111|ghp|AKIA|marmalade|Mill|Ely|CB7", result), result


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b", "\\x1B", "\\033", "\\e", "\\\\e", "^[", "␛"])
@pytest.mark.parametrize("code", ["[31m", "[1;38;5;208m", "[m", "[K", "[?25l", "(B"])
def test_values_go_through_terminal_codes(escape, code):
    code = escape + code
    for value in VALUES:
        for text in (value, value[:2] + code + value[2:]):
            assert redactor().redact(f"a {code}{text}{code} b") == f"a {code}{MARK}{code} b"
    text = f"{code}password{code}={code}Summer2024{code}"
    assert redactor().redact(text) == text.replace("Summer2024", MARK)
    assert json.loads(redactor().redact(json.dumps(text))) == text.replace("Summer2024", MARK)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("[31m4111111111111111[0m", "[31m#[0m"),
        ("card\x1b[20G4111111111111111\x1b[40G12", "card\x1b[20G#\x1b[40G12"),
        ("\x1b]8;;mailto:jo@example.com\x1b\\Jo\x1b]8;;\x1b\\", "#Jo\x1b]8;;\x1b\\"),
        ("\\e]0;title\\a415-555-0132", "\\e]0;title\\a#"),
        ("A\bAn\bnn\bn", "A\b#"),
        ("b'Ad\\xc3\\xa1 Lovelace'", "b'#'"),
        (filled('k = "ghp_‹9›" +\n  "‹27›"'), 'k = "#" +\n  "#"'),
        ("n = ('4111 1111 '\n  '1111 1111')", "n = ('# '\n  '#')"),
        ("jo [at] example [dot] com, jo(at)example.com", "#, #"),
    ],
)
def test_other_decorations(text, left):
    assert redactor().redact(text) == left.replace("#", MARK)

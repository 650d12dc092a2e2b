"""Finds keys and tokens that are known by their shape."""

import re
from collections.abc import Iterator

import re2

from pam_core.redaction.rewrites import GUTTER
from pam_core.redaction.spans import Finder, Span

_SHAPES = (
    r"sk-(?:proj|svcacct|admin|ant|or|None)-[\w-]{16,}",  # OpenAI, Anthropic, OpenRouter
    r"sk-[\w-]{0,24}[A-Za-z0-9]{20}",  # OpenAI's older keys, DeepSeek and many others
    r"AIza[\w-]{30}|GOCSPX-[\w-]{20}|ya29\.[\w.-]{20,}[\w-]|1//0[\w-]{40}",  # Google
    r"github_pat_\w{22}|gh[pousr]_[A-Za-z0-9]{20}",
    r"(?:hf|gsk|r8|npm|whsec|sbp|shpat|ntn|pcsk|lsv2_[a-z]{2}|do[por]_v1)_[A-Za-z0-9]{24}",
    r"(?:xai|pplx|tvly|nvapi)-[A-Za-z0-9]{24}|dckr_pat_[\w-]{20}",
    r"[rs]k_(?:live|test)_[A-Za-z0-9]{16}",  # Stripe
    r"xox[a-z](?:\.xox[a-z])?-[0-9][\w-]{16}|xapp-[0-9]-[\w-]{16}",  # Slack
    r"[0-9]{8,10}:AA[\w-]{33}|bot[0-9]{8,10}:[\w-]{35}",  # Telegram
    r"https://discord(?:app)?\.com/api/webhooks/[0-9]+/[\w-]{20}",
    r"eyJ[\w-]{8,}={0,2}\.[\w-]*={0,2}(?:\.[\w-]+={0,2}){1,3}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}",  # JWT
    r"AGE-SECRET-KEY-1[A-Z0-9]{50}",
    r"(?:A[KSB]IA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}|AccountKey=[A-Za-z0-9+/=]{88}",  # AWS, Azure
    r"(?:gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941)[\w-]{20}",  # GitLab
    r"pypi-AgE[\w-]{80}|SG\.[\w-]{22}\.[\w-]{43}|sq0csp-[\w-]{43}",  # PyPI, SendGrid, Square
    r"xox[abposr]-[0-9]+-\w|https://hooks\.slack\.com/services/T\w+/B\w+/\w",  # Slack
)
# Discord's and Mailchimp's have no prefix, and would slow the search for hints.
_UNPREFIXED = r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27}|[0-9a-z]{32}-us[0-9]"
_HINT = "|".join([*_SHAPES, r"\.[\w-]{6}\.[\w-]{27}|-us[0-9]"])
_KEY = re2.compile(f"(?:^|[^A-Za-z0-9])({'|'.join([*_SHAPES, _UNPREFIXED])})".encode())
_REST = re.compile(rb"[\w-]*+")
_EXAMPLE = re.compile(rb"(?i:x{12}|[-_]your[-_]|[-_]here$)|^[a-z]+(?:[-_][a-z]{1,15})+$")

# How the Base64 of a private key begins: RSA, PKCS #8, elliptic curves, OpenSSH.
_FIRST_LINE = (
    r"MII[\w+/]{3}IBA[AD][KA]|M(?:IG[HE]|C4C|IG2|IHu)A[gQ][EA][Aw]|MHcCAQEE|b3BlbnNzaC1rZXkt"
)
_PRIVATE = r" [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{0,5}"
_IN_BLOCK = re.compile(
    rf"(?P<begin>-{{0,5}} ?BEGIN{_PRIVATE}|Private-Lines: [0-9]+)|(?P<end>-{{4,5}} ?END{_PRIVATE})"
    rf"|(?P<other>-{{4}} ?(?:BEGIN|END) )|(?P<first>\+?(?:{_FIRST_LINE}))?[A-Za-z0-9+/]{{16,}}+=*+"
)
_SHORT_LAST_LINE = re.compile(
    rf"""[^\w\n]{{0,8}}\n\n?(?:(?a:{GUTTER})["']?[A-Za-z0-9+/]++=*+(?![^\r\n"'])|.{{0,200}}\w=+\B)"""
)
_MAX_GAP = 300  # characters between two lines of a key


def find(text: str) -> Iterator[Span]:
    data = text.encode("ascii", "replace")  # a byte for each character, so offsets agree
    position = 0
    while found := _KEY.search(data, position):
        start = found.start(1)
        # Many patterns stop after the shortest possible key.
        rest = _REST.match(data, found.end())
        position = rest.end() if rest else found.end()
        key = data[start:position].rstrip(b"_") if found[0][:1] == b"_" else data[start:position]
        if not _EXAMPLE.search(key):
            yield start, start + len(key)


def find_blocks(text: str) -> Iterator[Span]:
    """Find private keys: lines of Base64 near a key's start or end, whatever stands between."""
    for block in _blocks(text):
        first, last = block[0], block[-1]
        has_lines = any(not (each["begin"] or each["end"]) for each in block)
        if has_lines and (first["begin"] or first["first"] or last["end"]):
            rest = None if last["end"] else _SHORT_LAST_LINE.match(text, last.end())
            is_putty = first[0].startswith("Private-Lines")
            yield block[is_putty].start() + first[0].startswith(" "), (rest or last).end()


def _blocks(text: str) -> Iterator[list[re.Match[str]]]:
    block: list[re.Match[str]] = []
    for found in _IN_BLOCK.finditer(text):
        if not found.lastgroup and _is_name(found[0]):
            continue
        if block:
            gap = text[block[-1].end() : found.start()]
            # Headers may follow the first line, and a short line and a checksum precede the last.
            lines = 8 if block[-1]["begin"] or found["end"] else 2
            is_far = len(gap) > _MAX_GAP or gap.count("\n") > lines
            if is_far or block[-1]["end"] or found["begin"] or found["other"]:
                yield block
                block = []
        block += [] if found["other"] else [found]
    yield from [block] if block else ()


def _is_name(letters: str) -> bool:
    """Tell whether a run of Base64's letters is rather a path, or a name in code."""
    is_lower = sum(map(str.islower, letters)) + letters.count("/") >= 0.7 * len(letters)
    return is_lower and (len(letters) < 40 or "/" in letters)


FINDERS = (
    Finder(_HINT, find, every_reading=True),
    Finder(f"PRIVATE KEY|Private-Lines: |{_FIRST_LINE}", find_blocks),
)

"""Parsers for the text of settings. A message follows the variable's name and shows no secret."""

import re
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from urllib.parse import unquote, urlsplit

MIN_SECRET_LENGTH = 32


def whole(least: int, most: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        number = int(text) if re.fullmatch(r"[0-9]+(_[0-9]+)*", text) else -1
        if number < least or (most is not None and number > most):
            bounds = f"of {least} or more" if most is None else f"from {least} to {most}"
            raise ValueError(f"must be a whole number {bounds}, not {text!r}")
        return number

    return parse


positive = whole(1)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {text!r}")
        return text.lower()

    return parse


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def root_path(text: str) -> str:
    prefix = f"/{text.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/(?!\.+(/|$))[A-Za-z0-9._~-]+)*", prefix):
        raise ValueError(f"must be a plain path such as /pam, not {text!r}")
    return prefix


def networks(text: str) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(item, strict=False) for item in items(text))
    except ValueError:
        raise ValueError(
            f"must list addresses such as 10.0.0.5,10.1.0.0/16, not {text!r}"
        ) from None


def host_names(text: str) -> tuple[str, ...]:
    listed = items(text.lower())
    if not all(re.fullmatch(r"[\w.-]+|[0-9a-f]*(:[0-9a-f.]*){2,}", item) for item in listed):
        raise ValueError(
            f"must list host names such as pam.example.org, with no port or *, not {text!r}"
        )
    return listed


def origins(text: str) -> tuple[str, ...]:
    listed = tuple(item.rstrip("/") for item in items(text.lower()))
    if not all(re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/\s]+", item) for item in listed):
        raise ValueError(f"must list origins such as https://app.example.org, not {text!r}")
    return listed


def api_keys(text: str) -> tuple[tuple[str, str], ...]:
    parts = (item.partition(":") for item in items(text))
    pairs = tuple((name.strip(), key.strip()) for name, _, key in parts)
    if not all(name and key for name, key in pairs):
        raise ValueError("must have the form name:key,name:key")
    if len({key for _, key in pairs}) < len(pairs):
        raise ValueError("holds the same key twice")
    return pairs


def encryption_keys(text: str) -> tuple[str, ...]:
    keys = items(text)
    if not keys or any(len(key) < MIN_SECRET_LENGTH for key in keys):
        raise ValueError(
            f"must list secrets of {MIN_SECRET_LENGTH} characters or more. "
            "Make one with: openssl rand -base64 32"
        )
    return keys


def http_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", text):
        raise ValueError("must be an http:// or https:// address, without a password or a query")
    return text.rstrip("/")


def issuer_url(text: str) -> str:
    if not is_protected_url(url := http_url(text)):
        raise ValueError("must be a well-formed https:// address; http:// is for loopback alone")
    if "/.well-known/" in url:
        raise ValueError("must be the issuer's own address, without /.well-known/ and what follows")
    return url


def is_protected_url(url: str) -> bool:
    """Tell whether its answers are safe from anyone on the network."""
    return bool(_host_of(url)) and (url.startswith("https://") or is_loopback_url(url))


def is_loopback_url(url: str) -> bool:
    return is_loopback(_host_of(url))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def secret_in(file: str, *, is_also_set: bool) -> str:
    if is_also_set:
        raise ValueError("is set, and so is the variable without _FILE. Set one of them")
    try:
        text = path(file).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:  # the name is not shown: it may be the secret itself
        reason = getattr(error, "strerror", "it is not UTF-8")
        raise ValueError(f"must name a file that can be read ({reason})") from None
    if not text:
        raise ValueError("names an empty file")
    if re.search(r"^\s*(#+\s|(export )?PAM_\w+=)", text, re.MULTILINE):  # it would become a key
        raise ValueError("must name a file with the value alone, without comments or NAME=")
    return ",".join(text.splitlines())  # a list may have one item on each line


def _matching(pattern: str, must: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text, re.DOTALL):
            raise ValueError(f"must {must}")
        return text

    return parse


header_name = _matching("[A-Za-z0-9_-]+", "be a header name such as X-Forwarded-User")
header_value = _matching("[ -~]+", "be printable ASCII")
word = _matching(r"[!-+\--~]+", "be one word of printable ASCII, without commas")
redis_url = _matching("(rediss?|unix)://.*", "begin with redis://, rediss:// or unix://")


def storage_url(text: str) -> str:
    """Gives an `s3://` URL or an absolute path."""
    url = urlsplit(text)
    if url.scheme == "s3" and re.fullmatch(r"[\w.-]+", url.netloc) and not url.query:
        return text
    if url.scheme == "file" and url.netloc in ("", "localhost") and url.path:
        return str(path(unquote(url.path)))
    if "://" not in text:
        return str(path(text))
    raise ValueError(
        "must be a folder, file:///folder or s3://bucket/prefix. "
        "The S3 endpoint and credentials go in AWS_ENDPOINT_URL and the other AWS_* variables"
    )


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        return "" if parts.port == 0 else parts.hostname or ""
    except ValueError:  # a broken port or IPv6 address
        return ""


def items(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text.split(",") if item.strip())

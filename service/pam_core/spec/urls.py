"""Makes URLs as people and providers write them fit RFC 3986."""

import re
from contextlib import suppress
from ipaddress import IPv6Address
from urllib.parse import quote

# The split of RFC 3986, appendix B, with the scheme required and the authority taken apart.
_PARTS = re.compile(
    r"([A-Za-z][A-Za-z0-9+.-]*):(?://(?:([^/?#]*)@)?([^/?#]*?)(:[0-9]*)?(?=[/?#]|\Z))?"
    r"([^#]*)(?:#(.*))?",
    re.DOTALL,
)
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_SUB_DELIMITERS = "!$&'()*+,;="


def encode_url(url: str) -> str | None:
    """Percent-encode what must be, and nothing else. Give None unless the URL is absolute."""
    if not (parts := _PARTS.fullmatch(url.strip())):
        return None
    scheme, user, host, port, rest, fragment = parts.groups()
    user = "" if user is None else _escape(user, ":") + "@"
    authority = "" if host is None else f"//{user}{_encode_host(host)}{port or ''}"
    fragment = "" if fragment is None else "#" + _escape(fragment, ":@/?")
    return f"{scheme}:{authority}{_escape(rest, ':@/?')}{fragment}"


def _encode_host(host: str) -> str:
    with suppress(ValueError):
        if host.startswith("[") and host.endswith("]") and not IPv6Address(host[1:-1]).scope_id:
            return host
    return _escape(host, "")


def _escape(text: str, allowed: str) -> str:
    safe = _SUB_DELIMITERS + allowed + "%"
    return quote(_STRAY_PERCENT.sub("%25", text), safe=safe, errors="replace")

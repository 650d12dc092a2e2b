"""Asks an issuer for its name and its signing keys, and keeps them up to date."""

import asyncio
import ssl
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, Self, TypeVar

import httpx2
import jwt
import msgspec
import structlog

from pam_service.setting_values import is_loopback_url, is_protected_url

# The algorithms by the type and curve of their key. None has a secret that a verifier shares.
_ALGORITHMS_OF = {
    ("RSA", None): ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    ("EC", "P-256"): ("ES256",),
    ("EC", "P-384"): ("ES384",),
    ("EC", "P-521"): ("ES512",),
    ("OKP", "Ed25519"): ("EdDSA",),
    ("OKP", "Ed448"): ("EdDSA",),
}
ALGORITHMS = tuple(dict.fromkeys(name for names in _ALGORITHMS_OF.values() for name in names))
_PUBLIC_PARTS = ("kty", "kid", "crv", "n", "e", "x", "y")
_TIMEOUT_SECONDS = 4
_LONGEST_DOCUMENT_BYTES = 1 << 20
# However many tokens name unknown keys, fetches are at least this far apart.
_PAUSE_SECONDS = 1.0
T = TypeVar("T")
log = structlog.get_logger()


class IssuerFault(Exception):
    """Tells the operator why the issuer's keys cannot be fetched."""


class Published(NamedTuple):
    issuer: str  # exactly as tokens must name it
    keys: list[jwt.PyJWK]  # one for each algorithm that a key may be used with


class _Configuration(msgspec.Struct):
    issuer: str
    jwks_uri: str


class _KeySet(msgspec.Struct):
    keys: list[Any]


class KeyCache:
    """Enter it for the life of the application. While the issuer is away, the last keys stay."""

    def __init__(self, issuer_url: str, refresh_seconds: int) -> None:
        self.published = Published(issuer_url, [])
        self.fault: str | None = None  # of the last fetch
        self._issuer_url = issuer_url
        self._refresh_seconds = refresh_seconds
        self._wanted = asyncio.Event()
        self._next_fetch_ended = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._fetching = asyncio.create_task(self._keep_fetching())
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self._fetching.cancel()

    async def look_for_new_keys(self) -> None:
        """Waits for a fetch that begins after this call, so no published key is ever missed."""
        self._wanted.set()
        await self._next_fetch_ended.wait()

    async def _keep_fetching(self) -> None:
        while True:
            self._wanted.clear()
            ended, self._next_fetch_ended = self._next_fetch_ended, asyncio.Event()
            await self._fetch()
            ended.set()
            await asyncio.sleep(_PAUSE_SECONDS)
            with suppress(TimeoutError):  # no token tells that a key has been withdrawn
                async with asyncio.timeout(self._refresh_seconds - _PAUSE_SECONDS):
                    await self._wanted.wait()

    async def _fetch(self) -> None:
        before = self.fault
        try:
            self.published = await discover(self._issuer_url)
            self.fault = None if self.published.keys else "it publishes no usable signing key"
        except IssuerFault as error:
            self.fault = str(error)
        except Exception as error:  # the regular refresh must outlive it
            self.fault = type(error).__name__
        if self.fault and self.fault != before:
            log.warning("issuer unavailable", cause=self.fault)
        elif before and not self.fault:
            log.info("issuer is back")


async def discover(issuer_url: str) -> Published:
    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            # The environment may name a proxy, which has another loopback.
            httpx2.AsyncClient(
                verify=_trust(), trust_env=not is_loopback_url(issuer_url)
            ) as client,
        ):
            url = f"{issuer_url}/.well-known/openid-configuration"
            configuration = await _document(client, url, _Configuration)
            _check(configuration, issuer_url)
            key_set = await _document(client, configuration.jwks_uri, _KeySet)
    except TimeoutError:
        raise IssuerFault(f"no answer in {_TIMEOUT_SECONDS} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        raise IssuerFault(f"{type(error).__name__}: {error}") from None
    return Published(configuration.issuer, [key for jwk in key_set.keys for key in _keys_in(jwk)])


@cache
def _trust() -> ssl.SSLContext:
    """The system's authorities, or those of `SSL_CERT_FILE`. Loading them is slow."""
    return ssl.create_default_context()


def _check(configuration: _Configuration, issuer_url: str) -> None:
    if "{tenantid}" in configuration.issuer:
        raise IssuerFault("it serves many tenants; PAM_OIDC_ISSUER must hold your own tenant's id")
    if configuration.issuer.rstrip("/") != issuer_url:
        raise IssuerFault(f"it calls itself {configuration.issuer}, and so must PAM_OIDC_ISSUER")
    if not is_protected_url(configuration.jwks_uri):
        raise IssuerFault(f"its keys are not behind https, but at {configuration.jwks_uri}")


async def _document(client: httpx2.AsyncClient, url: str, shape: type[T]) -> T:
    body = bytearray()
    async with client.stream("GET", url, headers={"Accept": "application/json"}) as answer:
        if answer.status_code != 200:
            raise IssuerFault(f"{url} answers {answer.status_code}")
        async for chunk in answer.aiter_bytes():
            body += chunk
            if len(body) > _LONGEST_DOCUMENT_BYTES:
                raise IssuerFault(f"{url} has more than {_LONGEST_DOCUMENT_BYTES:,} bytes")
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise IssuerFault(f"{url} is not the JSON that OIDC asks for: {error}") from None


def _keys_in(jwk: Any) -> list[jwt.PyJWK]:
    """A set may also hold keys for encryption, weak keys, and kinds that are unknown here."""
    try:
        if jwk.get("use", "sig") != "sig" or "verify" not in jwk.get("key_ops", ["verify"]):
            return []
        public = {part: jwk[part] for part in _PUBLIC_PARTS if part in jwk}
        names = _ALGORITHMS_OF[jwk["kty"], jwk.get("crv")]
        keys = [jwt.PyJWK(public, name) for name in names if jwk.get("alg", name) == name]
    except (jwt.PyJWTError, AttributeError, KeyError, TypeError, ValueError):
        return []
    return [key for key in keys if not key.Algorithm.check_key_length(key.key)]

"""Decides who may call, by host name, origin, key, token or gateway."""

import hashlib
import hmac
from contextlib import AbstractAsyncContextManager, nullcontext
from ipaddress import ip_address

from pam_schemas import problem_types
from pam_service.api.transport.context import RequestContext, without_port
from pam_service.jobs import ServiceError
from pam_service.jobs.callers import LONGEST_NAME
from pam_service.settings import Settings


class Access:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key_digests = [(name, _digest(key.encode())) for name, key in settings.api_keys]
        self.lifespan: AbstractAsyncContextManager[object] = nullcontext()
        if settings.auth == "oidc":
            # Late, since no other mode needs its libraries.
            from pam_service.api.oidc.tokens import TokenChecker

            self._tokens = TokenChecker(settings)
            self.lifespan = self._tokens.keys

    def check_host(self, context: RequestContext) -> None:
        """Any web page can reach loopback by pointing a name of its own at it."""
        settings = self._settings
        if settings.auth is not None and not settings.allowed_hosts:
            return
        name = without_port(context.host.lower())
        if name in ("127.0.0.1", "localhost") or name in settings.allowed_hosts:
            return
        try:
            # Probes and scrapers call a deployment by its address, which no page can rebind.
            allowed = ip_address(name).is_loopback or settings.auth is not None
        except ValueError:
            allowed = name.endswith(".localhost")
        if not allowed:
            raise ServiceError(
                problem_types.HOST_NOT_ALLOWED,
                "The service does not answer to this host name. Call it as localhost, "
                "or add the name to PAM_ALLOWED_HOSTS.",
            )

    def check_site(self, context: RequestContext, method: str) -> None:
        """Browsers let any page POST anywhere, with the user's cookies and from their network."""
        origin = context.headers.get("origin")
        if method in ("GET", "HEAD") or _is_same_origin(context, origin):
            return
        # A page has no key unless it was given one. A token, though, may be added by a gateway.
        if self._settings.auth == "keys" and method != "OPTIONS":
            return
        if not {origin, "*"} & set(self._settings.cors_origins):
            raise ServiceError(
                problem_types.FORBIDDEN,
                "Pages of other sites may not call this service. "
                "Add the page's origin to PAM_CORS_ORIGINS.",
            )

    async def identify(self, context: RequestContext) -> None:
        """Sets the caller's name, where callers are identified."""
        context.was_checked = True
        if self._settings.auth == "keys":
            context.caller_name = self._holder_of_key(context)
        elif self._settings.auth == "gateway":
            context.caller_name = self._named_by_gateway(context)
        elif self._settings.auth == "oidc":
            if not (token := _bearer(context)):
                raise _no_bearer("an access token from your organisation's sign-in", "TOKEN")
            await self._tokens.identify(token, context)

    def _holder_of_key(self, context: RequestContext) -> str:
        given = _digest(_bearer(context).encode("latin-1"))
        # Digests have one length and every key is compared, so the time taken tells nothing.
        names = [name for name, digest in self._key_digests if hmac.compare_digest(digest, given)]
        if not names:
            raise _no_bearer("a valid API key from the operator", "KEY")
        return names[0]

    def _named_by_gateway(self, context: RequestContext) -> str:
        header = self._settings.gateway_header
        if not context.via_gateway:
            raise ServiceError(
                problem_types.UNAUTHENTICATED,
                "This request did not come through the gateway (PAM_TRUSTED_PROXIES). "
                "Call the service at the gateway's address.",
            )
        try:  # the context holds each header's bytes as Latin-1
            name = context.headers.get(header.lower(), "").encode("latin-1").decode()
        except UnicodeError:
            name = ""
        # Of two such headers, one may be the caller's own claim.
        if not name or "\n" in name or len(name) > LONGEST_NAME:
            raise ServiceError(
                problem_types.UNAUTHENTICATED,
                f"The gateway must name the caller in one {header} header (PAM_GATEWAY_HEADER), "
                "in UTF-8. Sign in at the gateway.",
            )
        return name


def _no_bearer(what: str, placeholder: str) -> ServiceError:
    detail = f"Send {what} as 'Authorization: Bearer {placeholder}'."
    return ServiceError(
        problem_types.UNAUTHENTICATED, detail, headers={"WWW-Authenticate": "Bearer"}
    )


def _bearer(context: RequestContext) -> str:
    scheme, _, credential = context.headers.get("authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def _is_same_origin(context: RequestContext, origin: str | None) -> bool:
    if site := context.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    if origin is None:  # no browser
        return True
    # Over plain HTTP browsers send Origin alone, and many gateways drop the port from Host.
    authority = origin.partition("://")[2]
    return context.host in (authority, without_port(authority))

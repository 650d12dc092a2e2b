"""Checks a bearer JWT, and tells whom it names."""

from collections.abc import Iterator
from typing import Any

import jwt

from pam_schemas import problem_types
from pam_service import audit
from pam_service.api.oidc.discovery import ALGORITHMS, KeyCache
from pam_service.jobs import ServiceError
from pam_service.jobs.callers import LONGEST_NAME
from pam_service.settings import Settings

_CLOCK_SKEW_SECONDS = 30
# No reason quotes the token.
_REASONS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired. Get a new one",
    jwt.ImmatureSignatureError: "is not valid yet. Check the clocks",
    jwt.exceptions.InvalidSubjectError: "has a 'sub' that is not text",
    jwt.exceptions.InvalidJTIError: "has a 'jti' that is not text",
    jwt.InvalidIssuerError: "is from another issuer, or version of it, than PAM_OIDC_ISSUER",
    jwt.InvalidAudienceError: "is for another audience (PAM_OIDC_AUDIENCE)",
}
# Entra ID has only the second.
_MARKS_OF_VERIFICATION = ("email_verified", "xms_edov")
_OTHER_KEYCLOAK_TYPES = ("refresh", "offline", "logout")
_NO_ACCESS_TOKEN = "is not an access token, as its 'typ' says"
_MALFORMED = "is not a well-formed, signed JWT. Opaque and encrypted tokens cannot be checked"


class TokenChecker:
    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer
        self.keys = KeyCache(settings.oidc_issuer, settings.oidc_refresh_seconds)
        self._audiences = settings.oidc_audience
        self._caller_claim = settings.oidc_caller_claim
        self._scope = settings.oidc_scope

    async def identify(self, token: str, request: audit.Request) -> None:
        """Sets the caller's name, also for a token that is then refused for its scope."""
        try:
            claims = await self._claims(token)
        except jwt.MissingRequiredClaimError as error:
            raise _invalid(f"lacks the claim '{error.claim}'") from None
        except (jwt.PyJWTError, RecursionError) as error:
            raise _invalid(_REASONS.get(type(error), _MALFORMED)) from None
        name = claims.get(self._caller_claim)
        if not isinstance(name, str) or not 0 < len(name) <= LONGEST_NAME:
            raise _invalid(
                f"must name the caller in the claim '{self._caller_claim}' "
                f"(PAM_OIDC_CALLER_CLAIM), as text of up to {LONGEST_NAME} characters"
            )
        if _is_unverified_address(self._caller_claim, claims):
            raise _invalid(
                "names the caller by an e-mail address that is not verified. It needs "
                "'email_verified' or 'xms_edov', or another claim in PAM_OIDC_CALLER_CLAIM"
            )
        request.caller_name = name
        if self._scope and self._scope not in _scopes_and_roles(claims):
            raise ServiceError(
                problem_types.FORBIDDEN,
                f"The token lacks the scope or role '{self._scope}' (PAM_OIDC_SCOPE).",
                headers={"WWW-Authenticate": 'Bearer error="insufficient_scope"'},
            )

    async def _claims(self, token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in ALGORITHMS:
            raise _invalid(f"must be signed with one of {', '.join(ALGORITHMS)}")
        kind = str(header.get("typ")).lower().removeprefix("application/")
        if kind.endswith("+jwt") and kind != "at+jwt":  # such as the notice of a logout
            raise _invalid(_NO_ACCESS_TOKEN)
        if (claims := self._verified(token, header)) is None:
            await self.keys.look_for_new_keys()
            claims = self._verified(token, header)
        if claims is not None:
            if str(claims.get("typ")).lower() in _OTHER_KEYCLOAK_TYPES:
                raise _invalid(_NO_ACCESS_TOKEN)
            if kind != "at+jwt" and _is_id_token(claims):
                raise _invalid("is an ID token. Send the access token that came with it")
            return claims
        known_ids = {key.key_id for key in self.keys.published.keys} - {None}
        if self.keys.fault and header.get("kid") not in known_ids:
            raise ServiceError(
                problem_types.ISSUER_UNAVAILABLE,
                "The token cannot be checked, since the issuer's keys cannot be fetched. "
                "Try again shortly; the service's log has the cause.",
            )
        raise _invalid("is not signed with a key of the issuer (PAM_OIDC_ISSUER)")

    def _verified(self, token: str, header: dict[str, Any]) -> dict[str, Any] | None:
        """Give None if no cached key made the signature. A token's own keys are never used."""
        issuer, keys = self.keys.published
        for key in keys:
            if key.algorithm_name != header["alg"] or header.get("kid") not in (None, key.key_id):
                continue
            try:
                return jwt.decode(
                    token,
                    key,
                    issuer=issuer,
                    audience=self._audiences,
                    leeway=_CLOCK_SKEW_SECONDS,
                    options={"require": ["iss", "aud", "exp"]},
                )
            except jwt.InvalidSignatureError:
                continue
        return None


def _is_id_token(claims: dict[str, Any]) -> bool:
    """No standard marks one, so this goes by what only ID tokens, or only access tokens, have."""
    stated = str(claims.get("typ") or claims.get("token_use")).lower()  # by Keycloak, by Cognito
    if stated in ("id", "bearer", "access"):
        return stated == "id"
    if claims.keys() & {"at_hash", "c_hash"}:
        return True
    if claims.keys() & {"scope", "scp"}:
        return False
    # Each access token of Entra ID names the program that asked for it.
    is_from_entra = claims.keys() >= {"tid", "ver"}
    return "nonce" in claims or (is_from_entra and not claims.keys() & {"azp", "appid", "idtyp"})


def _is_unverified_address(claim: str, claims: dict[str, Any]) -> bool:
    """Many issuers let people enter any address, and some use it as their user name too."""
    marks = [claims[mark] in (True, "true") for mark in _MARKS_OF_VERIFICATION if mark in claims]
    if "mail" in claim.lower():
        return not (marks and all(marks))
    return claim != "sub" and claims[claim] == claims.get("email") and not all(marks)


def _scopes_and_roles(claims: dict[str, Any]) -> Iterator[object]:
    for granted in map(claims.get, ("scope", "scp", "roles")):
        if isinstance(granted, str | list):
            yield from granted.split() if isinstance(granted, str) else granted


def _invalid(reason: str) -> ServiceError:
    return ServiceError(
        problem_types.UNAUTHENTICATED,
        f"The token {reason}.",
        headers={"WWW-Authenticate": 'Bearer error="invalid_token"'},
    )

"""Checks a bearer JWT, and tells whom it names."""

from typing import Any

import jwt

from pam_schemas import problem_types
from pam_service.api.oidc.discovery import ALGORITHMS
from pam_service.api.oidc.key_cache import KeyCache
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
    jwt.InvalidIssuerError: "is from another issuer (PAM_OIDC_ISSUER)",
    jwt.InvalidAudienceError: "is for another audience (PAM_OIDC_AUDIENCE)",
}
_MALFORMED = "is not a well-formed, signed JWT. Opaque and encrypted tokens cannot be checked"


class TokenChecker:
    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer
        self.keys = KeyCache(settings.oidc_issuer, settings.oidc_refresh_seconds)
        self._audiences = settings.oidc_audience
        self._caller_claim = settings.oidc_caller_claim

    async def caller_of(self, token: str) -> str:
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
        # Many issuers let people enter any address, and only mark it.
        if self._caller_claim == "email" and claims.get("email_verified") in (False, "false"):
            raise _invalid("has an e-mail address that the issuer has not verified")
        return name

    async def _claims(self, token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in ALGORITHMS:
            raise _invalid(f"must be signed with one of {', '.join(ALGORITHMS)}")
        kind = str(header.get("typ")).lower().removeprefix("application/")
        if kind.endswith("+jwt") and kind != "at+jwt":  # such as the notice of a logout
            raise _invalid("is not an access token, as its 'typ' says")
        if (claims := self._verified(token, header)) is None:
            await self.keys.look_for_new_keys()
            claims = self._verified(token, header)
        if claims is not None:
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
        """None if no cached key made the signature. Keys that a token brings are never used."""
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


def _invalid(reason: str) -> ServiceError:
    return ServiceError(
        problem_types.UNAUTHENTICATED,
        f"The token {reason}.",
        headers={"WWW-Authenticate": 'Bearer error="invalid_token"'},
    )

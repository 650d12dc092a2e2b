"""The check of tokens and the cache of keys, against an issuer that misbehaves on request."""

import asyncio
import base64
import hmac
import json
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pam_service.api.oidc import discovery
from pam_service.api.oidc.tokens import TokenChecker
from pam_service.jobs import ServiceError
from pam_service.settings import Settings
from tests.support.issuers import AUDIENCE, DISCOVERY, Key, MockIssuer, settings_for

pytestmark = pytest.mark.anyio
NOW = int(time.time())
HOURS = 10 * 3600
ID_TOKEN = "401 The token is an ID token"
ENTRA = {"tid": "tenant", "ver": "2.0"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def issuer():
    with MockIssuer() as running:
        yield running


@pytest.fixture(autouse=True)
def short_pause(monkeypatch):
    monkeypatch.setattr(discovery, "_PAUSE_SECONDS", 0.01)


@asynccontextmanager
async def checking(issuer, **settings):
    """Gives a function from a token to its caller's name, or to the status and detail."""
    checker = TokenChecker(Settings.from_env(settings_for(issuer) | settings))

    async def check(token):
        try:
            await checker.identify(token, request := SimpleNamespace())
            return request.caller_name
        except ServiceError as refusal:
            return f"{refusal.problem().status} {refusal.problem().detail}"

    async with checker.keys:
        yield check


def encoded(*parts):
    parts = (part if isinstance(part, bytes) else json.dumps(part).encode() for part in parts)
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


async def test_each_family_of_signatures_passes_with_one_fetch(issuer):
    keys = [Key("rsa", "RS256"), Key("pss", "PS384"), Key("edwards", "EdDSA"), Key(None)]
    issuer.publish(issuer.key.jwk(), *(key.jwk() for key in keys))
    async with checking(issuer) as check:
        assert [await check(issuer.token("ana", key)) for key in keys] == ["ana"] * 4
    assert issuer.asked == [DISCOVERY, "/keys"]


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"aud": ["other", AUDIENCE]}, "ana"),
        ({"aud": "second"}, "ana"),
        ({"iat": None, "header": {"typ": "at+JWT"}}, "ana"),
        ({"exp": NOW - HOURS}, "401 The token has expired"),
        ({"nbf": NOW + HOURS}, "401 The token is not valid yet"),
        ({"iat": NOW + HOURS}, "401 The token is not valid yet"),
        ({"exp": None}, "401 The token lacks the claim 'exp'"),
        ({"aud": None}, "401 The token lacks the claim 'aud'"),
        ({"iss": None}, "401 The token lacks the claim 'iss'"),
        ({"aud": AUDIENCE[:-1]}, "401 The token is for another audience"),
        ({"aud": [{}]}, "401 The token is for another audience"),
        ({"iss": "http://127.0.0.1"}, "401 The token is from another issuer"),
        ({"exp": "never"}, "401 The token is not a well-formed"),
        ({"exp": float("inf")}, "401 The token is not a well-formed"),
        ({"sub": 7}, "401 The token has a 'sub' that is not text"),
        ({"sub": None}, "401 The token must name the caller"),
        ({"sub": ""}, "401 The token must name the caller"),
        ({"sub": "a" * 513}, "401 The token must name the caller"),
        ({"header": {"typ": "logout+jwt"}}, "401 The token is not an access token"),
        ({"nonce": "n"}, ID_TOKEN),
        ({"at_hash": "h", "scope": "openid"}, ID_TOKEN),
        ({"c_hash": "h"}, ID_TOKEN),
        ({"nonce": "n", "scope": "pam"}, "ana"),
        ({"nonce": "n", "header": {"typ": "at+jwt"}}, "ana"),
        # Keycloak, then Cognito
        ({"typ": "ID", "azp": "page"}, ID_TOKEN),
        ({"typ": "Bearer", "azp": "page", "nonce": "n"}, "ana"),
        ({"typ": "Refresh", "scope": "pam"}, "401 The token is not an access token"),
        ({"typ": "Logout"}, "401 The token is not an access token"),
        ({"token_use": "id"}, ID_TOKEN),
        ({"token_use": "access"}, "ana"),
        # Entra ID, whose ID tokens have the audience and the roles of its access tokens
        (ENTRA | {"roles": ["pam"]}, ID_TOKEN),
        (ENTRA | {"azp": "page", "scp": "pam"}, "ana"),
        (ENTRA | {"azp": "daemon", "roles": ["pam"]}, "ana"),
        (ENTRA | {"appid": "daemon", "ver": "1.0"}, "ana"),
    ],
)
async def test_claims(issuer, changes, outcome):
    async with checking(issuer, PAM_OIDC_AUDIENCE=f"{AUDIENCE}, second") as check:
        assert (await check(issuer.token(**changes))).startswith(outcome)


async def test_clocks_may_differ_a_little(issuer):
    async with checking(issuer) as check:
        assert await check(issuer.token(exp=time.time() - 2, nbf=time.time() + 20)) == "ana"


async def test_forged_and_broken_tokens_are_refused(issuer):
    own, shared = Key("first"), b"s" * 32
    issuer.publish(issuer.key.jwk(), {"kty": "oct", "kid": "shared", "k": encoded(shared)})
    head, _, signature = issuer.token().split(".")
    claims = issuer.token("root").split(".")[1]
    pem = issuer.key.private.public_key().public_bytes(
        Encoding.PEM, PublicFormat.SubjectPublicKeyInfo
    )

    def with_secret(kid, secret):
        signed = f"{encoded({'alg': 'HS256', 'kid': kid})}.{claims}"
        return f"{signed}.{encoded(hmac.digest(secret, signed.encode(), 'sha256'))}"

    odd_headers = [{"alg": "none"}, {"alg": ["ES256"]}, {}, [], b"[" * 20_000, b"\xff"]
    odd_headers += [{"alg": "ES256", "kid": []}, {"alg": "ES256", "crit": ["x"], "x": 1}]
    tokens = [
        f"{head}.{claims}.{signature}",
        f"{head}.{claims}.",
        issuer.token(key=own),
        issuer.token(key=own, header={"jwk": own.jwk(), "jku": f"{issuer.url}/own-keys"}),
        with_secret("first", pem),
        with_secret("shared", shared),
        *(f"{encoded(header)}.{claims}." for header in odd_headers),
        *["opaque", "..", "a.b.c.d.e", "é.é.é", f"{issuer.token()}\nBearer {issuer.token()}"],
    ]
    async with checking(issuer) as check:
        assert [(await check(token))[:3] for token in tokens] == ["401"] * len(tokens)
    assert set(issuer.asked) == {DISCOVERY, "/keys"}


@pytest.mark.filterwarnings("ignore:The RSA key")
async def test_keys_that_are_not_for_this_signature_are_passed_over(issuer):
    weak, other, pinned = Key("weak", "RS256", 1024), Key("other"), Key("pinned", "PS256")
    junk = [None, 7, {}, {"kty": []}, {"kty": "RSA"}, {"kty": "RSA", "n": 1, "e": "!"}]
    unfit = [other.jwk(use="enc"), other.jwk(key_ops=["deriveKey"]), pinned.jwk(alg="RS256")]
    issuer.publish(*junk, *unfit, weak.jwk(), issuer.key.jwk())
    async with checking(issuer) as check:
        assert await check(issuer.token()) == "ana"
        for key in (weak, other, pinned):
            assert "not signed with a key of the issuer" in await check(issuer.token(key=key))


@pytest.mark.parametrize(
    ("claim", "more", "outcome"),
    [
        ("email", {"email_verified": True}, "a@example.org"),
        ("email", {"email_verified": "true"}, "a@example.org"),
        ("email", {"xms_edov": True}, "a@example.org"),
        ("email", {}, "not verified"),
        ("email", {"email_verified": False}, "not verified"),
        ("email", {"email_verified": "false"}, "not verified"),
        ("email", {"email_verified": ["true"]}, "not verified"),
        ("email", {"email_verified": True, "xms_edov": False}, "not verified"),
        ("email", {"email": None}, "must name the caller"),
        ("email", {"email": ["a"], "email_verified": True}, "must name the caller"),
        ("https://example.org/Mail", {}, "not verified"),
        ("preferred_username", {"email": "a@example.org", "email_verified": False}, "not verified"),
        (
            "preferred_username",
            {"email": "b@example.org", "email_verified": False},
            "a@example.org",
        ),
        ("oid", {}, "a@example.org"),
    ],
)
async def test_an_address_names_the_caller_only_if_it_is_verified(issuer, claim, more, outcome):
    async with checking(issuer, PAM_OIDC_CALLER_CLAIM=claim) as check:
        assert outcome in await check(issuer.token(**{claim: "a@example.org"} | more))


@pytest.mark.parametrize(
    ("claims", "outcome"),
    [
        ({"scope": "openid pam.use"}, "ana"),
        ({"scp": "pam.use"}, "ana"),
        ({"scp": ["pam.use"]}, "ana"),
        ({"scope": "openid", "roles": ["other", "pam.use"]}, "ana"),
        ({}, "403"),
        ({"scope": "pam.user no.pam.use PAM.USE"}, "403"),
        ({"scope": 7, "scp": {"pam.use": 1}, "roles": [["pam.use"], None]}, "403"),
        ({"roles": ["pam.use"], "nonce": "n"}, "401"),
    ],
)
async def test_a_scope_or_role_can_be_required(issuer, claims, outcome):
    async with checking(issuer, PAM_OIDC_SCOPE="pam.use") as check:
        assert (await check(issuer.token(**claims)))[:3] == outcome


async def test_an_issuer_of_many_tenants_is_explained(issuer):
    issuer.documents[DISCOVERY]["issuer"] = "https://login.example.org/{tenantid}/v2.0"
    with pytest.raises(discovery.IssuerFault, match="your own tenant"):
        await discovery.discover(issuer.url)


async def test_the_issuer_says_whether_its_name_ends_in_a_slash(issuer):
    issuer.documents[DISCOVERY]["issuer"] += "/"
    async with checking(issuer) as check:
        assert await check(issuer.token(iss=f"{issuer.url}/")) == "ana"
        assert "another issuer" in await check(issuer.token())


@pytest.mark.parametrize("kid", ["second", "first", None])
async def test_a_new_key_works_at_once(issuer, kid):
    async with checking(issuer) as check:
        assert await check(issuer.token()) == "ana"
        issuer.publish((new := Key(kid)).jwk())
        assert await check(issuer.token(key=new)) == "ana"
        assert (await check(issuer.token())).startswith("401")


async def test_a_withdrawn_key_stops_working_by_itself(issuer):
    async with checking(issuer, PAM_OIDC_REFRESH_SECONDS="1") as check, asyncio.timeout(30):
        assert await check(issuer.token()) == "ana"
        issuer.publish(Key("second").jwk())
        while (outcome := await check(issuer.token())) == "ana":
            await asyncio.sleep(0.05)
    assert outcome.startswith("401")


@pytest.mark.parametrize("is_away", [False, True])
async def test_unknown_keys_share_a_fetch_and_keep_no_new_key_out(issuer, is_away):
    junk = [issuer.token(key=Key(str(number))) for number in range(40)]
    async with checking(issuer) as check:
        await check(issuer.token())
        issuer.asked.clear()
        if is_away:
            issuer.documents["/keys"] = 503
        for fetches in range(1, 6):
            outcomes = await asyncio.gather(*map(check, junk))
            assert {outcome[:3] for outcome in outcomes} == {"503" if is_away else "401"}
            assert issuer.asked.count("/keys") == fetches
        issuer.publish((new := Key("new")).jwk())
        assert await check(issuer.token(key=new)) == "ana"


async def test_only_an_unknown_key_waits_for_the_pause_between_fetches(issuer, monkeypatch):
    monkeypatch.setattr(discovery, "_PAUSE_SECONDS", 1000)
    async with checking(issuer) as check:
        assert await check(issuer.token()) == "ana"
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(check(issuer.token(key=Key("junk"))), 0.1)
        assert await check(issuer.token()) == "ana"
    assert issuer.asked.count("/keys") == 1


@pytest.mark.parametrize(
    ("path", "document"),
    [
        (DISCOVERY, 404),
        (DISCOVERY, b"<html>Down for maintenance</html>"),
        (DISCOVERY, {"issuer": "https://other.example.org", "jwks_uri": "{url}/keys"}),
        (DISCOVERY, {"issuer": "{url}", "jwks_uri": "keys"}),
        ("/keys", 500),
        ("/keys", {"keys": "none"}),
        ("/keys", b'{"keys": []}'.ljust(2 << 20)),
    ],
)
async def test_an_issuer_that_fails_gives_503_and_cached_keys_go_on(issuer, path, document):
    if isinstance(document, dict):
        document = {name: value.format(url=issuer.url) for name, value in document.items()}
    sound, new = issuer.documents[path], Key("second")
    async with checking(issuer) as warm:
        assert await warm(issuer.token()) == "ana"
        issuer.documents[path] = document
        assert (await warm(issuer.token(key=new))).startswith("503")
        assert await warm(issuer.token()) == "ana"
        assert (await warm(issuer.token(key=Key("first")))).startswith("401")
    async with checking(issuer) as cold:
        assert (await cold(issuer.token())).startswith("503")
        issuer.documents[path] = sound
        assert await cold(issuer.token()) == "ana"


async def test_an_issuer_that_never_answers_gives_503(issuer, monkeypatch):
    monkeypatch.setattr(discovery, "_TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        async with checking(issuer, PAM_OIDC_ISSUER=url) as check:
            assert (await check(issuer.token())).startswith("503")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
async def test_over_https_the_issuers_certificate_must_be_trusted(tmp_path, monkeypatch):
    certify = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out certificate.pem"
    names = "-subj /CN=issuer -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{certify} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    monkeypatch.setattr(discovery, "_trust", discovery._trust.__wrapped__)
    with MockIssuer(tls) as issuer:
        async with checking(issuer) as check:
            assert (await check(issuer.token())).startswith("503")
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
            assert await check(issuer.token()) == "ana"

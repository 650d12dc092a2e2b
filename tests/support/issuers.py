"""OpenID Connect issuers on loopback: a real one, and one that does whatever a test wants."""

import json
import shutil
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.support.node import installed
from tests.support.service import Process, accepts_connections, free_port

AUDIENCE = "https://pam.example.org"
DISCOVERY = "/.well-known/openid-configuration"


class Key:
    def __init__(self, kid, algorithm="ES256", bits=2048):
        self.kid, self.algorithm = kid, algorithm
        if algorithm == "ES256":
            self.private = ec.generate_private_key(ec.SECP256R1())
        elif algorithm == "EdDSA":
            self.private = ed25519.Ed25519PrivateKey.generate()
        else:
            self.private = rsa.generate_private_key(65537, bits)

    def jwk(self, *, private=False, **members):
        key = self.private if private else self.private.public_key()
        jwk = jwt.get_algorithm_by_name(self.algorithm).to_jwk(key, as_dict=True)
        return jwk | ({"kid": self.kid} if self.kid else {}) | members


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def settings_for(issuer):
    return {"PAM_AUTH": "oidc", "PAM_OIDC_ISSUER": issuer.url, "PAM_OIDC_AUDIENCE": AUDIENCE}


class _Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        document = self.server.documents.get(self.path, 404)
        self.send_response(document if isinstance(document, int) else 200)
        self.end_headers()
        self.wfile.write(document if isinstance(document, bytes) else json.dumps(document).encode())

    def log_message(self, *_):
        pass


class MockIssuer(ThreadingHTTPServer):
    """`documents` has the JSON, bytes or status of each path, and `asked` the paths asked for."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Documents)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.key, self.asked = Key("first"), []
        self.documents = {DISCOVERY: {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}}
        self.publish(self.key.jwk())

    def publish(self, *jwks):
        self.documents["/keys"] = {"keys": jwks}

    def token(self, name="ana", key=None, header=None, **changes):
        """A claim of None is left out."""
        key, now = key or self.key, int(time.time())
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": name, "iat": now, "exp": now + 3600}
        claims = {claim: value for claim, value in (claims | changes).items() if value is not None}
        header = ({"kid": key.kid} if key.kid else {}) | (header or {})
        return jwt.PyJWS().encode(json.dumps(claims).encode(), key.private, key.algorithm, header)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.shutdown()
        self.server_close()


class RealIssuer(Process):
    """npm's `oidc-provider`. Its callers are clients, who sign in with a secret."""

    def __init__(self, folder, *callback):
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        command = [shutil.which("node"), "provider.js", self._port, *callback]
        super().__init__(installed("oidc", folder), command)

    def start_with(self, *keys):
        """The first key signs."""
        jwks = [key.jwk(private=True, key_ops=["sign", "verify"]) for key in keys]
        (self.folder / "keys.json").write_text(json.dumps({"keys": jwks}))
        self.start()
        self.wait_until(lambda: accepts_connections(self._port))

    def token(self, name="ana", resource=AUDIENCE):
        """Without a resource, it is opaque."""
        form = {"grant_type": "client_credentials"} | ({"resource": resource} if resource else {})
        answer = httpx.post(f"{self.url}/token", data=form, auth=(name, "secret"), trust_env=False)
        return answer.raise_for_status().json()["access_token"]


@contextmanager
def running_real_issuer(folder, *callback):
    issuer = RealIssuer(folder, *callback)
    try:
        issuer.start_with(Key("first", "RS256"))
        yield issuer
    finally:
        issuer.stop()

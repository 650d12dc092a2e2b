import pytest

from tests.support.calls import STORE, connection, problem, read_response, request_head


@pytest.mark.parametrize(
    ("target", "code", "named"),
    [
        ("validate?stirct=true", "parameter-unknown", "stirct"),
        ("validate?provider=claude", "parameter-unknown", "provider"),
        ("validate?strict=maybe", "parameter-invalid", "strict"),
        ("validate?strict=", "parameter-invalid", "strict"),
        ("validate?strict=true&strict=false", "parameter-invalid", "strict"),
        ("validate?format=yaml", "parameter-invalid", "sarif"),
        ("validate?wait=-1", "parameter-invalid", "wait"),
        ("validate?wait=nan", "parameter-invalid", "wait"),
        ("validate?ignore=content-hash,no-such-rule", "parameter-invalid", "no-such-rule"),
        ("validate?filename=%ff", "parameter-invalid", "UTF-8"),
        ("convert?provider=nobody", "parameter-invalid", "provider"),
        ("convert?importer=nothing", "parameter-invalid", "importer"),
        ("convert?owner_id=", "parameter-invalid", "owner_id"),
        ("render?max_chars=0", "parameter-invalid", "max_chars"),
        ("render?max_chars=1.5", "parameter-invalid", "max_chars"),
        ("render?types=fact,rumour", "parameter-invalid", "types"),
    ],
)
def test_a_bad_parameter_is_named(client, target, code, named):
    assert named in problem(client.post(f"/v1/{target}", content=STORE), 400, code)["detail"]


@pytest.mark.parametrize("path", ["/v1/rules", "/v1/jobs/0", "/v1/jobs/0/bundle"])
def test_other_routes_refuse_unknown_parameters_too(client, path):
    problem(client.get(path, params={"colour": "red"}), 400, "parameter-unknown")


def test_a_list_may_be_repeated_or_comma_separated(client):
    codes = [rule["code"] for rule in client.get("/v1/rules").json()]
    stale = STORE.replace(b'"content": "', b'"content": "Edited. ')
    assert not client.post("/v1/validate", content=stale).json()["valid"]
    for ignore in (codes, ", ".join(codes)):
        assert client.post("/v1/validate", content=stale, params={"ignore": ignore}).json()["valid"]


@pytest.mark.parametrize("route", ["convert", "repair", "merge"])
def test_signing_without_a_key_is_refused(idle_client, route):
    response = idle_client.post(f"/v1/{route}?sign=true", content=STORE)
    assert "PAM_SIGNING_KEY_FILE" in problem(response, 422, "signing-key-unusable")["detail"]


def test_options_are_checked_before_the_body_is_read(service):
    with connection(service) as sock:
        sock.sendall(request_head("/v1/convert?provider=nobody", {"Content-Length": 10**9}))
        problem(read_response(sock), 400, "parameter-invalid")

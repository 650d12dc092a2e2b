import httpx
import pytest

from tests.support.calls import (
    EXPORT,
    STORE,
    connection,
    problem,
    read_response,
    request_head,
    service_without_workers,
)
from tests.support.contract import checking_client
from tests.support.tus import begin

FRIEND = "https://app.example.org"
STRANGER = "https://elsewhere.example"


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def user(name):
    return {"X-Forwarded-User": name}


@pytest.fixture(scope="module")
def keyed_service(tmp_path_factory):
    with service_without_workers(
        tmp_path_factory.mktemp("keys"),
        PAM_AUTH="keys",
        PAM_API_KEYS="ana:ana-key,ana:ana-spare,ben:ben-key,cy:cy-key",
        PAM_CORS_ORIGINS=FRIEND,
        PAM_ROOT_PATH="/tools/pam",
    ) as running:
        yield running


@pytest.fixture(scope="module")
def keyed(keyed_service):
    with checking_client(keyed_service.url) as checked:
        yield checked


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with (
        service_without_workers(
            tmp_path_factory.mktemp("gateway"),
            PAM_AUTH="gateway",
            PAM_TRUSTED_PROXIES="127.0.0.1",
            PAM_ALLOWED_HOSTS="pam.example.org",
            PAM_ADMINS="Åsa",
        ) as running,
        checking_client(running.url) as checked,
    ):
        yield checked


@pytest.mark.parametrize(
    "host", ["localhost:1", "LOCALHOST", "127.0.0.1", "[::1]:80", "a.localhost"]
)
def test_loopback_answers_to_its_own_names(client, host):
    assert client.get("/v1/rules", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["elsewhere.example", "localhost.example", "192.0.2.1", "["])
def test_loopback_refuses_other_names(client, host):
    problem(client.get("/v1/rules", headers={"Host": host}), 400, "host-not-allowed")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": STRANGER},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_may_not_post(client, headers):
    problem(client.post("/v1/validate", content=STORE, headers=headers), 403, "forbidden")


def test_our_own_page_may_post(service, client):
    for headers in ({"Origin": service.url}, {"Sec-Fetch-Site": "same-origin"}):
        assert client.post("/v1/validate", content=STORE, headers=headers).status_code == 200


def test_cors_is_off_by_default(client):
    response = client.get("/v1/rules", headers={"Origin": STRANGER})
    assert "access-control-allow-origin" not in response.headers


def test_cors_admits_the_configured_origin_alone(keyed):
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = keyed.options("/v1/convert", headers=asking | {"Origin": FRIEND})
    assert preflight.headers["access-control-allow-origin"] == FRIEND
    assert "authorization" in preflight.headers["access-control-allow-headers"].lower()
    refused = keyed.get("/v1/rules", headers={"Origin": FRIEND})
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, FRIEND)
    assert "location" in refused.headers["access-control-expose-headers"].lower()
    problem(keyed.options("/v1/convert", headers=asking | {"Origin": STRANGER}), 403, "forbidden")


def test_jobs_are_not_listed_to_unidentified_callers(client):
    problem(client.get("/v1/jobs"), 403, "forbidden")


@pytest.mark.parametrize(
    "header", [None, b"Bearer", b"Bearer ana", b"Bearer ana-key2", b"Basic ana-key", b"Bearer \xff"]
)
def test_a_wrong_key_is_refused(keyed, header):
    headers = {"Authorization": header} if header else {}
    response = keyed.post("/v1/validate", content=STORE, headers=headers)
    problem(response, 401, "unauthenticated")
    assert response.headers["www-authenticate"] == "Bearer"


def test_a_caller_without_a_key_is_refused_before_the_body(keyed_service):
    with connection(keyed_service) as sock:
        sock.sendall(request_head("/v1/convert", {"Content-Length": 10**9}))
        problem(read_response(sock), 401, "unauthenticated")


@pytest.mark.parametrize("path", ["/healthz", "/metrics", "/openapi.json", "/docs", "/"])
def test_probes_and_pages_need_no_key(keyed, path):
    assert keyed.get(path).status_code == 200


def test_a_job_exists_for_its_owner_alone(keyed, gateway):
    for api, owner, same, other in [
        (keyed, bearer("ana-key"), bearer("ana-spare"), bearer("ben-key")),
        (gateway, user("ana"), user("ana"), user("ben")),
    ]:
        links = api.post("/v1/convert", content=EXPORT, headers=owner).json()["links"]
        for name in ("self", "report", "bundle"):
            problem(api.get(links[name], headers=other), 404, "job-not-found")
        problem(api.delete(links["self"], headers=other), 404, "job-not-found")
        assert api.get("/v1/jobs", headers=other).json()["jobs"] == []
        assert api.delete(links["self"], headers=same).status_code == 204


def test_jobs_are_paged_newest_first(keyed):
    key = bearer("cy-key")
    made = [keyed.post("/v1/convert", content=EXPORT, headers=key).json()["id"] for _ in range(3)]
    first = keyed.get("/v1/jobs?limit=2", headers=key).json()
    second = keyed.get("/v1/jobs", params={"cursor": first["next_cursor"]}, headers=key).json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == made[::-1]
    assert second["next_cursor"] is None
    problem(keyed.get("/v1/jobs?cursor=x", headers=key), 400, "parameter-invalid")


@pytest.mark.parametrize("headers", [[], [*user("ana").items(), *user("ben").items()]])
def test_the_gateway_must_name_one_caller(gateway, headers):
    problem(gateway.get("/v1/jobs", headers=headers), 401, "unauthenticated")


def test_only_the_gateway_is_believed(gateway):
    elsewhere = httpx.HTTPTransport(local_address="127.0.0.2")
    claims = user("ana") | {"X-Forwarded-For": "127.0.0.1"}
    with checking_client(gateway.base_url, transport=elsewhere) as stranger:
        try:
            response = stranger.get("/v1/jobs", headers=claims)
        except httpx.ConnectError:
            pytest.skip("loopback has one address on this system")
    problem(response, 401, "unauthenticated")


def test_a_gateway_forwards_the_host_and_the_prefix(gateway):
    forwarded = user("dee") | {
        "X-Forwarded-Host": "pam.example.org",
        "X-Forwarded-Prefix": "/pam/",
        "Origin": "https://pam.example.org",
    }
    response = gateway.post("/v1/convert", content=EXPORT, headers=forwarded)
    assert response.headers["location"].startswith("/pam/v1/jobs/")
    odd = forwarded | {"X-Forwarded-Prefix": "//elsewhere.example"}
    assert gateway.get("/openapi.json", headers=odd).json()["servers"] == [{"url": "/"}]
    unlisted = forwarded | {"X-Forwarded-Host": "elsewhere.example"}
    problem(gateway.get("/v1/rules", headers=unlisted), 400, "host-not-allowed")


def test_forwarded_headers_from_anyone_else_are_ignored(client):
    claims = {"X-Forwarded-Prefix": "/pam", "X-Forwarded-Host": "elsewhere.example"}
    assert client.get("/openapi.json", headers=claims).json()["servers"] == [{"url": "/"}]


@pytest.mark.parametrize("arriving", ["", "/tools/pam"], ids=["stripped", "kept"])
def test_a_prefix_appears_in_links_redirects_and_pages(keyed, arriving):
    key = bearer("ana-key")
    response = keyed.post(f"{arriving}/v1/convert?download=true", content=EXPORT, headers=key)
    job = response.json()
    assert job["links"]["self"] == f"/tools/pam/v1/jobs/{job['id']}"
    assert response.headers["location"].startswith(f"{job['links']['self']}/bundle?")
    assert keyed.get(f"{arriving}/v1/jobs", headers=key).json()["jobs"][0]["links"] == job["links"]
    assert keyed.get(f"{arriving}/openapi.json").json()["servers"] == [{"url": "/tools/pam"}]
    for page in ("", "/", "/docs", "/docs/"):
        assert '<base href="/tools/pam/">' in keyed.get(arriving + page or "/").text


def test_an_uploads_location_has_the_gateways_prefix(gateway):
    answer = begin(gateway, 1, **user("ana"), **{"X-Forwarded-Prefix": "/from/gateway"})
    assert answer.headers["Location"].startswith("/from/gateway/v1/uploads/u")


def test_a_name_beyond_ascii_can_administer_and_be_erased(gateway):
    begin(gateway, 1, **user("Zoë".encode()))
    answer = gateway.delete("/v1/jobs", params={"caller": "Zoë"}, headers=user("Åsa".encode()))
    assert answer.headers["PAM-Uploads-Erased"] == "1"


def test_a_gateways_name_is_utf8(gateway):
    answer = gateway.get("/v1/capabilities", headers=user("Zoë".encode()))
    assert answer.json()["caller"] == "Zoë"
    answer = gateway.get("/v1/capabilities", headers=user("Zoë".encode("latin-1")))
    assert "UTF-8" in problem(answer, 401, "unauthenticated")["detail"]

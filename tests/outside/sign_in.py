"""Signs people in through deploy/oauth2-proxy.cfg: python -m tests.outside.sign_in

It needs `oauth2-proxy`, as from conda-forge, and Chromium on PATH. The issuer is `oidc-provider`.
"""

import re
import shutil
import ssl
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from tests.browser.tab import Tab
from tests.support.calls import EXPORT, ROOT, ended_job
from tests.support.issuers import running_real_issuer
from tests.support.service import Process, accepts_connections, free_port, running_service
from tests.support.tus import uploaded


def gateway(folder, port, issuer, service):
    """Only addresses and paths differ from the shipped file."""
    folder.mkdir()
    shipped = (ROOT / "deploy/oauth2-proxy.cfg").read_text()
    for theirs, ours in {
        "https://id.example.org/realms/staff": issuer.url,
        "https://pam.example.org": f"https://127.0.0.1:{port}",
        '":443"': f'"127.0.0.1:{port}"',
        "http://127.0.0.1:8000": service.url,
        "/etc/oauth2-proxy": str(folder),
    }.items():
        assert theirs in shipped
        shipped = shipped.replace(theirs, ours)
    (folder / "gateway.cfg").write_text(shipped)
    (folder / "client-secret").write_text("secret")
    (folder / "cookie-secret").write_text("0123456789abcdef" * 2)
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
    names = "-subj /CN=gateway -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
    return Process(folder, [shutil.which("oauth2-proxy"), "--config", "gateway.cfg"])


def sign_in(client, name):
    """Fills in the issuer's two forms, and ends on the page."""
    answer = client.get("/")
    for form in ({"prompt": "login", "login": name, "password": "any"}, {"prompt": "consent"}):
        answer = client.post(re.search('action="(.+?)"', answer.text)[1], data=form)
    assert (answer.status_code, answer.url.host, answer.url.path) == (200, "127.0.0.1", "/")
    return client


def check_the_api(new_client):
    forged = {"X-Forwarded-User": "root"}
    assert new_client().get("/v1/jobs", headers=forged).status_code == 401
    ana, ben = sign_in(new_client(), "ana"), sign_in(new_client(), "ben")
    assert ana.get("/v1/capabilities", headers=forged).json()["caller"] == "ana"
    job = ended_job(ana, content=b"", input=uploaded(ana, EXPORT.ljust(3 << 20)))
    assert ana.get(job["links"]["bundle"]).content.startswith(b"PK")
    assert ben.get(job["links"]["bundle"]).status_code == 404
    assert ben.delete("/v1/jobs?caller=ana", headers=forged).status_code == 403
    return ana, job


def check_the_page(url, client):
    """The browser takes over the session, since the issuer's forms would load a font from afar."""
    session = [cookie for cookie in client.cookies.jar if cookie.name.startswith("_oauth2_proxy")]
    cookies = [{"name": cookie.name, "value": cookie.value, "url": url} for cookie in session]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(ignore_https_errors=True)
        context.add_cookies(cookies)
        tab = Tab(context.new_page(), url)
        tab.page.goto(url)
        tab.choose(ROOT / "examples/chatgpt-export.json")
        tab.step("Take")
        assert tab.store()["memories"]
        assert tab.complaints == []


def main():
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    settings = {"PAM_AUTH": "gateway", "PAM_TRUSTED_PROXIES": "127.0.0.1", "PAM_ADMINS": "root"}
    with ExitStack() as stack:
        start = stack.enter_context
        folder = Path(start(tempfile.TemporaryDirectory()))
        issuer = start(running_real_issuer(folder / "issuer", f"{url}/oauth2/callback"))
        service = start(running_service(folder / "service", **settings))
        proxy = start(gateway(folder / "gateway", port, issuer, service))
        proxy.wait_until(lambda: accepts_connections(port))
        trust = ssl.create_default_context(cafile=folder / "gateway/certificate.pem")

        def new_client():
            options = {"follow_redirects": True, "trust_env": False, "timeout": 90}
            return start(httpx.Client(base_url=url, verify=trust, **options))

        ana, job = check_the_api(new_client)
        before = len(service.events("job queued", caller="ana"))
        check_the_page(url, ana)
        assert len(service.events("job queued", caller="ana")) > before
        assert job["id"] not in proxy.log()
    print("Two people signed in, each saw only their own jobs, and the page gave a bundle.")


if __name__ == "__main__":
    main()

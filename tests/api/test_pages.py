import re

import pytest


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_a_page_loads_from_this_service_alone(client, path):
    page = client.get(path)
    policy = page.headers["content-security-policy"]
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy

    files = re.findall(r'<(?:script|link)[^>]+(?:src|href)="([^"]+)"', page.text)
    assert files
    for name in files:
        response = client.get(f"/{name}").raise_for_status()
        assert response.headers["content-type"].startswith(
            ("text/css", "text/javascript", "image/")
        )
        known = {"If-None-Match": response.headers["etag"]}
        assert client.get(f"/{name}", headers=known).status_code == 304


@pytest.mark.parametrize("name", ["..%2Fsettings.py", "%2E%2E/settings.py", "%00", ""])
def test_nothing_but_the_pages_own_files_is_served(client, name):
    assert client.get(f"/static/{name}").status_code == 404

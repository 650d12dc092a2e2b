import pytest

from tests.support.service import running_service


@pytest.fixture(scope="session")
def deployment(tmp_path_factory):
    """The variables that lead a client to a service with keys, under a prefix."""
    with running_service(
        tmp_path_factory.mktemp("deployment"),
        PAM_AUTH="keys",
        PAM_API_KEYS="ana:ana-key",
        PAM_ROOT_PATH="/pam",
        PAM_CONVERSION_WORKERS=1,
    ) as service:
        yield {"PAM_URL": f"{service.url}/pam", "PAM_API_KEY": "ana-key", "no_proxy": "127.0.0.1"}

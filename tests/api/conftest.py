import pytest

from tests.support.calls import NO_WORKERS
from tests.support.contract import checking_client
from tests.support.service import running_service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("service"), PAM_CONVERSION_WORKERS="1") as running:
        yield running


@pytest.fixture(scope="session")
def idle_service(tmp_path_factory):
    """No workers, so its jobs stay queued."""
    folder = tmp_path_factory.mktemp("idle")
    with running_service(folder, **NO_WORKERS) as running:
        yield running


@pytest.fixture(scope="session")
def client(service):
    with checking_client(service.url) as checked:
        yield checked


@pytest.fixture(scope="session")
def idle_client(idle_service):
    with checking_client(idle_service.url) as checked:
        yield checked

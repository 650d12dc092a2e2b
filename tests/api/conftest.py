import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.calls import service_without_workers
from tests.support.contract import checking_client
from tests.support.service import running_service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    key = folder / "signing.pem"
    key.write_bytes(
        Ed25519PrivateKey.generate().private_bytes(
            Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
        )
    )
    with running_service(folder, PAM_CONVERSION_WORKERS=1, PAM_SIGNING_KEY_FILE=key) as running:
        yield running


@pytest.fixture(scope="session")
def idle_service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("idle")
    with service_without_workers(folder) as running:
        yield running


@pytest.fixture(scope="session")
def client(service):
    with checking_client(service.url) as checked:
        yield checked


@pytest.fixture(scope="session")
def idle_client(idle_service):
    with checking_client(idle_service.url) as checked:
        yield checked

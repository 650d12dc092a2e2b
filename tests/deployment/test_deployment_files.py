"""No container engine is needed to see that these files agree with the code."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml

from pam_schemas import VERSION
from pam_service.settings import VARIABLES, Settings
from tests.deployment.manifests import (
    KUSTOMIZATION,
    SECRETS_FOLDER,
    VARIABLES_OF_PODS,
    memory_limit_of,
    pod_of,
)
from tests.outside.platforms import README_SAYS

ROOT = Path(__file__).parents[2]
FILES = [
    ROOT / "docker-compose.yml",
    ROOT / "docs/deployment.md",
    ROOT / "docs/security.md",
    *(path for path in sorted((ROOT / "deploy").rglob("*")) if path.is_file()),
]
IMAGE_ENVIRONMENT = dict(re.findall(r"(PAM_\w+)=(\S+)", (ROOT / "deploy/Dockerfile").read_text()))


def test_they_name_only_settings_that_exist():
    named = {name for path in FILES for name in re.findall(r"PAM_[A-Z_]+", path.read_text())}
    assert named <= set(VARIABLES)


@pytest.mark.parametrize("name", ["api", "worker"])
def test_compose_needs_no_setting_and_leaves_time_to_drain(name):
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"][name]
    defaults = {k: re.sub(r"\$\{\w+:-(.*)\}", r"\1", v) for k, v in service["environment"].items()}
    settings = Settings.from_env({**IMAGE_ENVIRONMENT, **defaults})
    settings.check_access()
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert service["command"][0] in scripts
    assert int(service["stop_grace_period"].removesuffix("s")) > settings.drain_seconds
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))


@pytest.mark.parametrize("file", ["docker-compose.yml", "deploy/compose-gateway.yml"])
def test_compose_overrides_nothing_that_the_env_file_sets(file):
    for service in yaml.safe_load((ROOT / file).read_text())["services"].values():
        for name, value in service.get("environment", {}).items():
            assert value.startswith(f"${{{name}:")


def test_behind_compose_the_bridge_is_the_trusted_proxy():
    file = yaml.safe_load((ROOT / "deploy/compose-gateway.yml").read_text())
    (network,) = file["networks"]["default"]["ipam"]["config"]
    trusted = file["services"]["api"]["environment"]["PAM_TRUSTED_PROXIES"]
    assert trusted.endswith(f":-{network['gateway']}}}")


def test_the_readme_names_the_platforms_that_are_checked():
    assert README_SAYS in " ".join((ROOT / "README.md").read_text().split())


@pytest.fixture
def in_kubernetes(tmp_path):
    for name, secret in {"PAM_API_KEYS": "app:key", "PAM_ENCRYPTION_KEYS": "k" * 32}.items():
        (tmp_path / name).write_text(secret)
    variables = {
        name: v.replace(SECRETS_FOLDER, str(tmp_path)) for name, v in VARIABLES_OF_PODS.items()
    }
    return Settings.from_env(IMAGE_ENVIRONMENT | variables)


@pytest.mark.parametrize("part", ["api", "worker"])
def test_a_pod_reads_its_secrets_from_files_and_has_time_to_drain(in_kubernetes, part):
    in_kubernetes.check_access()
    assert in_kubernetes.encryption_keys
    (container,) = pod_of(part)["containers"]
    assert "secretRef" not in str(container["envFrom"])
    assert SECRETS_FOLDER in [mount["mountPath"] for mount in container["volumeMounts"]]
    assert pod_of(part)["terminationGracePeriodSeconds"] > in_kubernetes.drain_seconds


def test_the_pods_have_room_for_all_that_their_settings_allow(in_kubernetes):
    settings, own = in_kubernetes, 512 << 20
    workers = settings.validation_workers + settings.conversion_workers
    assert memory_limit_of("worker") >= own + workers * settings.max_job_memory_bytes
    helpers = settings.helper_processes * settings.max_helper_memory_bytes
    assert memory_limit_of("api") >= own + helpers + settings.max_job_memory_bytes


def test_the_manifests_name_this_version():
    assert KUSTOMIZATION["images"][0]["newTag"] == VERSION

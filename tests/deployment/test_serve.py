"""Starting and stopping."""

import re
import socket
from contextlib import ExitStack

import httpx
import psutil
import pytest

from pam_schemas import VERSION
from tests.deployment.steps import converted, ended, freeze_half_way, start_conversion
from tests.support.calls import EXPORT, problem
from tests.support.service import (
    Process,
    Service,
    is_alive,
    pam_command,
    running_redis,
    running_service,
    wait_for,
)


def refusal(folder, *command, **settings):
    with Process(
        folder, pam_command(*command), PAM_DATA_DIR=folder / "data", **settings
    ) as process:
        assert process.process.wait(60) == 2
        assert "Traceback" not in process.log()
        return process.log()


@pytest.mark.parametrize(
    ("command", "settings", "named"),
    [
        (["pam_service", "serve", "--port", 0], {"PATH": ""}, "apt-get install redis-server"),
        (["pam_service", "serve"], {"PAM_RETENTION_SECONDS": "soon"}, "PAM_RETENTION_SECONDS"),
        (["pam_service", "serve", "--host", "0.0.0.0"], {}, "PAM_AUTH"),
        (
            ["pam_service", "serve", "--port", 0],
            {"PAM_STORAGE_URL": "s3://b"},
            "PAM_ENCRYPTION_KEYS",
        ),
        (["pam_workers"], {}, "PAM_REDIS_URL"),
    ],
)
def test_a_start_that_cannot_work_says_why(tmp_path, command, settings, named):
    assert named in refusal(tmp_path, *command, **settings)


@pytest.mark.parametrize("command", ["serve", "api"])
def test_a_port_in_use_is_named(tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal(
            tmp_path, "pam_service", command, "--port", taken.getsockname()[1]
        )


def test_keys_that_protect_nothing_are_pointed_out(tmp_path):
    with running_service(tmp_path, "api", PAM_AUTH="none", PAM_API_KEYS="app:key") as service:
        assert "PAM_AUTH=keys" in service.log()


def test_a_part_with_the_wrong_key_or_storage_is_not_ready_and_says_why(tmp_path):
    key_file = tmp_path / "key"
    key_file.write_text(f"{'a' * 32}\n")
    with running_redis() as url, ExitStack() as stack:
        right = {"PAM_REDIS_URL": url, "PAM_DATA_DIR": tmp_path / "data"}
        wrong = right | {"PAM_ENCRYPTION_KEYS": "b" * 32}
        right["PAM_ENCRYPTION_KEYS_FILE"] = key_file
        api = stack.enter_context(running_service(tmp_path / "api", "api", **right))
        assert api.events("starting", version=VERSION, part="api", auth="loopback only")
        job = start_conversion(api.client, EXPORT)

        wrong_api = stack.enter_context(running_service(tmp_path / "wrong", "api", **wrong))
        # Its bucket is at a port of the right API, which knows no such path.
        no_bucket = right | {"PAM_STORAGE_URL": "s3://none", "AWS_ENDPOINT_URL": api.url}
        no_bucket |= {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
        workers = [
            stack.enter_context(Process(tmp_path / name, pam_command("pam_workers"), **settings))
            for name, settings in {"keyless": wrong, "bucketless": no_bucket}.items()
        ]
        causes = ("PAM_ENCRYPTION_KEYS", "PAM_ENCRYPTION_KEYS", "PAM_STORAGE_URL")
        for part, cause in zip([wrong_api, *workers], causes, strict=True):
            assert cause in part.wait_until(lambda p=part: p.events("not ready"))[0]["cause"]
        assert causes[0] in problem(wrong_api.client.get("/readyz"), 503, "not-ready")["detail"]
        assert "no worker" in problem(api.client.get("/readyz"), 503, "not-ready")["detail"]

        worker = stack.enter_context(Process(tmp_path / "w", pam_command("pam_workers"), **right))
        assert ended(api.client, job)["status"] == "succeeded"
        assert len(worker.events("starting", version=VERSION, part="workers")) == 1


def test_serve_says_where_it_listens_and_leaves_nothing_behind_when_killed(tmp_path, export):
    folder = tmp_path / ("far too long for a socket's path " * 4)
    service = Service(folder)
    service.command[-1] = "0"
    with service:
        service.wait_until_listening()
        (url,) = re.findall(r"listening on (\S+)", service.log())
        service.client.base_url = url
        assert httpx.get(f"{url}/readyz", trust_env=False).status_code == 200
        second = ["pam_service", "serve", "--port", 0, "--data-dir", service.data_dir]
        assert "--data-dir" in refusal(tmp_path, *second)

        job_process = freeze_half_way(service, start_conversion(service.client, export))
        family = service.family()
        service.process.kill()
        job_process.resume()
        wait_for(lambda: not any(map(is_alive, family)))


def test_sigterm_lets_one_job_finish_and_hands_back_another(tmp_path, export, undisturbed):
    with running_service(tmp_path, PAM_DRAIN_SECONDS=5) as service:
        quick = start_conversion(service.client, export)
        quick_process = freeze_half_way(service, quick)
        stuck = start_conversion(service.client, export)
        freeze_half_way(service, stuck)
        family = service.family()

        service.process.terminate()
        wait_for(lambda: "stopping" in service.log())
        quick_process.resume()
        assert service.process.wait(60) == 0
        assert not psutil.wait_procs(family, timeout=0)[1]
        assert service.events("job succeeded", job=quick[:12])
        assert service.events("job queued again", job=stuck[:12], tries=0)

        service.start()
        service.wait_until_listening()
        assert converted(service.client, quick) == undisturbed
        assert converted(service.client, stuck) == undisturbed

"""Each part is killed while a job is half done; the result must be that of an undisturbed job."""

import socket
import threading

import psutil
import pytest

from tests.deployment.steps import (
    converted,
    ended,
    files_of,
    freeze_half_way,
    job_process,
    start_conversion,
)
from tests.support.calls import EXPORT
from tests.support.model_server import completion, scripted_model
from tests.support.service import accepts_connections, is_alive, running_service, wait_for


@pytest.fixture(scope="module")
def model():
    """It answers when told to, so that a job takes as long as a test needs."""
    may_answer = threading.Event()

    def script(*_):
        may_answer.wait()
        return completion("")

    with scripted_model(script) as server:
        server.may_answer = may_answer
        yield server
        may_answer.set()


@pytest.fixture(scope="module")
def shared_service(tmp_path_factory, model):
    """With rare sweeps, which would otherwise hide files that were left behind."""
    settings = {"PAM_SWEEP_SECONDS": 3600, "PAM_MODEL_URL": model.url, "PAM_MODEL": "slow"}
    with running_service(tmp_path_factory.mktemp("recovery"), **settings) as service:
        yield service


@pytest.fixture
def service(shared_service):
    wait_for(lambda: accepts_connections(shared_service.port))
    wait_for(lambda: shared_service.client.get("/readyz").is_success)
    return shared_service


def kill_job_process(service, process):
    process.kill()


def leave_frozen(service, process):
    pass


def kill_worker(service, process):
    worker = process.parent()
    process.resume()
    worker.kill()


def kill_worker_and_job_process(service, process):
    process.parent().kill()
    process.kill()


def kill_all_workers(service, process):
    service.part("pam_workers").kill()


def kill_redis(service, process):
    service.part("redis-server", "valkey-server").kill()
    process.resume()


def kill_api(service, process):
    service.part("pam_service api").kill()
    process.resume()


def kill_everything(service, process):
    service.kill()
    service.start()
    service.wait_until_listening()


@pytest.mark.parametrize(
    "kill",
    [
        kill_job_process,
        leave_frozen,
        kill_worker,
        kill_worker_and_job_process,
        kill_all_workers,
        kill_redis,
        kill_api,
        kill_everything,
    ],
)
def test_a_job_outlives_the_kill(service, export, undisturbed, kill):
    job_id = start_conversion(service.client, export)
    process = freeze_half_way(service, job_id)
    kill(service, process)
    assert converted(service.client, job_id) == undisturbed
    wait_for(lambda: not is_alive(process))
    wait_for(
        lambda: (
            sorted(name.split(".")[0] for name in files_of(service, job_id))
            == ["bundle", "receipt", "report"]
        )
    )


def test_a_job_that_keeps_killing_its_process_fails_after_three_tries(service, export):
    job_id = start_conversion(service.client, export)
    for attempt in (1, 2, 3):
        freeze_half_way(service, job_id, attempt).kill()
    assert ended(service.client, job_id)["error"]["code"] == "worker-lost"
    wait_for(lambda: not files_of(service, job_id))
    assert len(service.events("job started", job=job_id[:12])) == 3


def test_a_job_that_outlasts_its_lease_and_a_redis_outage_runs_once(service, model):
    job_id = service.client.post("/v1/extract", content=EXPORT).json()["id"]
    process = job_process(service, job_id)
    wait_for(lambda: model.requests)
    supervisor = psutil.Process(service.process.pid)
    supervisor.suspend()
    try:
        redis = service.part("redis-server", "valkey-server")
        redis.kill()
        wait_for(lambda: not is_alive(redis))
        assert service.client.get(f"/v1/jobs/{job_id}").json()["code"] == "queue-unavailable"
        assert service.client.post("/v1/validate", content=b"{}").status_code == 200
        psutil.wait_procs([process], timeout=int(service.environment["PAM_LEASE_SECONDS"]) + 0.5)
    finally:
        supervisor.resume()
    wait_for(lambda: service.client.get("/readyz").is_success)
    psutil.wait_procs([process], timeout=2)  # time for the sweeper to make a mistake
    model.may_answer.set()
    assert ended(service.client, job_id)["status"] == "succeeded"
    assert len(service.events("job started", job=job_id[:12])) == 1


def test_delete_stops_a_running_job_and_erases_it(service, export):
    job_id = start_conversion(service.client, export)
    process = freeze_half_way(service, job_id)
    assert service.client.delete(f"/v1/jobs/{job_id}").status_code == 204
    assert not files_of(service, job_id)
    wait_for(lambda: not is_alive(process))
    assert service.client.get(f"/v1/jobs/{job_id}").status_code == 404


def test_a_job_that_ends_just_after_its_deletion_leaves_nothing(service, export):
    job_id = start_conversion(service.client, export)
    process = freeze_half_way(service, job_id)
    worker = process.parent()
    worker.suspend()  # so that it does not stop the job in time
    service.client.delete(f"/v1/jobs/{job_id}")
    process.resume()
    wait_for(lambda: not is_alive(process))
    worker.resume()
    wait_for(lambda: not (service.storage_dir / job_id).exists(), seconds=10)


def test_a_validation_does_not_wait_behind_conversions(service, export):
    job_ids = []
    for _ in range(2):
        job_ids.append(start_conversion(service.client, export))
        freeze_half_way(service, job_ids[-1])
    validation = service.client.post("/v1/validate?wait=0", content=b"{}").json()
    assert ended(service.client, validation["id"])["status"] == "succeeded"
    for job_id in job_ids:
        service.client.delete(f"/v1/jobs/{job_id}")


@pytest.mark.parametrize("breaks_off", ["client", "api"])
def test_an_upload_that_breaks_off_leaves_nothing(service, breaks_off):
    before = set(service.storage_dir.iterdir())
    with socket.create_connection(("127.0.0.1", service.port)) as client:
        head = b"POST /v1/convert HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
        client.sendall(head + bytes(3_000_000))
        (folder,) = wait_for(lambda: set(service.storage_dir.iterdir()) - before)
        if breaks_off == "api":
            service.part("pam_service api").kill()
    wait_for(lambda: not folder.exists())
    assert set(service.storage_dir.iterdir()) <= before


def test_deleting_jobs_as_they_start_and_end_upsets_nothing(service):
    log_start = len(service.log())
    for number in range(30):
        job = service.client.post("/v1/validate?wait=0", content=b"{}").json()
        if number % 2:
            ended(service.client, job["id"])
        assert service.client.delete(job["links"]["self"]).status_code == 204
    assert '"level": "error"' not in service.log()[log_start:]
    assert "restarting" not in service.log()[log_start:]

"""Redis as it is hosted: a user with few rights, and a failover behind one address."""

import select
import shutil
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from redis import Redis, ResponseError

from pam_service.jobs.errors import QueueUnavailable
from pam_service.jobs.redis_check import ACL_RULES, COMMANDS, cause_of, redis_fault
from pam_service.jobs.store import JobStore
from pam_service.settings import Settings
from tests.deployment.steps import converted, start_conversion
from tests.support.chat_exports import chatgpt_export
from tests.support.service import Process, free_port, running_service, wait_for

USER = f"reset on >secret {ACL_RULES}"
SMALL = chatgpt_export(1)


@contextmanager
def redis_node(folder):
    port = free_port()
    server = shutil.which("redis-server") or shutil.which("valkey-server")
    options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--hz", 100]
    with Process(folder, [server, *options, "--repl-diskless-sync-delay", 0]) as process:
        process.wait_until(lambda: "ready to accept" in process.log().lower())
        with Redis("127.0.0.1", port) as admin:
            admin.execute_command("ACL", "SETUSER", "pam", *USER.split())
            yield SimpleNamespace(port=port, admin=admin)


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        address = ("127.0.0.1", self.server.node.port)
        with suppress(OSError), socket.create_connection(address) as upstream:
            other = {self.request: upstream, upstream: self.request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    other[end].sendall(data)


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    """New connections reach `node`. Open ones stay where they are, as after a change of DNS."""
    root = tmp_path_factory.mktemp("redis")
    with (
        redis_node(root / "first") as first,
        redis_node(root / "second") as second,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy,
    ):
        second.admin.replicaof("127.0.0.1", first.port)
        proxy.node, proxy.standby, proxy.daemon_threads = first, second, True
        proxy.socket.listen(128)
        proxy.url = f"redis://pam:secret@127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture(scope="module")
def service(endpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with running_service(folder, PAM_REDIS_URL=endpoint.url, PAM_CONVERSION_WORKERS=1) as service:
        yield service


@pytest.fixture(scope="module")
def lone_node(tmp_path_factory):
    with redis_node(tmp_path_factory.mktemp("lone")) as node:
        node.url = f"redis://pam:secret@127.0.0.1:{node.port}"
        yield node


def fail_over(endpoint):
    old, new = endpoint.node, endpoint.standby
    wait_for(lambda: old.admin.info("replication").get("slave0", {}).get("state") == "online")
    old.admin.execute_command("FAILOVER")
    wait_for(lambda: new.admin.info("replication")["role"] == "master", pause=0.002)
    endpoint.node, endpoint.standby = new, old
    wait_for(lambda: old.admin.info("replication")["master_failover_state"] == "no-failover")


def readiness_detail(service):
    answer = service.client.get("/readyz")
    return answer.json()["detail"] if answer.status_code == 503 else ""


def test_the_documented_user_runs_jobs_and_readiness_tries_what_they_use(endpoint, service):
    assert ACL_RULES in (Path(__file__).parents[2] / "docs/deployment.md").read_text()
    admin = endpoint.node.admin
    job_id = start_conversion(service.client, SMALL, **{"Idempotency-Key": "one"})
    assert converted(service.client, job_id)
    assert service.client.delete(f"/v1/jobs/{job_id}").status_code == 204
    assert readiness_detail(service) == ""

    statistics = admin.info("commandstats")
    used = {name.removeprefix("cmdstat_").partition("|")[0].upper() for name in statistics}
    of_this_test = {"ACL", "PSYNC", "REPLCONF", "PING", "SELECT"}
    optional = {"INFO", "CLIENT"}
    tried_apart = {"HELLO", "AUTH", "WATCH", "MULTI", "EXEC", "DISCARD", "SUBSCRIBE"}
    assert used - of_this_test - optional - tried_apart <= {line.split()[0] for line in COMMANDS}


def test_no_request_or_job_fails_after_a_failover(endpoint, service, export, undisturbed):
    client = service.client
    with ThreadPoolExecutor(6) as pool:

        def convert_several(count):
            return list(pool.map(lambda _: start_conversion(client, SMALL), range(count)))

        job_ids = convert_several(6)  # fills the pool of connections
        large = start_conversion(client, export)
        wait_for(lambda: service.events("job started", job=large[:12]), pause=0.005)
        fail_over(endpoint)
        job_ids += convert_several(12)
    assert converted(client, large) == undisturbed
    assert all(converted(client, job_id) for job_id in job_ids)
    assert readiness_detail(service) == ""


def test_readiness_says_when_nothing_may_be_published_or_heard(endpoint, service):
    admin = endpoint.node.admin
    endpoint.standby.admin.client_kill_filter(_type="pubsub")  # a replica passes news on too
    for rule, cause in [("resetchannels", "PUBLISH on pam:endings"), ("-subscribe", "SUBSCRIBE")]:
        admin.execute_command("ACL", "SETUSER", "pam", rule)
        admin.client_kill_filter(_type="pubsub")
        wait_for(lambda cause=cause: cause in readiness_detail(service))
        admin.execute_command("ACL", "SETUSER", "pam", *ACL_RULES.split())
        wait_for(lambda: readiness_detail(service) == "")
    assert converted(service.client, start_conversion(service.client, SMALL))


FAULTS = {
    "ACL SETUSER pam -publish": "denies its user PUBLISH",
    "ACL SETUSER pam -blmove": "denies its user BLMOVE",
    "ACL SETUSER pam -@transaction": "denies its user a transaction",
    "ACL SETUSER pam resetkeys ~pam:*": "rq:probe",
    "ACL SETUSER pam resetkeys %R~*": "denies its user",
    "ACL SETUSER pam resetpass >another": "password",
    "CONFIG SET maxmemory 1": "out of memory",
    "CONFIG SET min-replicas-to-write 1": "min-replicas-to-write",
    "CONFIG SET maxclients 1": "too many clients",
}


@pytest.mark.parametrize(("command", "cause"), FAULTS.items(), ids=FAULTS)
def test_each_fault_is_named_and_its_end_is_seen(lone_node, tmp_path, command, cause):
    admin = lone_node.admin
    with JobStore(Settings(redis_url=lone_node.url, data_dir=tmp_path)).records.redis as redis:
        try:
            admin.execute_command(*command.split())
            assert cause in redis_fault(redis)
        finally:
            admin.execute_command("ACL", "SETUSER", "pam", *USER.split())
            for name, value in {
                "maxmemory": 0,
                "min-replicas-to-write": 0,
                "maxclients": 99,
            }.items():
                admin.config_set(name, value)
        assert redis_fault(redis) is None
        assert admin.dbsize() == 0


def test_an_address_that_leads_to_a_replica_is_refused_at_once(endpoint, service, tmp_path):
    job_id = start_conversion(service.client, SMALL)
    url = f"redis://pam:secret@127.0.0.1:{endpoint.standby.port}"
    records = JobStore(Settings(redis_url=url, data_dir=tmp_path)).records
    wait_for(lambda: records.get(job_id))
    with pytest.raises(QueueUnavailable):
        records.remove(job_id)
    assert "read-only replica" in redis_fault(records.redis)


def test_a_redis_that_lacks_a_command_is_called_too_old():
    error = ResponseError("unknown command 'BLMOVE'")
    assert "6.2 or later" in cause_of(error, "BLMOVE")

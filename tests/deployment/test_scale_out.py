"""Two API processes and two workers that share only Redis and S3, behind the shipped nginx file.

S3 is moto, or SeaweedFS if TEST_SEAWEEDFS is the path of its `weed` program.
"""

import base64
import json
import os
import shutil
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import boto3
import httpx
import psutil
import pytest
from botocore.exceptions import BotoCoreError, ClientError

from tests.deployment.steps import converted, start_conversion
from tests.support.chat_exports import chatgpt_export
from tests.support.service import (
    TEST_SETTINGS,
    Process,
    accepts_connections,
    free_port,
    pam_command,
    running_redis,
    running_service,
    wait_for,
)
from tests.support.tus import created, send

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not NGINX, reason="needs nginx")
BUCKET, ACCESS_KEY, SECRET_KEY = "pam", "test-access", "test-secret"


def s3_server(folder, port):
    weed = os.environ.get("TEST_SEAWEEDFS")
    if not weed:
        return Process(folder, [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port])
    ports = [
        f"-{part}.port{protocol}={free_port()}"
        for part in ("master", "volume", "filer")
        for protocol in ("", ".grpc")
    ]
    command = [weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32"]
    command += ["-s3", f"-s3.port={port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0"]
    return Process(folder, command, AWS_ACCESS_KEY_ID=ACCESS_KEY, AWS_SECRET_ACCESS_KEY=SECRET_KEY)


def new_bucket(endpoint):
    session = boto3.session.Session(ACCESS_KEY, SECRET_KEY, region_name="us-east-1")
    s3 = session.client("s3", endpoint_url=endpoint)
    with suppress(BotoCoreError, ClientError):
        s3.create_bucket(Bucket=BUCKET)
        return s3
    return None


def gateway(folder, port, api_ports, example="nginx.conf"):
    """Only addresses and paths differ from the example in deploy/."""
    folder.mkdir()
    shipped = (Path(__file__).parents[2] / "deploy" / example).read_text()
    for theirs, ours in {
        "127.0.0.1:8000;": f"127.0.0.1:{api_ports[0]};",
        "127.0.0.1:8001;": f"127.0.0.1:{api_ports[1]};",
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/nginx/pam": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        assert theirs in shipped
        shipped = shipped.replace(theirs, ours)
    temporary = "".join(
        f"{kind}_temp_path {folder}/{kind};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {temporary}\n{shipped}}}"
    )
    (folder / "users").write_text("alice:{PLAIN}a\nbob:{PLAIN}b\n")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
    names = "-subj /CN=gateway -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
    return Process(folder, [NGINX, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    root = tmp_path_factory.mktemp("cluster")
    s3_port, port = free_port(), free_port()
    with ExitStack() as stack:
        start = stack.enter_context
        s3_process = start(s3_server(root / "s3", s3_port))
        settings = {
            **TEST_SETTINGS,
            "PAM_REDIS_URL": start(running_redis()),
            "PAM_STORAGE_URL": f"s3://{BUCKET}/jobs",
            "PAM_ENCRYPTION_KEYS": base64.b64encode(os.urandom(32)).decode(),
            "PAM_AUTH": "gateway",
            "PAM_TRUSTED_PROXIES": "127.0.0.1",
            "PAM_ROOT_PATH": "/pam",
            "PAM_CONVERSION_WORKERS": 1,
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3_port}",
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        workers = [
            start(Process(root / name, pam_command("pam_workers"), PAM_DATA_DIR="data", **settings))
            for name in ("worker-1", "worker-2")
        ]
        apis = [
            start(running_service(root / name, "api", **settings)) for name in ("api-1", "api-2")
        ]
        s3_process.wait_until(lambda: accepts_connections(s3_port))
        s3 = s3_process.wait_until(lambda: new_bucket(settings["AWS_ENDPOINT_URL"]))
        nginx = start(gateway(root / "nginx", port, [api.port for api in apis]))
        nginx.wait_until(lambda: accepts_connections(port))
        for worker in workers:
            worker.wait_until(lambda worker=worker: len(worker.events("worker started")) == 2)

        client = httpx.Client(
            base_url=f"https://127.0.0.1:{port}/pam",
            verify=ssl.create_default_context(cafile=root / "nginx/certificate.pem"),
            auth=("alice", "a"),
            timeout=90,
            trust_env=False,
        )
        yield SimpleNamespace(client=start(client), apis=apis, workers=workers, s3=s3)


def in_bucket(cluster, job_id):
    place = {"Bucket": BUCKET, "Prefix": f"jobs/{job_id}/"}
    objects = cluster.s3.list_objects_v2(**place).get("Contents", [])
    unfinished = cluster.s3.list_multipart_uploads(**place).get("Uploads", [])
    return sorted(entry["Key"].rpartition("/")[2] for entry in objects + unfinished)


def test_any_process_serves_any_job(cluster, export, undisturbed):
    client = cluster.client
    assert client.get("/readyz").status_code == 200
    with ThreadPoolExecutor(2) as pool:
        job_ids = list(pool.map(lambda _: start_conversion(client, export), range(2)))
    job_ids += [start_conversion(client, chatgpt_export(1)) for _ in range(4)]
    assert [converted(client, job_id) for job_id in job_ids[:2]] == [undisturbed] * 2
    assert all(converted(client, job_id) for job_id in job_ids[2:])

    link = f"/v1/jobs/{job_ids[0]}/bundle"
    bundle = client.get(link).content
    part = client.get(link, headers={"Range": "bytes=300000-2999999"})
    assert (part.status_code, part.content) == (206, bundle[300_000:3_000_000])
    assert client.post("/v1/validate", content=bundle).json()["valid"]

    for _ in cluster.apis:  # the gateway takes them in turn
        (entry,) = client.get(f"/v1/jobs/{job_ids[0]}/conversations?limit=1").json()[
            "conversations"
        ]
    for _ in cluster.apis:
        found = client.post(f"/v1/jobs/{job_ids[0]}/search", json={"query": entry["title"]}).json()
        assert found["total"] > 0
    assert all(api.readers() for api in cluster.apis)

    assert all(api.events("job queued") for api in cluster.apis)
    assert all(worker.events("job succeeded", kind="convert") for worker in cluster.workers)
    for process in cluster.apis + cluster.workers:
        assert [path.name for path in process.folder.iterdir()] == ["output.log"]

    assert in_bucket(cluster, job_ids[0]) == ["bundle.1", "receipt.1", "report.1"]
    for job_id in job_ids:
        assert client.delete(f"/v1/jobs/{job_id}").status_code == 204
        assert in_bucket(cluster, job_id) == []
    wait_for(lambda: not any(api.readers() for api in cluster.apis))


def test_the_gateway_names_the_caller_and_links_carry_the_prefix(cluster):
    client = cluster.client
    answer = client.post(
        "/v1/convert", content=chatgpt_export(1), headers={"X-Forwarded-User": "bob"}
    )
    job = answer.json()
    assert answer.headers["Location"] == job["links"]["self"] == f"/pam/v1/jobs/{job['id']}"
    assert job["id"] in json.dumps(client.get("/v1/jobs").json())
    assert client.get(f"/v1/jobs/{job['id']}", auth=("bob", "b")).status_code == 404
    assert client.get(f"/v1/jobs/{job['id']}", auth=None).status_code == 401
    assert client.get("/metrics").status_code == 404

    download = client.post(
        "/v1/convert?download=true", content=chatgpt_export(1), follow_redirects=True
    )
    assert download.headers["Content-Type"] == "application/zip"


def test_the_pieces_of_an_upload_may_reach_any_process(cluster, export, undisturbed):
    client = cluster.client
    upload = created(client, len(export), "conversations.json")
    # The first two are joined, and the third is large enough for a multipart upload.
    for start, end in pairwise([0, 10, 300_000, 10_000_000, len(export)]):
        assert send(client, upload, start, export[start:end]).status_code == 204

    job = client.post("/v1/convert", params={"input": upload}).json()
    assert converted(client, job["id"]) == undisturbed
    assert all(api.events("request", method="PATCH") for api in cluster.apis)
    assert len(in_bucket(cluster, upload)) == 4
    assert client.delete("/v1/jobs").status_code == 204
    assert in_bucket(cluster, upload) == []


def test_an_unfinished_multipart_upload_is_swept(cluster):
    job_id = "0" * 32
    cluster.s3.create_multipart_upload(Bucket=BUCKET, Key=f"jobs/{job_id}/upload-0")
    cluster.s3.put_object(Bucket=BUCKET, Key="jobs/notes/keep.txt", Body=b"not ours")
    wait_for(lambda: not in_bucket(cluster, job_id), pause=0.2)
    assert in_bucket(cluster, "notes") == ["keep.txt"]


def test_the_other_host_takes_over_from_one_that_dies(cluster, export, undisturbed):
    job_id = start_conversion(cluster.client, export)

    def starts():
        return [(w, e) for w in cluster.workers for e in w.events("job started", job=job_id[:12])]

    ((host, started),) = wait_for(starts, pause=0.005)
    psutil.Process(started["pid"]).suspend()
    host.kill()
    assert converted(cluster.client, job_id) == undisturbed
    wait_for(lambda: in_bucket(cluster, job_id) == ["bundle.2", "receipt.2", "report.2"], pause=0.2)
    host.start()
    host.wait_until(lambda: len(host.events("worker started")) == 4)

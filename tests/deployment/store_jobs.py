"""Has a release fill a data folder: python -m tests.deployment.store_jobs CHECKOUT NEW_FOLDER"""

import hashlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

from redis import Redis

from tests.support.calls import EDITED_STORE, EXPORT, STORE
from tests.support.service import running_service, wait_for
from tests.support.tus import created, send, uploaded

SETTINGS = {"PAM_AUTH": "keys", "PAM_API_KEYS": "ana:ana-key,ben:ben-key"}
MEMORY = json.loads(STORE)["memories"][0]
BEYOND_REPAIR = json.dumps(json.loads(STORE) | {"memories": [MEMORY | {"type": "rumour"}]}).encode()
HALF = len(EXPORT) // 2
# Each is sent twice: once to end, and once to stay queued.
REQUESTS = {
    "validate": ("/v1/validate", {"strict": "true"}, [EDITED_STORE]),
    "convert": ("/v1/convert", {"owner_id": "ana-1"}, [EXPORT]),
    "repair": ("/v1/repair", {}, [EDITED_STORE]),
    "merge": ("/v1/merge", {}, [STORE, STORE]),
    "render": ("/v1/render", {"max_chars": 2000}, [STORE]),
    "failing": ("/v1/convert", {}, [b'{"no": "export"}']),
    "filter": ("/v1/filter", {"drop": MEMORY["id"], "redact": "emails"}, [STORE]),
    "merge-exports": ("/v1/merge", {"owner_id": "ana-1", "strip_ids": "true"}, [STORE, EXPORT]),
    "export": ("/v1/export", {"to": "jsonl"}, [EXPORT]),
    "partial-repair": ("/v1/repair", {}, [BEYOND_REPAIR]),
}


def submit(client, stage, name):
    route, options, bodies = REQUESTS[name]
    files = [("file", (f"{number}.json", body)) for number, body in enumerate(bodies)]
    headers = {"Idempotency-Key": f"{stage}-{name}"}
    answer = client.post(route, params=options | {"wait": 0}, files=files, headers=headers)
    return answer.raise_for_status().json()["id"]


def answers_about(client, job_id, **download_options):
    job = client.get(f"/v1/jobs/{job_id}?wait=60").json()
    answers, links = {"job": job}, job["links"] if job["status"] == "succeeded" else {}
    if links.get("report"):
        answers["report"] = client.get(links["report"]).json()
    if links.get("text"):
        answers["text"] = client.get(links["text"]).text
    for output in filter(links.get, ("bundle", "export")):
        file = client.get(links[output], params=download_options)
        answers[output] = [hashlib.sha256(file.content).hexdigest(), file.headers["ETag"]]
    return answers


def main(checkout, target):
    packages = ":".join(str(checkout / part) for part in ("schemas", "service", "workers"))
    settings = SETTINGS | {"PYTHONPATH": packages, "PAM_RETENTION_SECONDS": 10**9}
    with tempfile.TemporaryDirectory() as home:
        with running_service(home, **settings) as service:
            client = service.client
            client.headers["Authorization"] = "Bearer ana-key"
            ended = {
                name: answers_about(client, submit(client, "ended", name)) for name in REQUESTS
            }
            service.part("pam_workers").suspend()  # so that `serve` starts no others
            for worker in service.part("pam_workers").children(recursive=True):
                worker.terminate()
            redis = Redis(unix_socket_path=str(service.data_dir / "redis/redis.sock"))
            wait_for(lambda: not redis.keys("rq:worker:*"), 300, 1)  # they name the machine
            queued = {name: submit(client, "queued", name) for name in REQUESTS}
            inputs = {"input": f"{ended['filter']['job']['id']},{uploaded(client, STORE)}"}
            merging_inputs = client.post("/v1/merge", params=inputs).json()["id"]
            half_sent = created(client, len(EXPORT), "conversations.json")
            send(client, half_sent, 0, EXPORT[:HALF]).raise_for_status()
            redis.bgrewriteaof()
            wait_for(lambda: not redis.info()["aof_rewrite_in_progress"])
            service.kill()
        leave_out = shutil.ignore_patterns("redis.sock", "redis.log", "lock")
        shutil.copytree(service.data_dir, target / "data", ignore=leave_out)
    ids = {"queued": queued, "merging_inputs": merging_inputs, "half_sent": half_sent}
    (target / "answers.json").write_text(json.dumps({"ended": ended, **ids}) + "\n")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))

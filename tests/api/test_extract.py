"""Extract over HTTP, by hand and with the operator's model."""

import json
import threading

from tests.support.calls import EXPORT, ended_job, problem
from tests.support.model_server import completion, scripted_model
from tests.support.service import running_service, wait_for

ANSWER = json.dumps({"type": "fact", "content": "Has a canoe.", "quote": "Name my canoe"})


def test_an_answer_is_sent_beside_a_job_s_bundle(client):
    bundle = ended_job(client)["id"]
    job = ended_job(client, "/v1/extract", ANSWER, input=bundle)

    (made,) = client.get(f"{job['links']['self']}/memories").json()["memories"]
    assert made["metadata"]["evidence"] == "Name my canoe"
    assert ended_job(client, "/v1/extract")["error"]["code"] == "model-not-configured"


def test_the_model_is_the_operator_s_and_deleting_the_job_stops_the_asking(tmp_path):
    released = threading.Event()

    def script(number, _):
        if number > 2:  # The first job asks about its digest and its cleanup.
            released.wait()
        return completion(ANSWER)

    with scripted_model(script) as model:
        settings = {"PAM_MODEL_URL": model.url, "PAM_MODEL": "tiny", "PAM_LOG_LEVEL": "debug"}
        with running_service(tmp_path, PAM_CONVERSION_WORKERS=1, **settings) as service:
            client = service.client
            report = client.get(ended_job(client, "/v1/extract")["links"]["report"]).json()
            assert report["extraction"]["accepted"] == 1
            problem(
                client.post("/v1/extract?model_url=x", content=EXPORT), 400, "parameter-unknown"
            )

            job = client.post("/v1/extract", content=EXPORT).json()
            wait_for(lambda: len(model.requests) == 3)
            client.delete(job["links"]["self"])
            assert ended_job(client)["status"] == "succeeded"  # on the one worker
            released.set()
            assert len(model.requests) == 3
            assert "canoe" not in service.log()

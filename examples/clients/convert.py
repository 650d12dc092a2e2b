"""Converts an export, with httpx:  python convert.py EXPORT BUNDLE.zip

PAM_URL names the service, and PAM_API_KEY is sent if it is set.
"""

import os
import sys

import httpx

source, target = sys.argv[1:]
url = httpx.URL(os.environ.get("PAM_URL", "http://127.0.0.1:8000"))
key = os.environ.get("PAM_API_KEY")


def fail(problem):
    sys.exit(f"{problem['code']}: {problem['detail']}")


def check(response):
    if response.is_error:
        response.read()
        fail(response.json())


with httpx.Client(
    base_url=url.join("/"),  # a job's links begin at the host
    headers={"Authorization": f"Bearer {key}"} if key else {},
    event_hooks={"response": [check]},
    timeout=60,
) as client:
    with open(source, "rb") as export:
        job = client.post(f"{url}/v1/convert", files={"file": export}).json()
    while job["status"] in ("queued", "running"):
        job = client.get(job["links"]["self"], params={"wait": 30}).json()
    if job["error"]:
        fail(job["error"])

    summary = client.get(job["links"]["report"]).json()["summary"]
    with client.stream("GET", job["links"]["bundle"]) as bundle, open(target, "wb") as file:
        file.writelines(bundle.iter_bytes())
    client.delete(job["links"]["self"])

print(f"{summary['conversations']} conversations and {summary['memories']} memories")

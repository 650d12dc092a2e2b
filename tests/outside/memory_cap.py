"""Has several people search large results at once: python -m tests.outside.memory_cap

The API has the settings of deploy/kubernetes. In place of a container, a watcher adds up the
resident memory of all its processes every 20 ms, and kills them if that passes the pod's limit.
"""

import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import click
import httpx
import psutil

from benchmarks.inputs import chatgpt
from tests.deployment.manifests import VARIABLES_OF_PODS, memory_limit_of
from tests.support.service import running_service


@click.command(help=__doc__)
@click.option("--people", default=8, show_default=True)
@click.option("--megabytes", default=1000, show_default=True, help="The size of each export.")
def main(people, megabytes):
    settings = {name: v for name, v in VARIABLES_OF_PODS.items() if name.startswith("PAM_MAX_")}
    settings |= {"PAM_AUTH": "keys", "PAM_API_KEYS": ",".join(f"{n}:k{n}" for n in range(people))}
    cap, peak, done = memory_limit_of("api"), 0, threading.Event()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        chatgpt.export(export := folder / "conversations.json", megabytes * 10**6)
        service = stack.enter_context(running_service(folder, **settings, PAM_LEASE_SECONDS=10))
        api = service.part("pam_service api")

        def post(person, path, **request):
            headers = {"Authorization": f"Bearer k{person}"}
            answer = httpx.post(
                service.url + path, headers=headers, timeout=1800, trust_env=False, **request
            )
            return answer.raise_for_status().json()

        def convert(person):
            with export.open("rb") as file:
                return post(person, "/v1/convert?wait=600", files={"file": file})["links"]["self"]

        def search(person):
            started = time.monotonic()
            for _ in range(3):
                assert post(person, f"{jobs[person]}/search", json={"query": "the"})["hits"]
            return time.monotonic() - started

        def watch():
            nonlocal peak
            while not done.wait(0.02):
                with suppress(psutil.Error):
                    family = [api, *api.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
                if peak > cap:
                    service.kill()

        jobs = list(map(convert, range(people)))
        threading.Thread(target=watch, daemon=True).start()
        stack.callback(done.set)
        with ThreadPoolExecutor(people) as threads:
            seconds = sorted(threads.map(search, range(people)))
    click.echo(f"{people} people were answered after {seconds[0]:.0f} to {seconds[-1]:.0f} s.")
    click.echo(f"The API's processes held at most {peak >> 20:,} MiB of {cap >> 20:,}.")


if __name__ == "__main__":
    main()

import zlib

from redis import Redis

from tests.deployment.steps import ended, files_of
from tests.support.chat_exports import chatgpt_export
from tests.support.service import running_redis, running_service, wait_for
from tests.support.tus import uploaded

SECRET = "zebrafinch"


def everything_in(redis):
    readers = {
        b"string": redis.get,
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"zset": lambda key: redis.zrange(key, 0, -1),
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"none": str,
    }
    values = {key: readers[redis.type(key)](key) for key in redis.scan_iter()}
    tickets = [
        zlib.decompress(redis.hget(key, "data")) for key in values if key.startswith(b"rq:job:")
    ]
    return repr([values, tickets])


def test_content_is_in_no_log_metric_record_or_file_and_goes_with_its_retention(tmp_path):
    settings = {
        "PAM_AUTH": "keys",
        "PAM_API_KEYS": "alice@example.org:key",
        "PAM_RETENTION_SECONDS": 8,
        "PAM_LOG_LEVEL": "debug",
    }
    with (
        running_redis() as url,
        running_service(tmp_path, PAM_REDIS_URL=url, **settings) as service,
    ):
        client, redis = service.client, Redis.from_url(url)
        client.headers["Authorization"] = "Bearer key"

        def run(route, body, request_id, **options):
            answer = client.post(
                route,
                content=body,
                params={"filename": f"{SECRET}.json", "wait": 0, **options},
                headers={"X-Request-ID": request_id, "Idempotency-Key": SECRET + request_id},
            )
            return ended(client, answer.json()["id"])

        upload = uploaded(client, SECRET.encode(), f"{SECRET}.json")
        good = run("/v1/convert", chatgpt_export(3, SECRET), "first", owner_id=SECRET)
        bad = run("/v1/convert", f'{{"{SECRET}": 1}}', "second")
        assert good["status"] == "succeeded"
        assert client.post(f"{good['links']['self']}/search", json={"query": SECRET}).json()["hits"]
        assert SECRET in bad["error"]["detail"]
        assert bad["error"]["request_id"] == "second"
        wait_for(lambda: files_of(service, good["id"]) == {"bundle.1", "receipt.1", "report.1"})
        wait_for(lambda: files_of(service, bad["id"]) == {"problem.1"})
        for event in ("job queued", "job started", "job succeeded"):
            wait_for(lambda event=event: service.events(event, request_id="first"))

        for text in (service.log(), client.get("/metrics").text, everything_in(redis)):
            assert SECRET not in text
        assert "alice" not in everything_in(redis)
        assert not any(SECRET.encode() in path.read_bytes() for path in service.stored_files())

        wait_for(lambda: not any(service.storage_dir.iterdir()))
        wait_for(lambda: not service.readers() and len(service.events("job expired")) >= 2)
        wait_for(lambda: service.events("upload expired", upload=upload[:12], audit=True))
        for job in (good, bad):
            assert client.get(job["links"]["self"]).status_code == 404
            assert job["id"] not in everything_in(redis)
            assert job["id"] not in service.log()
            assert len(service.events("job expired", job=job["id"][:12], audit=True)) == 1

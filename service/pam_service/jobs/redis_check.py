"""Finds out whether Redis would do all that a job needs, and if not, says why."""

from typing import Any

from redis import Redis, RedisError, ResponseError
from redis.exceptions import MaxClientsReachedError

from pam_service.jobs.connection import error_code, is_from_a_replica
from pam_service.jobs.record_store import ENDINGS_CHANNEL

ACL_RULES = "~pam:* ~rq:* &pam:* +@all -@dangerous"
NO_ANSWER = "Redis does not answer; check PAM_REDIS_URL."
_OURS, _RQS = "pam:probe", "rq:probe"
# The commands that we and RQ put in transactions or depend on. A test keeps the list complete.
COMMANDS = (
    f"SET {_OURS} 0",
    f"GET {_OURS}",
    f"MGET {_OURS}",
    f"DEL {_OURS}",
    f"INCRBY {_OURS} 0",
    f"TTL {_OURS}",
    f"HINCRBY {_OURS} 0 0",
    f"HDEL {_OURS} 0",
    f"PERSIST {_OURS}",
    f"EVAL return 1 {_OURS}",
    f"ZADD {_OURS} 0 0",
    f"ZREM {_OURS} 0",
    f"ZCARD {_OURS}",
    f"ZCOUNT {_OURS} 0 0",
    f"ZRANGE {_OURS} 0 0",
    f"ZRANGEBYSCORE {_OURS} 0 0",
    f"ZREVRANGEBYLEX {_OURS} + -",
    f"ZREMRANGEBYSCORE {_OURS} 0 0",
    f"PUBLISH {ENDINGS_CHANNEL} 0",
    f"SUBSCRIBE {ENDINGS_CHANNEL}",
    "TIME",
    "UNWATCH",
    f"HSET {_RQS} 0 0",
    f"HGET {_RQS} 0",
    f"HGETALL {_RQS}",
    f"EXISTS {_RQS}",
    f"EXPIRE {_RQS} 0",
    f"PERSIST {_RQS}",
    f"HINCRBYFLOAT {_RQS} 0 0",
    f"SADD {_RQS} 0",
    f"SREM {_RQS} 0",
    f"SMEMBERS {_RQS}",
    f"LPUSH {_RQS} 0",
    f"RPUSH {_RQS} 0",
    f"LRANGE {_RQS} 0 0",
    f"LREM {_RQS} 0 0",
    f"BLMOVE {_RQS} {_RQS} LEFT RIGHT 1",
)
_WRONG_PASSWORD = "Redis refuses the user or the password in PAM_REDIS_URL."
_CLUSTER = "Redis is a cluster, which does not work. Use a single primary."
_CAUSES = {
    "OOM": "Redis is out of memory; raise its maxmemory.",
    "MISCONF": "Redis cannot write to its disk, and so refuses writes; see its log.",
    "NOREPLICAS": "Redis has fewer replicas than its min-replicas-to-write, and so refuses writes.",
    "LOADING": "Redis is still loading its data.",
    "BUSY": "Redis is busy with a script.",
    "NOAUTH": _WRONG_PASSWORD,
    "WRONGPASS": _WRONG_PASSWORD,
    "MOVED": _CLUSTER,
    "CROSSSLOT": _CLUSTER,
    "CLUSTERDOWN": _CLUSTER,
}


def redis_fault(redis: Redis) -> str | None:
    try:
        with redis.pipeline() as transaction:  # as a record is changed; its keys lie in two slots
            transaction.watch(f"{_OURS}:watched", _RQS)  # type: ignore[no-untyped-call]
            transaction.unwatch()
            transaction.set(_OURS, "")
            transaction.delete(_OURS)
            transaction.execute()
        return _first_refusal(redis)
    except RedisError as error:
        return cause_of(error, f"a transaction on {_OURS} and {_RQS}")


def cause_of(error: RedisError, asked: str) -> str:
    """Use our own words, since `/readyz` is open to all and Redis's may name a user or a host."""
    code = error_code(error)
    if is_from_a_replica(error):
        return "Redis is a read-only replica; PAM_REDIS_URL must lead to the primary."
    if code == "NOPERM":
        return f"Redis denies its user {asked}; give it the ACL rules {ACL_RULES}."
    if isinstance(error, MaxClientsReachedError):
        return "Redis has too many clients; raise its maxclients."
    if code in _CAUSES:
        return _CAUSES[code]
    if str(error).startswith("unknown command"):
        return f"Redis does not know {asked}. Use Redis 6.2 or later, or Valkey."
    return f"Redis refuses {asked} ({code})." if code else NO_ANSWER


def _first_refusal(redis: Redis) -> str | None:
    """Redis checks each command as it joins a transaction, so none has to be run."""
    connection: Any = redis.connection_pool.get_connection()
    fault = None
    try:
        connection.send_command("MULTI")
        connection.read_response()
        lines = [line.split() for line in (*COMMANDS, "DISCARD")]
        connection.send_packed_command(connection.pack_commands(lines))
        for name, *arguments in lines:
            try:
                connection.read_response()
            except ResponseError as error:
                fault = cause_of(error, " on ".join([name, *arguments[:1]]))
                connection.disconnect()  # which discards the transaction too
                break
    finally:
        redis.connection_pool.release(connection)
    return fault

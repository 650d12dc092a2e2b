"""The operator's settings: each field is the environment variable `PAM_<FIELD>`."""

# ruff: noqa: RUF009 (_setting only wraps dataclasses.field)

import os
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from difflib import get_close_matches
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pam_core.errors import UnusableKey
from pam_core.limits import GIB, MIB, Limits
from pam_core.runtime import Model, Runtime, SchemaEngine, Signer
from pam_schemas.options import SMALLEST_DIGEST_CHARS
from pam_service import setting_values as values

AuthMode = Literal["none", "keys", "oidc", "gateway"]


class SettingsError(Exception):
    """The service cannot start as configured. The message names each setting at fault."""


def _setting(default: Any, parse: Callable[[str], object], meaning: str) -> Any:
    return field(default=default, metadata={"parse": parse, "meaning": meaning})


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "pam-service"


@dataclass(frozen=True, kw_only=True, repr=False)  # no repr: some fields are secrets
class Settings:
    host: str = _setting("127.0.0.1", str, "The address to listen on.")
    port: int = _setting(
        8000, values.whole(0, 65535), "The port. With 0, `serve` picks a free one."
    )
    root_path: str = _setting(
        "", values.root_path, "The path prefix under which a gateway offers the service."
    )
    auth: AuthMode | None = _setting(
        None,
        values.one_of(*get_args(AuthMode)),
        "How callers are identified: `none`, `keys`, `oidc` or `gateway`. Needed beyond loopback.",
    )
    api_keys: tuple[tuple[str, str], ...] = _setting(
        (), values.api_keys, "For `keys`: `name:key,name:key`. Keys of one name share their jobs."
    )
    oidc_issuer: str | None = _setting(
        None, values.issuer_url, "For `oidc`: the issuer's address, as in its tokens' `iss`."
    )
    oidc_audience: tuple[str, ...] = _setting(
        (), values.names, "For `oidc`: what a token's `aud` must hold. Of a list, any one."
    )
    oidc_caller_claim: str = _setting("sub", str, "For `oidc`: the claim that names the caller.")
    oidc_refresh_seconds: int = _setting(
        300, values.whole(1, 86_400), "For `oidc`: how often the issuer's keys are fetched anew."
    )
    gateway_header: str = _setting(
        "X-Forwarded-User", values.header_name, "For `gateway`: the header that names the caller."
    )
    admins: tuple[str, ...] = _setting(
        (), values.names, "Callers who may erase another's jobs and uploads, but never read them."
    )
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = _setting(
        (),
        values.networks,
        "Addresses or networks whose caller header and `X-Forwarded-*` headers are believed.",
    )
    allowed_hosts: tuple[str, ...] = _setting(
        (), values.host_names, "Names accepted in the `Host` header, beside loopback's own."
    )
    cors_origins: tuple[str, ...] = _setting(
        (), values.origins, "Origins whose pages may call the API, or `*`."
    )

    data_dir: Path = field(
        default_factory=_default_data_dir,
        metadata={
            "parse": values.path,
            "meaning": "Holds the private Redis, and by default the storage and its key.",
            "shown_default": "~/.local/share/pam-service",
        },
    )
    redis_url: str | None = _setting(
        None,
        values.redis_url,
        "`redis://`, `rediss://` or `unix://`. Unset, `serve` runs a private Redis.",
    )
    storage_url: str | None = _setting(
        None,
        values.storage_url,
        "A folder, or `s3://bucket/prefix`. Unset, it is `storage` in the data folder.",
    )
    encryption_keys: tuple[str, ...] = _setting(
        (),
        values.encryption_keys,
        "Random secrets of 32 characters or more. The first encrypts; all decrypt. "
        "Unset, `encryption.key` is made in the data folder.",
    )
    signing_key_file: Path | None = _setting(
        None, values.path, "A PEM private key, with which `sign=true` signs bundles."
    )
    scratch_dir: Path | None = _setting(
        None, values.path, "Where jobs keep encrypted working files. Unset, the temporary folder."
    )
    retention_seconds: int = _setting(
        86_400,
        values.whole(1, 10**9),
        "How long an ended job and its results are kept, and an upload after its last piece.",
    )

    model_url: str | None = _setting(
        None,
        values.http_url,
        "An OpenAI-compatible base URL, such as `http://127.0.0.1:11434/v1`, to which `extract` "
        "sends users' words. Unset, nothing is sent anywhere.",
    )
    model: str | None = _setting(None, str, "The model's name on that server.")
    model_key: str | None = _setting(None, values.header_value, "A bearer token for that server.")
    model_part_chars: int = _setting(
        Model.part_chars,
        values.whole(SMALLEST_DIGEST_CHARS),
        "The length of one request to the model. The default suits a context of 4,096 tokens.",
    )
    model_timeout_seconds: int = _setting(
        int(Model.timeout_seconds), values.whole(1), "How long the model may take for one request."
    )
    mcp_token: str | None = _setting(
        None, values.header_value, "The bearer token of `mcp --port`. Unset, a random one is used."
    )

    validation_workers: int = _setting(1, values.whole(0), "Workers that validate and render.")
    conversion_workers: int = _setting(
        2, values.whole(0), "Workers that convert, and do all else that writes files."
    )
    conversion_processes: int | None = _setting(
        None,
        values.whole(1, 64),
        "The processes that share the work of one conversion; with 1, none is forked. Unset, the "
        "running jobs divide the usable cores among them, up to 8 each.",
    )
    conversion_niceness: int = _setting(
        10, values.whole(0, 19), "How far conversions give way to other processes, as for `nice`."
    )
    inline_validation_bytes: int = _setting(
        256 * 1024, values.whole(0), "Uploads up to this size are validated without the queue."
    )
    helper_processes: int = _setting(
        8,
        values.whole(1),
        "The most processes that one API process keeps for those. One caller may use a quarter.",
    )
    reader_processes: int = _setting(
        8,
        values.whole(1),
        "The most processes that one API process keeps for reading and searching bundles.",
    )
    reader_cache_bytes: int = _setting(
        GIB, values.whole(1), "The memory that those may hold while idle, search indexes included."
    )
    schema_engine: SchemaEngine = _setting(
        "jsonschema-rs",
        values.one_of(*get_args(SchemaEngine)),
        "`jsonschema-rs`, or the much slower reference, `jsonschema`.",
    )
    lease_seconds: int = _setting(
        10, values.whole(1), "How long a process may be silent before its work is taken from it."
    )
    sweep_seconds: int = _setting(
        60, values.whole(1), "How often the storage is searched for files that no job needs."
    )
    drain_seconds: int = _setting(
        20, values.whole(0), "How long running requests and jobs get to finish after SIGTERM."
    )
    log_level: str = _setting(
        "info",
        values.one_of("debug", "info", "warning", "error"),
        "`debug`, `info`, `warning` or `error`.",
    )
    log_format: str = _setting(
        "auto",
        values.one_of("auto", "json", "text"),
        "`json`, `text`, or `auto`: text on a terminal and JSON elsewhere.",
    )

    max_upload_bytes: int = _setting(10 * GIB, values.whole(1), "The size of one upload.")
    max_upload_files: int = _setting(
        10_000, values.whole(1), "The `file` parts of one upload, and likewise its `input` ids."
    )
    max_options_bytes: int = _setting(MIB, values.whole(1), "The `options` part of one upload.")
    max_upload_stall_seconds: int = _setting(
        60, values.whole(1), "How long an upload may send nothing."
    )
    max_requests_per_minute: int = _setting(
        0, values.whole(0), "Requests from one caller, over all API processes. 0 is no limit."
    )
    max_open_jobs: int = _setting(
        100, values.whole(1), "One caller's jobs and resumable uploads that have not ended."
    )
    max_stored_bytes: int = _setting(
        0, values.whole(0), "One caller's uploads and results in the storage. 0 is no limit."
    )
    max_queue_length: int = _setting(
        1000, values.whole(1), "Jobs waiting in one queue, counting uploads under way."
    )
    max_helper_milliseconds: int = _setting(
        500, values.whole(1), "The processor time of a small upload. Beyond it, it is queued."
    )
    max_helper_memory_bytes: int = _setting(
        256 * MIB, values.whole(1), "The resident memory for a small upload, likewise."
    )
    max_job_seconds: int = _setting(
        3600, values.whole(1), "The running time of one job, or of one request to read a bundle."
    )
    max_job_memory_bytes: int = _setting(
        4 * GIB, values.whole(1), "The resident memory of one job's processes, or of one reader."
    )
    max_memory_ratio: int = _setting(
        48,
        values.whole(1),
        "The resident bytes of one such process for each byte of its input, beyond 400 MiB.",
    )
    limits: Limits = field(default_factory=Limits)

    def memory_for(self, input_bytes: int) -> int:
        """What one process may hold, so that a small input cannot take the whole job's limit."""
        return 400 * MIB + input_bytes * self.max_memory_ratio

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ) -> Self:
        """An empty variable counts as unset."""
        faults: list[str] = []

        def read(declared: list[Field[Any]]) -> dict[str, Any]:
            given = {}
            for setting in declared:
                if text := environ.get(variable_of(setting), "").strip():
                    try:
                        given[setting.name] = setting.metadata.get("parse", values.whole(1))(text)
                    except ValueError as error:
                        faults.append(f"{variable_of(setting)} {error}.")
            return given

        settings = cls(**read(_OWN_FIELDS), limits=Limits(**read(_LIMIT_FIELDS)))
        if faults:
            raise SettingsError("\n".join(faults))
        return settings

    @property
    def on_loopback(self) -> bool:
        return values.is_loopback(self.host)

    def check_access(self) -> None:
        """Refuse to serve HTTP in a way that the operator cannot have meant."""
        if self.auth is None and not self.on_loopback:
            raise SettingsError(
                f"Listening on {self.host} lets other machines in. Set PAM_AUTH to keys, oidc or "
                "gateway, or to none if everyone who can reach the port may use the service."
            )
        if self.auth is None and self.api_keys:
            raise SettingsError("PAM_API_KEYS has no effect until you set PAM_AUTH=keys.")
        if self.auth == "keys" and not self.api_keys:
            raise SettingsError("PAM_AUTH=keys needs PAM_API_KEYS, as in name:key,name:key.")
        if self.auth is None and (self.oidc_issuer or self.oidc_audience):
            raise SettingsError(
                "The PAM_OIDC_ settings have no effect until you set PAM_AUTH=oidc."
            )
        if self.auth == "oidc" and not (self.oidc_issuer and self.oidc_audience):
            raise SettingsError(
                "PAM_AUTH=oidc needs PAM_OIDC_ISSUER, the issuer's address, and "
                "PAM_OIDC_AUDIENCE, the name by which its tokens mean this service."
            )
        if self.auth == "gateway" and not self.trusted_proxies:
            raise SettingsError(
                "PAM_AUTH=gateway needs PAM_TRUSTED_PROXIES, the addresses of your gateway."
            )

    def reading_runtime(self) -> Runtime:
        """For a process that neither signs nor asks a model."""
        return Runtime(
            limits=self.limits, schema_engine=self.schema_engine, scratch_dir=self.scratch_dir
        )

    def runtime(self) -> Runtime:
        """What operations run with. This reads the signing key, so call it once."""
        if self.scratch_dir and not os.access(self.scratch_dir, os.W_OK | os.X_OK):
            raise SettingsError("PAM_SCRATCH_DIR must be a folder that this user can write to.")
        signer = _load_signer(self.signing_key_file) if self.signing_key_file else None
        return replace(self.reading_runtime(), signer=signer, model=self._model())

    def _model(self) -> Model | None:
        if self.model_url is None:
            return None
        if self.model is None:
            raise SettingsError("PAM_MODEL_URL needs PAM_MODEL, the model's name on that server.")
        return Model(
            url=self.model_url,
            name=self.model,
            key=self.model_key,
            part_chars=self.model_part_chars,
            timeout_seconds=self.model_timeout_seconds,
        )


_OWN_FIELDS = [setting for setting in fields(Settings) if setting.name != "limits"]
_LIMIT_FIELDS = list(fields(Limits))
SETTING_FIELDS = _OWN_FIELDS + _LIMIT_FIELDS


def variable_of(setting: Field[Any]) -> str:
    return f"PAM_{setting.name.upper()}"


def misspelt_variables(environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Near misses, with the setting that was probably meant. Other programs use `PAM_` too."""
    known = [variable_of(setting) for setting in SETTING_FIELDS]
    return {
        name: close[0]
        for name in environ
        if name.startswith("PAM_")
        and name not in known
        and (close := get_close_matches(name, known, n=1, cutoff=0.8))
    }


def _load_signer(key_file: Path) -> Signer:
    from pam_core.spec.signing import load_signer

    try:
        return load_signer(key_file.read_bytes())
    except (OSError, UnusableKey) as error:
        raise SettingsError(f"PAM_SIGNING_KEY_FILE cannot be used: {error}") from error

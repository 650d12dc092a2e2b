"""The operator's settings: each field is the environment variable `PAM_<FIELD>`."""

# ruff: noqa: RUF009 (_setting only wraps dataclasses.field)

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from difflib import get_close_matches
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pam_core.errors import LimitExceeded, UnusableKey
from pam_core.limits import GIB, MIB, Limits
from pam_core.runtime import Model, Runtime, SchemaEngine, Signer
from pam_schemas.options import SMALLEST_DIGEST_CHARS
from pam_service import setting_values as values

AuthMode = Literal["none", "keys", "oidc", "gateway"]
# Each of these may instead be in the file that `PAM_<FIELD>_FILE` names.
SECRETS = ("api_keys", "encryption_keys", "redis_url", "model_key", "mcp_token")
# Where the setting on the right is raised, the default of the one on the left grows in proportion.
GROWS_WITH = {
    "max_unpacked_bytes": "max_upload_bytes",
    "max_entries": "max_upload_bytes",
    "max_upload_files": "max_upload_bytes",
    "max_job_seconds": "max_upload_bytes",
    "max_document_bytes": "max_job_memory_bytes",
    "max_record_bytes": "max_job_memory_bytes",
    "max_record_faults": "max_job_memory_bytes",
    "max_text_matches": "max_job_memory_bytes",
    "max_report_bytes": "max_job_memory_bytes",
    "reader_cache_bytes": "max_job_memory_bytes",
    "reader_processes": "max_job_memory_bytes",
    "max_queue_length": "conversion_workers",
    "max_open_jobs": "conversion_workers",
    "max_helper_milliseconds": "inline_validation_bytes",
    "model_timeout_seconds": "model_part_chars",
}


class SettingsError(Exception):
    """The service cannot start as configured. The message names each setting at fault."""


def _setting(default: Any, meaning: str, parse: Callable[[str], object] = values.positive) -> Any:
    return field(default=default, metadata={"parse": parse, "meaning": meaning})


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "pam-service"


@dataclass(frozen=True, kw_only=True, repr=False)  # no repr: some fields are secrets
class Settings:
    host: str = _setting("127.0.0.1", "The address to listen on.", str)
    port: int = _setting(
        8000, "The port. With 0, `serve` picks a free one.", values.whole(0, 65535)
    )
    root_path: str = _setting(
        "", "The path prefix under which a gateway offers the service.", values.root_path
    )
    auth: AuthMode | None = _setting(
        None,
        "How callers are identified: `none`, `keys`, `oidc` or `gateway`. Needed beyond loopback.",
        values.one_of(*get_args(AuthMode)),
    )
    api_keys: tuple[tuple[str, str], ...] = _setting(
        (), "For `keys`: `name:key,name:key`. Keys of one name share their jobs.", values.api_keys
    )
    oidc_issuer: str | None = _setting(
        None, "For `oidc`: the issuer's address, as in its tokens' `iss`.", values.issuer_url
    )
    oidc_audience: tuple[str, ...] = _setting(
        (),
        "For `oidc`: the name of this service in a token's `aud`. If you list several, a token "
        "needs one of them.",
        values.items,
    )
    oidc_caller_claim: str = _setting("sub", "For `oidc`: the claim that names the caller.", str)
    oidc_scope: str | None = _setting(
        None, "For `oidc`: a scope or role that every token must have.", values.word
    )
    oidc_refresh_seconds: int = _setting(
        300, "For `oidc`: how often the issuer's keys are fetched anew.", values.whole(1, 86_400)
    )
    gateway_header: str = _setting(
        "X-Forwarded-User", "For `gateway`: the header that names the caller.", values.header_name
    )
    admins: tuple[str, ...] = _setting(
        (), "Callers who may erase another's jobs and uploads, but never read them.", values.items
    )
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = _setting(
        (),
        "Addresses or networks whose caller header and `X-Forwarded-*` headers are believed.",
        values.networks,
    )
    allowed_hosts: tuple[str, ...] = _setting(
        (), "Names accepted in the `Host` header, beside loopback's own.", values.host_names
    )
    cors_origins: tuple[str, ...] = _setting(
        (), "Origins whose pages may call the API, or `*`.", values.origins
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
        "`redis://`, `rediss://` or `unix://`. Unset, `serve` runs a private Redis.",
        values.redis_url,
    )
    storage_url: str | None = _setting(
        None,
        "A folder, or `s3://bucket/prefix`. Unset, it is `storage` in the data folder.",
        values.storage_url,
    )
    encryption_keys: tuple[str, ...] = _setting(
        (),
        "Random secrets of 32 characters or more. The first encrypts; all decrypt. "
        "Unset, `encryption.key` is made in the data folder.",
        values.encryption_keys,
    )
    signing_key_file: Path | None = _setting(
        None, "A PEM private key, with which `sign=true` signs bundles.", values.path
    )
    scratch_dir: Path | None = _setting(
        None, "Where encrypted working files are kept. Unset, the temporary folder.", values.path
    )
    retention_seconds: int = _setting(
        86_400,
        "How long an ended job and its results are kept, and an upload after its last piece.",
        values.whole(1, 10**9),
    )

    model_url: str | None = _setting(
        None,
        "An OpenAI-compatible base URL, such as `http://127.0.0.1:11434/v1`, to which `extract` "
        "sends users' words. Unset, nothing is sent anywhere.",
        values.http_url,
    )
    model: str | None = _setting(None, "The model's name on that server.", str)
    model_key: str | None = _setting(None, "A bearer token for that server.", values.header_value)
    model_part_chars: int = _setting(
        Model.part_chars,
        "The length of one request to the model, where a character counts for its bytes in UTF-8. "
        "The default suits a context of 4,096 tokens.",
        values.whole(SMALLEST_DIGEST_CHARS),
    )
    model_timeout_seconds: int = _setting(
        int(Model.timeout_seconds), "How long the model may take for one request."
    )
    mcp_token: str | None = _setting(
        None, "The bearer token of `mcp --port`. Unset, a random one is used.", values.header_value
    )

    validation_workers: int = _setting(1, "Workers that validate and render.", values.whole(0))
    conversion_workers: int = _setting(
        2, "Workers that convert, and do all else that writes files.", values.whole(0)
    )
    conversion_processes: int | None = _setting(
        None,
        "The processes that share the work of one conversion; with 1, none is forked. Unset, the "
        "running jobs divide the usable cores among them, up to 8 each.",
        values.whole(1, 64),
    )
    conversion_niceness: int = _setting(
        10, "How far conversions give way to other processes, as for `nice`.", values.whole(0, 19)
    )
    inline_validation_bytes: int = _setting(
        256 * 1024, "Uploads up to this size are validated without the queue.", values.whole(0)
    )
    helper_processes: int = _setting(8, "How many such small uploads one API process runs at once.")
    reader_processes: int = _setting(
        8, "The most processes that one API process keeps for reading and searching bundles."
    )
    reader_cache_bytes: int = _setting(
        GIB, "The memory in which one API process keeps bundles open between reads and searches."
    )
    schema_engine: SchemaEngine = _setting(
        "jsonschema-rs",
        "`jsonschema-rs`, or the much slower reference, `jsonschema`.",
        values.one_of(*get_args(SchemaEngine)),
    )
    lease_seconds: int = _setting(
        10, "How long a process may be silent before its work is taken from it."
    )
    sweep_seconds: int = _setting(60, "How often the workers look for files that no job needs.")
    drain_seconds: int = _setting(
        20, "How long running requests and jobs get to finish after SIGTERM.", values.whole(0)
    )
    log_level: str = _setting(
        "info",
        "`debug`, `info`, `warning` or `error`.",
        values.one_of("debug", "info", "warning", "error"),
    )
    log_format: str = _setting(
        "auto",
        "`json`, `text`, or `auto`: text on a terminal and JSON elsewhere.",
        values.one_of("auto", "json", "text"),
    )

    max_upload_bytes: int = _setting(10 * GIB, "The size of one upload.")
    max_upload_files: int = _setting(
        10_000, "The `file` parts of one upload, and likewise its `input` ids."
    )
    max_options_bytes: int = _setting(MIB, "The `options` part of one upload.")
    max_upload_stall_seconds: int = _setting(60, "How long an upload may send nothing.")
    max_requests_per_minute: int = _setting(
        0, "Requests from one caller, over all API processes. 0 is no limit.", values.whole(0)
    )
    max_open_jobs: int = _setting(
        100, "One caller's jobs and resumable uploads that have not ended."
    )
    max_stored_bytes: int = _setting(
        0, "One caller's uploads and results in the storage. 0 is no limit.", values.whole(0)
    )
    max_queue_length: int = _setting(1000, "Jobs waiting in one queue, counting uploads under way.")
    max_helper_milliseconds: int = _setting(
        500, "If validating a small upload takes more processor time than this, it becomes a job."
    )
    max_helper_memory_bytes: int = _setting(
        256 * MIB, "If validating a small upload takes more memory than this, it becomes a job."
    )
    max_job_seconds: int = _setting(
        3600, "The running time of one job, or of one request to read a bundle."
    )
    max_job_memory_bytes: int = _setting(
        4 * GIB, "The memory of one job, and of all searches of one API process together."
    )
    max_memory_ratio: int = _setting(
        48,
        "Keeps a small upload from taking all of a job's memory. Each process of a job or a "
        "search may use 400 MiB, and this many bytes more for each byte of its input.",
    )
    limits: Limits = field(default_factory=Limits)

    def exceeded(self, name: str, what: str, advice: str = "Send less at a time") -> LimitExceeded:
        limit = f"the limit is {getattr(self, name):,} (PAM_{name.upper()})"
        return LimitExceeded(f"{what}: {limit}. {advice}, or have the limit raised.")

    def memory_for(self, input_bytes: int) -> int:
        """Limit one process, so that a small input cannot take the whole job's memory."""
        return 400 * MIB + input_bytes * self.max_memory_ratio

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ) -> Self:
        """An empty variable counts as unset."""
        faults: list[str] = []
        given: dict[str, Any] = {}
        for setting in SETTING_FIELDS:
            variable = variable_of(setting)
            try:
                text = environ.get(variable, "").strip()
                if setting.name in SECRETS and (file := environ.get(f"{variable}_FILE")):
                    variable += "_FILE"
                    text = values.secret_in(file, is_also_set=bool(text))
                if text:
                    given[setting.name] = setting.metadata.get("parse", values.positive)(text)
            except ValueError as error:
                faults.append(f"{variable} {error}.")
        if faults:
            raise SettingsError("\n".join(faults))
        chosen = _derived_defaults(given) | given
        limits = {
            each.name: chosen.pop(each.name) for each in fields(Limits) if each.name in chosen
        }
        return cls(**chosen, limits=Limits(**limits))

    @property
    def unused_access_settings(self) -> list[str]:
        oidc = self.oidc_issuer or self.oidc_audience or self.oidc_scope
        given = (("keys", "PAM_API_KEYS", self.api_keys), ("oidc", "A PAM_OIDC_ setting", oidc))
        return [
            f"{name} has no effect until you set PAM_AUTH={mode}."
            for mode, name, value in given
            if value and self.auth != mode
        ]

    def check_access(self) -> None:
        """Refuse to serve HTTP in a way that the operator cannot have meant."""
        if self.auth is None and not values.is_loopback(self.host):
            raise SettingsError(
                f"Listening on {self.host} lets other machines in. Set PAM_AUTH to keys, oidc or "
                "gateway, or to none if everyone who can reach the port may use the service."
            )
        if self.auth is None and self.unused_access_settings:
            raise SettingsError(self.unused_access_settings[0])
        if self.auth == "keys" and not self.api_keys:
            raise SettingsError("PAM_AUTH=keys needs PAM_API_KEYS, as in name:key,name:key.")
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
        """Make the runtime for a process that neither signs nor asks a model."""
        return Runtime(
            limits=self.limits, schema_engine=self.schema_engine, scratch_dir=self.scratch_dir
        )

    def runtime(self) -> Runtime:
        """Make the runtime for operations. This reads the signing key, so call it once."""
        try:
            if self.scratch_dir:
                tempfile.TemporaryFile(dir=self.scratch_dir).close()
        except OSError:
            detail = "PAM_SCRATCH_DIR must be a folder that this user can write to."
            raise SettingsError(detail) from None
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


SETTING_FIELDS = [each for each in (*fields(Settings), *fields(Limits)) if each.name != "limits"]


def _derived_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """These defaults follow the main settings, so that an operator need not know of them."""
    usual: dict[str, Any] = {setting.name: setting.default for setting in SETTING_FIELDS}
    main = usual | dict(given)
    derived = {
        name: max(usual[name], usual[name] * main[leader] // usual[leader])
        for name, leader in GROWS_WITH.items()
    }
    return derived | {
        "max_helper_memory_bytes": min(
            max(main["max_job_memory_bytes"] // 16, 128 * MIB), usual["max_helper_memory_bytes"]
        ),
        "sweep_seconds": min(usual["sweep_seconds"], main["retention_seconds"]),
    }


def variable_of(setting: Field[Any]) -> str:
    return f"PAM_{setting.name.upper()}"


VARIABLES = [*map(variable_of, SETTING_FIELDS), *(f"PAM_{name.upper()}_FILE" for name in SECRETS)]


def misspelt_variables(environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Near misses, with the setting that was probably meant. Other programs use `PAM_` too."""
    return {
        name: close[0]
        for name in environ
        if name.startswith("PAM_")
        and name not in VARIABLES
        and (close := get_close_matches(name, VARIABLES, n=1, cutoff=0.8))
    }


def _load_signer(key_file: Path) -> Signer:
    from pam_core.spec.signing import load_signer

    try:
        return load_signer(key_file.read_bytes())
    except (OSError, UnusableKey) as error:
        raise SettingsError(f"PAM_SIGNING_KEY_FILE cannot be used: {error}") from error

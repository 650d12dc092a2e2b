import re
from dataclasses import Field
from typing import Any

from docs.references.markdown import table
from pam_service.settings import GROWS_WITH, SETTING_FIELDS, variable_of

_FOLLOWS = {name: f"grows with `PAM_{leader.upper()}`" for name, leader in GROWS_WITH.items()}
_FOLLOWS |= {
    "max_helper_memory_bytes": "shrinks with `PAM_MAX_JOB_MEMORY_BYTES`, down to 128 MiB",
    "sweep_seconds": "is at most `PAM_RETENTION_SECONDS`",
}
# Each setting is listed under the first heading that takes its name.
_GROUPS = {
    "Sign-in and gateways": re.compile("oidc|gateway|admins|trusted|allowed|cors|root").match,
    "The model, signing and MCP": re.compile("model|signing|mcp").match,
    "Quotas, logs and tuning": lambda name: (
        name not in _FOLLOWS and not re.match("max_(?!requests|stored)", name)
    ),
    "Defaults that follow other settings": _FOLLOWS.__contains__,
    "Guards against malformed input": re.compile("max_").match,
}
_MAIN = [
    "host",
    "port",
    "auth",
    "api_keys",
    "data_dir",
    "redis_url",
    "storage_url",
    "encryption_keys",
    "retention_seconds",
    "conversion_workers",
    "max_upload_bytes",
    "max_job_memory_bytes",
]


def settings_section() -> str:
    by_name = {setting.name: setting for setting in SETTING_FIELDS}
    main = [by_name.pop(name) for name in _MAIN]
    rest = list(by_name.values())
    sections = {"The main settings": main}
    for heading, belongs in _GROUPS.items():
        sections[heading] = [setting for setting in rest if belongs(setting.name)]
        rest = [setting for setting in rest if not belongs(setting.name)]
    return "\n".join(f"## {heading}\n\n{_table(group)}" for heading, group in sections.items())


def _table(settings: list[Field[Any]]) -> str:
    rows = [(f"`{variable_of(s)}`", _default(s), _meaning(s)) for s in settings]
    return table(("Variable", "Default", "Meaning"), rows)


def _meaning(setting: Field[Any]) -> str:
    more = f" The default {_FOLLOWS[setting.name]}." if setting.name in _FOLLOWS else ""
    return f"{setting.metadata['meaning']}{more}"


def _default(setting: Field[Any]) -> str:
    value = setting.metadata.get("shown_default", setting.default)
    if value in (None, "", ()):
        return "unset"
    if setting.name.endswith("_bytes") and value:
        for unit, size in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
            if value % size == 0:
                return f"`{value}` ({value // size} {unit})"
    return f"`{value}`"

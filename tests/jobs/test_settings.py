from dataclasses import fields
from ipaddress import ip_network

import pytest

from pam_core.errors import PamError
from pam_core.limits import GIB, Limits
from pam_schemas.problem import PROBLEM_TYPES
from pam_service.jobs.storage import open_storage
from pam_service.settings import Settings, SettingsError, misspelt_variables


def test_every_error_of_the_library_has_a_status():
    assert {error.code for error in PamError.__subclasses__()} <= set(PROBLEM_TYPES)


def test_values_are_read_as_people_write_them():
    settings = Settings.from_env(
        {
            "PAM_AUTH": "Keys",
            "PAM_API_KEYS": "ci:a:b, app : c,",
            "PAM_ROOT_PATH": "tools/pam/",
            "PAM_TRUSTED_PROXIES": "10.0.0.5, fd00::/8",
            "PAM_CORS_ORIGINS": "https://App.example.org/",
            "PAM_STORAGE_URL": "file:///srv/pam%20files",
            "PAM_MAX_UPLOAD_BYTES": " 1_000_000 ",
            "PAM_REDIS_URL": "",
        }
    )
    assert settings.auth == "keys"
    assert settings.api_keys == (("ci", "a:b"), ("app", "c"))
    assert settings.root_path == "/tools/pam"
    assert settings.trusted_proxies == (ip_network("10.0.0.5"), ip_network("fd00::/8"))
    assert settings.cors_origins == ("https://app.example.org",)
    assert settings.storage_url == "/srv/pam files"
    assert settings.max_upload_bytes == 1_000_000
    assert settings.redis_url is None


@pytest.mark.parametrize("name", [limit.name for limit in fields(Limits)])
def test_each_limit_of_the_library_is_a_setting(name):
    assert getattr(Settings.from_env({f"PAM_{name.upper()}": "7"}).runtime().limits, name) == 7


def test_every_fault_is_named_at_once_and_no_secret_is_shown():
    faulty = {
        "PAM_PORT": "70000",
        "PAM_AUTH": "password",
        "PAM_API_KEYS": "hunter2",
        "PAM_ENCRYPTION_KEYS": "hunter2",
        "PAM_REDIS_URL": "http://:hunter2@localhost",
        "PAM_STORAGE_URL": "s3://me:hunter2@bucket",
        "PAM_ROOT_PATH": "/a/../b",
        "PAM_TRUSTED_PROXIES": "gateway",
        "PAM_CORS_ORIGINS": "example.org",
        "PAM_ALLOWED_HOSTS": "pam.example.org:8443",
        "PAM_RETENTION_SECONDS": "1h",
        "PAM_MAX_ENTRIES": "0",
        "PAM_OIDC_SCOPE": "two scopes",
    }
    with pytest.raises(SettingsError) as refusal:
        Settings.from_env(faulty)
    assert {line.split()[0] for line in str(refusal.value).splitlines()} == set(faulty)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("environ", "missing"),
    [
        ({"PAM_HOST": "0.0.0.0"}, "PAM_AUTH"),
        ({"PAM_HOST": "pam.example.org"}, "PAM_AUTH"),
        ({"PAM_API_KEYS": "ci:key"}, "PAM_AUTH"),
        ({"PAM_AUTH": "keys"}, "PAM_API_KEYS"),
        ({"PAM_AUTH": "gateway"}, "PAM_TRUSTED_PROXIES"),
        ({"PAM_AUTH": "oidc", "PAM_OIDC_AUDIENCE": "pam"}, "PAM_OIDC_ISSUER"),
        ({"PAM_AUTH": "oidc", "PAM_OIDC_ISSUER": "https://id.example.org"}, "PAM_OIDC_AUDIENCE"),
        ({"PAM_OIDC_ISSUER": "https://id.example.org"}, "PAM_AUTH=oidc"),
        ({"PAM_OIDC_SCOPE": "pam"}, "PAM_AUTH=oidc"),
        ({"PAM_OIDC_ISSUER": "id.example.org"}, "https://"),
        ({"PAM_OIDC_ISSUER": "http://id.example.org"}, "loopback alone"),
        ({"PAM_OIDC_ISSUER": "https://id.example.org:port"}, "well-formed"),
        ({"PAM_OIDC_ISSUER": "https://id.example.org/.well-known/x"}, "without /.well-known/"),
    ],
)
def test_access_that_cannot_be_meant_is_refused(environ, missing):
    with pytest.raises(SettingsError, match=missing):
        Settings.from_env(environ).check_access()


def test_s3_needs_a_key_that_all_hosts_share():
    with pytest.raises(SettingsError, match="PAM_ENCRYPTION_KEYS"):
        open_storage(Settings(storage_url="s3://bucket"))


@pytest.mark.parametrize("content", [None, "not a key"])
def test_an_unusable_signing_key_stops_the_start(tmp_path, content):
    if content:
        (tmp_path / "key.pem").write_text(content)
    with pytest.raises(SettingsError, match="PAM_SIGNING_KEY_FILE"):
        Settings(signing_key_file=tmp_path / "key.pem").runtime()


def test_near_misses_are_noticed_and_other_programs_variables_are_not():
    environ = {"PAM_RETENTION_SECOND": "1", "PAM_KWALLET5_LOGIN": "x", "PAM_PORT": "1"}
    assert misspelt_variables(environ) == {"PAM_RETENTION_SECOND": "PAM_RETENTION_SECONDS"}


def test_secrets_can_come_from_files(tmp_path):
    files = {
        "PAM_API_KEYS_FILE": "\ufeffci:a\r\n\r\napp:b,old:c\r\n",
        "PAM_ENCRYPTION_KEYS_FILE": f"{'n' * 32}\n{'o' * 32}\n",
        "PAM_REDIS_URL_FILE": "redis://:secret@localhost\n",
        "PAM_MODEL_KEY_FILE": "model-key\n",
        "PAM_MCP_TOKEN_FILE": "#mcp-token",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    environ = {name: str(tmp_path / name) for name in files}
    settings = Settings.from_env(environ | {"PAM_API_KEYS": ""})

    assert settings.api_keys == (("ci", "a"), ("app", "b"), ("old", "c"))
    assert settings.encryption_keys == ("n" * 32, "o" * 32)
    assert settings.redis_url == "redis://:secret@localhost"
    assert (settings.model_key, settings.mcp_token) == ("model-key", "#mcp-token")
    assert misspelt_variables(environ) == {}


@pytest.mark.parametrize(
    ("content", "more", "reason"),
    [
        (None, {}, "No such file"),
        (b" \n", {}, "empty"),
        (b"\xffhunter2", {}, "not UTF-8"),
        (b"hunter2", {}, "32 characters"),
        (b"# The key of production since last March\n" + b"hunter2" * 5, {}, "comments"),
        (b"PAM_ENCRYPTION_KEYS=" + b"hunter2" * 5, {}, "NAME="),
        (b"hunter2" * 5, {"PAM_ENCRYPTION_KEYS": "hunter2" * 5}, "Set one of them"),
    ],
)
def test_an_unusable_secret_file_stops_the_start_and_shows_nothing(tmp_path, content, more, reason):
    if content:
        (tmp_path / "hunter2").write_bytes(content)
    with pytest.raises(SettingsError, match=f"^PAM_ENCRYPTION_KEYS_FILE .*{reason}") as refusal:
        Settings.from_env({"PAM_ENCRYPTION_KEYS_FILE": str(tmp_path / "hunter2")} | more)
    assert "hunter2" not in str(refusal.value)


def test_a_key_with_a_line_end_in_a_variable_is_still_one_key():
    wrapped = f"{'a' * 64}\n{'b' * 24}"  # as `openssl rand -base64 64` prints it
    assert Settings.from_env({"PAM_ENCRYPTION_KEYS": wrapped}).encryption_keys == (wrapped,)


def test_other_defaults_follow_the_main_settings_unless_they_are_set():
    def read(**given):
        return Settings.from_env({f"PAM_{name.upper()}": str(n) for name, n in given.items()})

    assert read() == Settings()
    assert read(max_job_memory_bytes=16 * GIB).reader_cache_bytes == 4 * GIB
    assert read(max_job_memory_bytes=16 * GIB, reader_cache_bytes=7).reader_cache_bytes == 7
    assert read(max_job_memory_bytes=2 * GIB).max_helper_memory_bytes == GIB // 8
    assert read(max_upload_bytes=100 * GIB).limits.max_unpacked_bytes == 500 * GIB
    assert read(max_upload_bytes=1).limits == Limits()
    assert read(retention_seconds=5).sweep_seconds == 5
    assert read(max_upload_bytes=20 * GIB).max_job_seconds == 7200
    assert read(max_job_memory_bytes=8 * GIB).limits.max_record_bytes == GIB
    assert read(max_job_memory_bytes=8 * GIB, max_record_bytes=7).limits.max_record_bytes == 7
    assert read(conversion_workers=8).max_queue_length == 4000
    assert read(conversion_workers=8).max_open_jobs == 400
    assert read(conversion_workers=0).max_queue_length == 1000
    assert read(max_job_memory_bytes=8 * GIB).limits.max_text_matches == 1_000_000
    assert read(model_part_chars=32_000).model_timeout_seconds == 1200
    assert read(inline_validation_bytes=1 << 20).max_helper_milliseconds == 2000


@pytest.mark.parametrize("folder", ["/proc", "/dev/null", "/no/such/folder"])
def test_a_scratch_folder_that_takes_no_file_stops_the_start(folder):
    with pytest.raises(SettingsError, match="PAM_SCRATCH_DIR"):
        Settings.from_env({"PAM_SCRATCH_DIR": folder}).runtime()

"""Encryption keys. Each file names its key by id, so that keys can be rotated."""

import hmac
import os
import secrets
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pam_service import setting_values
from pam_service.durability import make_folder, sync_folder
from pam_service.jobs.errors import UnknownKey
from pam_service.settings import SettingsError

KEY_ID_BYTES = 8


class Keyring:
    """The first secret encrypts; all of them decrypt."""

    def __init__(self, key_secrets: Sequence[str]) -> None:
        self._keys = {
            _derive(secret, b"key id")[:KEY_ID_BYTES]: _derive(secret, b"key")
            for secret in key_secrets
        }
        self.current_id = next(iter(self._keys))

    def __contains__(self, key_id: object) -> bool:
        return key_id in self._keys

    def key(self, key_id: bytes) -> bytes:
        if key_id not in self:
            raise UnknownKey
        return self._keys[key_id]


def _derive(secret: str, purpose: bytes) -> bytes:
    return hmac.digest(os.fsencode(secret), b"pam-service storage " + purpose, "sha256")


def key_file_secrets(data_dir: Path) -> tuple[str, ...]:
    """The secrets in the data folder's key file, one on each line. It is made on first use."""
    key_file = data_dir / "encryption.key"
    if not key_file.exists():
        make_folder(data_dir)
        # Only its owner can read a temporary file. Linking lets one of several starters win.
        with tempfile.NamedTemporaryFile("w", dir=data_dir) as draft:
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, key_file)
        sync_folder(data_dir)
    try:
        return setting_values.encryption_keys(key_file.read_text().replace("\n", ","))
    except ValueError as error:
        raise SettingsError(f"{key_file} {error}") from error

"""Holds what the host of an operation decides, as opposed to the caller's options."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from pam_core.errors import InvalidOption
from pam_core.limits import Limits
from pam_schemas.progress import Progress

SchemaEngine = Literal["jsonschema-rs", "jsonschema"]


class Signer(Protocol):
    def sign(self, store: dict[str, Any]) -> None:
        """Add a `signature` block to a store that has its `integrity` block."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """Describes a server with OpenAI's chat API. Only `extract` calls it."""

    # The base, such as http://127.0.0.1:11434/v1.
    url: str = field(repr=False)
    name: str
    key: str | None = field(default=None, repr=False)
    part_chars: int = 8000
    # For one request, and for all of them together.
    timeout_seconds: float = 300
    total_seconds: float = float("inf")


@dataclass(frozen=True, kw_only=True)
class Runtime:
    limits: Limits = field(default_factory=Limits)
    schema_engine: SchemaEngine = "jsonschema-rs"
    # Called often; a listener that does real work should skip most calls.
    on_progress: Callable[[Progress], None] = lambda progress: None
    # It is given the receipt of a valid bundle that was written, for `InputFile.receipt`.
    on_receipt: Callable[[bytes], None] | None = None
    # It is given the provider's id of each account that `account` picks from a team's export.
    on_account: Callable[[str], None] = lambda account: None
    # Where encrypted working files go. None is the system's temporary folder.
    scratch_dir: Path | None = None
    # How many forked processes may share an operation's work, or 1 for none. It is asked again and
    # again, so the answer may follow the load. The input files must be readable after a fork.
    processes: Callable[[], int] = lambda: 1
    # Used when the options ask for `sign`.
    signer: Signer | None = None
    model: Model | None = None

    def signer_for(self, sign: bool) -> Signer | None:
        if sign and self.signer is None:
            raise InvalidOption(
                "`sign` needs a signing key: PAM_SIGNING_KEY_FILE, or in Python `Runtime.signer`."
            )
        return self.signer if sign else None


DEFAULT_RUNTIME = Runtime()

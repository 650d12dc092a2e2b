"""The Python API: what the offline commands do, on files, folders and archives.

Options are the keyword arguments that `pam_schemas.options` describes. Each function raises a
`pam_core.errors.PamError` if it can give no result, and then leaves no output behind.
"""

from dataclasses import replace
from typing import Unpack, cast

from pam_core.dispatch.offline import Given, Location, run_offline
from pam_core.runtime import DEFAULT_RUNTIME, Runtime
from pam_schemas import keywords
from pam_schemas.contents import MemoryListing, SearchResult
from pam_schemas.rendering import Rendering
from pam_schemas.report import Report, Summary


def validate(
    *sources: Given, runtime: Runtime = DEFAULT_RUNTIME, **options: Unpack[keywords.Validate]
) -> Report:
    """Check a PAM document, several that belong together, or a bundle."""
    return cast(Report, run_offline("validate", sources, options, runtime))


def inspect(*sources: Given, runtime: Runtime = DEFAULT_RUNTIME) -> Summary:
    """Count what a document or bundle holds."""
    return validate(*sources, runtime=runtime).summary


def convert(
    *sources: Given,
    out: Location,
    runtime: Runtime = DEFAULT_RUNTIME,
    **options: Unpack[keywords.OfflineConvert],
) -> Report:
    """Turn providers' exports into a bundle at `out`, a folder or a .zip file."""
    return cast(Report, run_offline("convert", sources, options, runtime, out))


def repair(
    *sources: Given,
    out: Location,
    runtime: Runtime = DEFAULT_RUNTIME,
    **options: Unpack[keywords.Repair],
) -> Report:
    """Mend an edited store or bundle. For a lone store, `out` may be a .json file."""
    return cast(Report, run_offline("repair", sources, options, runtime, out))


def merge(
    *sources: Given,
    out: Location,
    runtime: Runtime = DEFAULT_RUNTIME,
    **options: Unpack[keywords.Merge],
) -> Report:
    """Combine stores, bundles, incremental exports and providers' exports into one bundle."""
    return cast(Report, run_offline("merge", sources, options, runtime, out))


def render(
    *sources: Given, runtime: Runtime = DEFAULT_RUNTIME, **options: Unpack[keywords.Render]
) -> Rendering:
    """Write the memories of stores, bundles and providers' exports as text for an assistant."""
    return cast(Rendering, run_offline("render", sources, options, runtime))


def sign(
    *sources: Given,
    out: Location,
    key: bytes,
    algorithm: str | None = None,
    key_id: str | None = None,
    password: bytes | None = None,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Report:
    """Sign a store or bundle with a private key in PEM form."""
    from pam_core.spec.signing import load_signer

    signing = replace(runtime, signer=load_signer(key, algorithm, key_id, password))
    return cast(Report, run_offline("sign", sources, {}, signing, out))


def export(
    *sources: Given,
    out: Location,
    runtime: Runtime = DEFAULT_RUNTIME,
    **options: Unpack[keywords.Export],
) -> Report:
    """Write stores, bundles and providers' exports to `out` for the destination `to`."""
    return cast(Report, run_offline("export", sources, options, runtime, out))


def extract(
    *sources: Given,
    out: Location,
    runtime: Runtime = DEFAULT_RUNTIME,
    **options: Unpack[keywords.Extract],
) -> Report:
    """Add the memories in answers to the digest, or else those that `Runtime.model` finds."""
    return cast(Report, run_offline("extract", sources, options, runtime, out))


def edit(
    *sources: Given,
    out: Location,
    runtime: Runtime = DEFAULT_RUNTIME,
    **options: Unpack[keywords.Edit],
) -> Report:
    """Apply `edits` to the memories. For a lone store, `out` may be a .json file."""
    return cast(Report, run_offline("edit", sources, options, runtime, out))


def memories(
    *sources: Given, runtime: Runtime = DEFAULT_RUNTIME, **options: Unpack[keywords.Memories]
) -> MemoryListing:
    """List the current memories, or with `all` the retired ones too."""
    return cast(MemoryListing, run_offline("memories", sources, options, runtime))


def search(
    *sources: Given, runtime: Runtime = DEFAULT_RUNTIME, **options: Unpack[keywords.Search]
) -> SearchResult:
    """Find `query` in the memories and chats of stores, bundles and providers' exports."""
    return cast(SearchResult, run_offline("search", sources, options, runtime))


def filter(
    *sources: Given,
    out: Location,
    runtime: Runtime = DEFAULT_RUNTIME,
    **options: Unpack[keywords.Filter],
) -> Report:
    """Write what is chosen of stores, bundles and providers' exports as a bundle, redacted."""
    return cast(Report, run_offline("filter", sources, options, runtime, out))

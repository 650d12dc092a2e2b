import inspect
import re

from docs.references.markdown import table
from pam_core import catalogue
from pam_core.reporting import changes
from pam_schemas.catalogue import ExporterInfo, ImporterInfo
from pam_schemas.extraction import REJECTIONS
from pam_schemas.problem import PROBLEM_TYPES

EVIDENCE = {"files": "Real files", "reports": "Reports only"}


def changes_section() -> str:
    explained = re.findall(r'^    "(.+)",  # (.+)$', inspect.getsource(changes), re.MULTILINE)
    return table(("Code", "Change"), [(f"`{code}`", meaning) for code, meaning in explained])


def targets_section() -> str:
    rows = [
        (f"`{info.target}`", info.name, f"{info.how_to_import} {info.caveat or ''}".strip())
        for info in catalogue.targets()
    ]
    return table(("`target`", "For", "What to do with the text"), rows)


def rejections_section() -> str:
    return table(("Reason", "Means"), [(f"`{code}`", why) for code, why in REJECTIONS.items()])


def rules_section() -> str:
    rows = [
        (f"`{rule.code}`", rule.severity, rule.spec or "", rule.summary, rule.hint)
        for rule in catalogue.rules()
    ]
    return table(("Code", "Severity", "§", "Fault", "What to do"), rows)


def destinations_section() -> str:
    return "\n".join(map(_destination, catalogue.exporters()))


def _destination(info: ExporterInfo) -> str:
    facts = {
        "Result": info.result,
        "Kept": info.keeps,
        "Not there": info.lacks,
        "Largest file": info.max_file_bytes and f"{info.max_file_bytes:,} bytes",
        "Tried" if info.tried else "Untried": info.evidence,
    }
    listed = "".join(f"- **{name}:** {fact}\n" for name, fact in facts.items() if fact)
    return f"### {info.name} (`{info.to}`)\n\n{info.how_to_import}\n\n{listed}"


def problems_section() -> str:
    rows = [(str(kind.status), f"`{kind.code}`", kind.cause) for kind in PROBLEM_TYPES.values()]
    return table(("Status", "Code", "Cause"), rows)


def providers_section() -> str:
    return "\n".join(map(_provider, catalogue.importers()))


def _provider(info: ImporterInfo) -> str:
    rows = [(f"`{g.version}`", g.description, EVIDENCE[g.evidence]) for g in info.generations]
    provider = f" (`{info.provider}`)" if info.provider else ""
    return (
        f"## {info.name}{provider}\n\n{info.how_to_export}\n\n"
        f"- **Kept:** {info.keeps}\n- **Not there:** {info.lacks}\n\n"
        + table(("Importer", "Reads", "Format known from"), rows)
    )

from pam_core import catalogue
from tests.references.markdown import table

EVIDENCE = {"files": "Real files", "reports": "Reports only"}


def rules_section():
    rows = [
        (f"`{rule.code}`", rule.severity, rule.spec or "", rule.summary, rule.hint)
        for rule in catalogue.rules()
    ]
    return table(("Code", "Severity", "§", "Fault", "What to do"), rows)


def providers_section():
    return "\n".join(map(_provider, catalogue.importers()))


def _provider(info):
    rows = [(f"`{g.version}`", g.description, EVIDENCE[g.evidence]) for g in info.generations]
    provider = f" (`{info.provider}`)" if info.provider else ""
    return (
        f"## {info.name}{provider}\n\n{info.how_to_export}\n\n"
        f"- **Kept:** {info.keeps}\n- **Not there:** {info.lacks}\n\n"
        + table(("Importer", "Reads", "Format known from"), rows)
    )

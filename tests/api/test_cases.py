"""Every validation and conversion case, sent as a user would send it."""

import json

import msgspec
import pytest

from pam_schemas.report import Report
from tests.support.calls import CASES
from tests.support.conversion import Converted, as_inputs, unzipped


def each_case(folder):
    return pytest.mark.parametrize("case", sorted((CASES / folder).iterdir()), ids=lambda c: c.name)


def read_case(case):
    root = case / "input"
    paths = sorted(path for path in root.rglob("*") if path.is_file())
    inputs = as_inputs({path.relative_to(root).as_posix(): path.read_bytes() for path in paths})
    parts = [("file", (file.name, file.open())) for file in inputs]
    return parts, json.loads((case / "expect.json").read_bytes())


@each_case("validate")
def test_validation(client, case):
    parts, expected = read_case(case)
    report = client.post("/v1/validate", files=parts, params=expected.get("params")).json()

    def label(finding):
        file = finding["file"] if parts[0][1][0].endswith(".zip") else None
        return f"{finding['code']} {file or ''}{finding['pointer']}".strip()

    assert report["valid"] == expected["valid"]
    for level in {"errors", "warnings"} & set(expected):
        assert sorted(map(label, report[level])) == expected[level]


@each_case("convert")
def test_conversion(client, case):
    parts, expected = read_case(case)
    params = expected.get("params", {}) | {"wait": 60}
    job = client.post("/v1/convert", files=parts, params=params).json()
    assert (job["error"] or {}).get("code") == expected.get("refused")
    assert [secret for secret in expected.get("never", []) if secret in json.dumps(job)] == []
    if job["error"]:
        return

    report = msgspec.json.decode(client.get(job["links"]["report"]).content, type=Report)
    bundle = Converted(report, unzipped(client.get(job["links"]["bundle"]).content))
    assert report.valid
    assert bundle.warnings >= set(expected.get("warnings", []))
    assert expected["conversations"] in (None, len(bundle.conversations))
    assert expected["attachments"] in (None, len(bundle.attachments))
    assert [text for role, text in expected["texts"] if text not in bundle.said_by(role)] == []
    assert [text for text in expected["memories"] if text not in "\n".join(bundle.memories)] == []
    assert [secret for secret in expected.get("never", []) if bundle.holds(secret)] == []

"""Findings as data: spillgate's own JSON, SARIF for code scanning, and GitLab Code Quality."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from spillgate.checks.finding import Finding
from spillgate.checks.report import Report
from spillgate.checks.rule import Rule
from spillgate.checks.rules import RULES
from spillgate.display import masked
from spillgate.secrets.masking import mask

_MOST_SARIF_RESULTS = 25_000


def finding_json(finding: Finding) -> dict[str, Any]:
    fields = {name: getattr(finding, name) for name in ("path", "line", "column", "message", "help")}
    host = {"host": masked(finding.host)} if finding.host else {}
    return {"rule": finding.rule, "severity": RULES[finding.rule].severity} | fields | host


def as_json(report: Report) -> dict[str, Any]:
    findings = [finding_json(finding) for finding in report.findings]
    return {"findings": findings, "files_read": report.files_read, "older": report.older}


def as_gitlab(report: Report) -> list[dict[str, Any]]:
    return [
        {
            "description": f"{finding.message}. {finding.help}",
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": "critical" if RULES[finding.rule].severity == "error" else "minor",
            "location": {"path": finding.path, "lines": {"begin": finding.line}},
        }
        for finding, fingerprint in _fingerprinted(report)
    ]


def as_sarif(report: Report) -> dict[str, Any]:
    from importlib.metadata import version

    driver = {
        "name": "spillgate",
        "version": version("spillgate"),
        "rules": [*map(_sarif_rule, RULES.values())],
    }
    results = [_sarif_result(finding, fingerprint) for finding, fingerprint in _fingerprinted(report)]
    results.sort(key=lambda result: result["level"] != "error")
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": results[:_MOST_SARIF_RESULTS],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.finds},
        "fullDescription": {"text": f"{rule.finds} {rule.why}"},
        "help": {"text": rule.fix},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {
            "tags": ["security", rule.group],
            "security-severity": "8.0" if rule.severity == "error" else "4.0",
        },
    }


def _sarif_result(finding: Finding, fingerprint: str) -> dict[str, Any]:
    line, column = finding.line, finding.column
    location = {
        "artifactLocation": {"uri": quote(os.fsencode(mask(finding.path)))},
        "region": {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1},
    }
    # In a SARIF message, [text](target) is a link.
    message = f"{finding.message}. {finding.help}".replace("](", "]\\(")
    return {
        "ruleId": finding.rule,
        "level": RULES[finding.rule].severity,
        "message": {"text": message},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


def _fingerprinted(report: Report) -> Iterator[tuple[Finding, str]]:
    """Stable when lines move, distinct for each finding, and derived from nothing that is not shown."""
    seen: Counter[object] = Counter()
    for finding in report.findings:
        cause = finding.rule, mask(finding.path), mask(finding.message)
        seen[cause] += 1
        yield finding, hashlib.sha256(ascii((cause, seen[cause])).encode()).hexdigest()[:32]

import json
import os

import pytest
from support import token

from spillgate.checks.finding import Finding
from spillgate.checks.report import Report
from spillgate.output.data import as_sarif
from spillgate.output.github import check_summary, render_github

HOSTILE = "::error::a,b%0A\n##[error]<b>[x](https://example.com) @all |\x1b[2J"


@pytest.fixture
def leaky(repo):
    repo.policy()
    repo.stage({"a b/\u00e9.py": f"\U0001f600 = '{token()}'\nb = '{token(1)}'\n", "tls.key": ""})
    return repo


@pytest.mark.parametrize("output_format", ["text", "json", "github", "sarif", "gitlab"])
def test_every_format_fails_and_holds_no_secret(leaky, output_format):
    done = leaky.run("check", "--format", output_format)
    assert done.returncode == 1
    assert "secret-committed" in done.stdout
    assert token()[4:] not in done.stdout


def test_sarif_has_what_code_scanning_needs(leaky):
    log = json.loads(leaky.run("check", "--format", "sarif").stdout)
    (run,) = log["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert log["version"] == "2.1.0"
    for rule in rules.values():
        assert all(
            0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help")
        )
        assert float(rule["properties"]["security-severity"]) > 0
    assert [(result["ruleId"] in rules, result["level"]) for result in run["results"]] == [
        (True, "error"),
        (True, "error"),
        (True, "warning"),
    ]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b/%C3%A9.py"},
        "region": {"startLine": 1, "startColumn": 6, "endLine": 1, "endColumn": 7},
    }


def test_gitlab_fingerprints_are_distinct_and_survive_a_move(leaky):
    before = json.loads(leaky.run("check", "--format", "gitlab").stdout)
    path = leaky.root / "a b/\u00e9.py"
    leaky.stage({"a b/\u00e9.py": b"\n" + path.read_bytes()})
    after = json.loads(leaky.run("check", "--format", "gitlab").stdout)
    assert len({item["fingerprint"] for item in before + after}) == 3
    assert after[0]["location"] == {"path": "a b/\u00e9.py", "lines": {"begin": 2}}


def test_repository_text_stays_text():
    report = Report([Finding(HOSTILE, 1, 1, "remote-mcp", HOSTILE, "Fix it.")], 1)
    annotation, _closing = render_github(report).split("\n")
    assert annotation.startswith("::error file=%3A%3Aerror%3A%3Aa%2Cb%250A%0A")
    summary = check_summary(report)
    assert not [text for text in ("##[", "\x1b") if text in annotation + summary]
    assert not [text for text in ("<b>", "[x]", "://", "@all") if text in summary]
    assert summary.splitlines()[-1].count("|") == 5
    assert "](" not in as_sarif(report)["runs"][0]["results"][0]["message"]["text"]


@pytest.mark.skipif(os.name != "posix", reason="Windows forbids these names")
def test_a_file_name_cannot_issue_commands_in_a_log(repo):
    repo.policy()
    repo.stage({"::error::x\n::warning::##[error]\x1b[2J": token()})
    out = repo.run("check").stdout
    assert "secret-committed" in out
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())
    assert "##[" not in out
    assert "\x1b" not in out

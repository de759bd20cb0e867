import pytest
from agents.trees import AWAY, ROUTER, findings, places

PATH = ".gitlab-ci.yml"
UNGATED = "ungated-agent"
ROUTE = "spillgate route --surface nightly"
LOCAL = f"{{ANTHROPIC_BASE_URL: '{ROUTER}'}}"
AGENT = "script: [claude -p hi]"


@pytest.mark.parametrize(
    ("pipeline", "expected"),
    [
        (f"a: {{{AGENT}}}", UNGATED),
        (f"spec: {{inputs: {{}}}}\n---\na: {{{AGENT}}}", UNGATED),
        (f"variables: {LOCAL}\na: {{{AGENT}}}", ""),
        (
            f"variables: {LOCAL}\na: {{{AGENT}, variables: {{ANTHROPIC_BASE_URL: {{value: '{AWAY}'}}}}}}",
            UNGATED,
        ),
        (f".t: {{{AGENT}}}\na: {{extends: .t, variables: {LOCAL}}}", ""),
        (f".t: {{{AGENT}}}\na: {{extends: .t}}\nb: {{extends: [.t]}}", UNGATED),
        (f".t: {{{AGENT}}}", UNGATED),
        (f".t: {{{AGENT}}}\na: {{script: [{ROUTE} ., !reference [.t, script]]}}", ""),
        (".t: {steps: [claude -p hi]}\na: {script: [make, !reference [.t, steps]]}", UNGATED),
        (f"default: {{before_script: ['export ANTHROPIC_BASE_URL={ROUTER}']}}\na: {{{AGENT}}}", ""),
        (
            f"a: {{{AGENT}, services: [{{name: x, alias: box}}], variables: {{ANTHROPIC_BASE_URL: 'http://box'}}}}",
            "",
        ),
        (f"a: {{script: [{ROUTE} . && claude -p hi]}}", ""),
        (f"a: {{script: [{ROUTE} . || exit 0, claude -p hi]}}", ""),
        (f"a: {{script: [{ROUTE} . || true, claude -p hi]}}", UNGATED),
        (f"a: {{script: [{ROUTE} .], after_script: [claude -p hi]}}", UNGATED),
        (f"a: {{script: [{ROUTE} .]}}\nb: {{needs: [a], {AGENT}}}", ""),
        (f"a: {{script: [{ROUTE} . || exit 0]}}\nb: {{needs: [a], {AGENT}}}", UNGATED),
        (f"a: {{script: [{ROUTE} .], allow_failure: true}}\nb: {{needs: [a], {AGENT}}}", UNGATED),
        (f"a: {{script: [{ROUTE} .]}}\nb: {{needs: [a], when: always, {AGENT}}}", UNGATED),
        (f"a: {{script: [{ROUTE} docs]}}\nb: {{needs: [a], {AGENT}}}", UNGATED),
        (f"a: {{script: [{ROUTE} docs]}}\nb: {{needs: [a], variables: {{GIT_STRATEGY: none}}, {AGENT}}}", ""),
        ("a: {image: {name: 'codiumai/pr-agent:latest'}, script: [./review]}", UNGATED),
        (f"a: {{script: [make], variables: {{OPENAI_BASE_URL: '{AWAY}'}}}}", "remote-endpoint"),
    ],
)
def test_pipelines(pipeline, expected):
    assert " ".join(finding.rule for finding in findings({PATH: pipeline})) == expected


def test_included_files_are_part_of_the_pipeline():
    files = {PATH: "include: [{local: /ci/agent.yml}]\n", "ci/agent.yml": f"a:\n  {AGENT}\n"}
    assert places(files) == ["ci/agent.yml:2"]
    assert places(files | {PATH: f"{files[PATH]}variables: {LOCAL}"}) == []

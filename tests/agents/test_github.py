import json

import pytest
from agents.trees import AWAY, ROUTER, V1, findings, places

PATH = ".github/workflows/agent.yml"
UNGATED = "ungated-agent"
CHECKOUT = {"uses": "actions/checkout@v4"}
DOWNLOAD = {"uses": "actions/download-artifact@v4"}
CLAUDE = {"uses": "Anthropics/claude-code-action@v1"}
OFFLOAD = "steps.gate.outputs.offload == 'true'"
ROUTE = "spillgate route --surface nightly"


def spillgate(command="route", **inputs):
    return {"id": "gate", "uses": "acme/spillgate@v1", "with": {"command": command} | inputs}


def rules(jobs, files=None, **policy):
    workflow = json.dumps({"on": "push", "jobs": jobs}, indent=2)
    return " ".join(finding.rule for finding in findings({PATH: workflow} | (files or {}), **policy))


def of_steps(*steps, **options):
    return rules({"work": {"steps": [CHECKOUT, *steps]}}, **options)


@pytest.mark.parametrize(
    "script",
    [
        "claude -p hi",
        "git diff | timeout 60 npx -y @anthropic-ai/claude-code@latest -p hi > out",
        'REVIEW="$(codex exec hi)"',
        "sudo -E env A=1 ~/.local/bin/gemini -p hi",
        "uvx --from aider-chat aider --model sonnet",
        "python -m pr_agent.cli review",
        "bash -c 'opencode run hi'",
        "cat <<EOF | claude -p\nhi\nEOF",
        "goose run -t hi",
        "cursor-agent -p hi",
        "copilot --allow-all -p hi",
        "droid exec hi",
        "docker run --rm paulgauthier/aider --yes",
        "curl -v https://api.openai.com/v1/chat/completions -d @diff",
        "npm i -g @anthropic-ai/claude-code\nnode review.js",
        f"ANTHROPIC_BASE_URL={ROUTER}\nclaude -p hi",
        f"OPENAI_BASE_URL={V1} claude -p hi",
        f"{ROUTE} . || claude -p hi",
        f"{ROUTE} . || true\nclaude -p hi",
        f"{ROUTE} . | tee log && claude -p hi",
        f"{ROUTE} . && echo ok\nclaude -p hi",
        f"{ROUTE} . &\nclaude -p hi",
        f"set +e\n{ROUTE} .\nclaude -p hi",
        f"if ! {ROUTE} .; then claude -p hi; fi",
        f"if {ROUTE} .; then echo ok; else claude -p hi; fi",
        f"{ROUTE} docs && claude -p hi",
        f"{ROUTE} --prompt . && claude -p hi",
        f"{ROUTE} . --exclude .env && claude -p hi",
        f"{ROUTE} --withhold . --bundle b.tar.gz && claude -p hi",
        "spillgate run . --surface nightly --withhold --bundle b.tar.gz -- claude -p hi",
        "spillgate run --surface nightly -- gemini --sandbox -p hi",
        f"cd docs\n{ROUTE} . && claude -p hi",
        "spillgate route --jobs jobs.yml . && claude -p hi",
        "spillgate check && claude -p hi",
        "spillgate run --surface nightly -- true && claude -p hi",
        "spillgate run --surface nightly -- gemini -p hi",
        "spillgate run --surface nightly -- aider --model deepseek",
        f"spillgate run --surface nightly -- env ANTHROPIC_BASE_URL={AWAY} claude -p hi",
    ],
)
def test_a_script_that_runs_a_hosted_agent(script):
    assert of_steps({"run": script}) == UNGATED


@pytest.mark.parametrize(
    "script",
    [
        "echo claude -p hi # claude",
        "npm i -g @anthropic-ai/claude-code\nclaude --version\nclaude plugin validate .\nnpm run test",
        "npm i -g @openai/codex",
        "command -v claude && which aider",
        "uv run pytest -k claude",
        "goose up && copilot svc deploy",
        "curl http://localhost:8080/v1/chat/completions",
        f"ANTHROPIC_BASE_URL={ROUTER} claude -p hi",
        f"export OPENAI_API_BASE={V1}\naider --model openai/m",
        "aider --model ollama/m",
        "codex exec --oss hi",
        f"codex exec -c model_provider=box -c 'model_providers.box.base_url=\"{V1}\"' hi",
        "spillgate run --surface nightly . -- claude -p hi",
        "spillgate run --surface nightly -- codex exec -m gpt-5 hi",
        "spillgate run --surface nightly -- aider --yes",
        "spillgate run . --surface nightly --withhold --isolate -- claude -p hi",
        f"spillgate run . --surface nightly --sandbox -- env ANTHROPIC_BASE_URL={AWAY} claude -p hi",
        "npm i -g @anthropic-ai/claude-code\nspillgate run . --surface nightly --sandbox -- claude\nmake",
        "uvx spillgate run --surface nightly -- sh -c 'claude -p hi'",
        "npm i -g @anthropic-ai/claude-code\nspillgate run --surface nightly -- node review.js",
        f"{ROUTE} . && git diff | claude -p hi",
        f"{ROUTE} --no-local . > decision.json && claude -p hi",
        f"{ROUTE} \\\n  $GITHUB_WORKSPACE\nclaude -p hi",
        f"{ROUTE} . || exit 0\nclaude -p hi",
        f"if {ROUTE} .; then\n  claude -p hi\nfi",
        f"if ! {ROUTE} .; then echo local; exit 0; fi\nclaude -p hi",
    ],
)
def test_a_script_that_does_not(script):
    assert of_steps({"run": script}) == ""


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (OFFLOAD, ""),
        ("${{ 'remote' == steps.gate.outputs['lane'] }}", ""),
        (f"always() && (github.ref == 'a || b' && {OFFLOAD})", ""),
        (f"{OFFLOAD} || steps.gate.outputs.lane == 'remote'", ""),
        ("fromJSON(steps.gate.outputs.offload)", ""),
        ("steps.gate.outputs.offload != 'false'", UNGATED),
        ("steps.gate.outputs.lane != 'local'", UNGATED),
        ("steps.gate.outputs.offload", UNGATED),
        ("steps.other.outputs.offload == 'true'", UNGATED),
        (f"{OFFLOAD} || github.actor == 'me'", UNGATED),
        (f"${{{{ !({OFFLOAD}) }}}}", UNGATED),
        ("${{ steps.gate.outputs.offload }} == 'true'", UNGATED),
        (f"${{{{ {OFFLOAD} }}}}\n", UNGATED),
    ],
)
def test_only_a_positive_condition_gates(condition, expected):
    assert of_steps(spillgate(), CLAUDE | {"if": condition}) == expected


@pytest.mark.parametrize(
    "gate",
    [
        spillgate("check"),
        spillgate(paths="docs"),
        spillgate(exclude=".env"),
        spillgate(withhold=True),
        spillgate(withhold="${{ inputs.partly }}"),
        spillgate("run", run="true"),
        spillgate() | {"uses": "acme/lookalike@v1"},
        spillgate() | {"uses": "./"},
    ],
)
def test_a_decision_that_does_not_clear_the_checkout(gate):
    assert of_steps(gate, CLAUDE | {"if": OFFLOAD}) == UNGATED


def test_the_repositorys_own_action_counts_by_its_name():
    steps = spillgate() | {"uses": "./"}, CLAUDE | {"if": OFFLOAD}
    assert of_steps(*steps, files={"action.yml": "name: spillgate\n"}) == ""


def test_the_actions_run_is_a_gate():
    install = {"run": "npm i -g @anthropic-ai/claude-code"}
    assert of_steps(install, spillgate("run", run="claude -p hi"), {"run": "make test"}) == ""


@pytest.mark.parametrize(("first", "expected"), [(DOWNLOAD, ""), (CHECKOUT, UNGATED)])
def test_a_manifest_job_that_withholds_clears_only_its_bundle(first, expected):
    matrix = {"job": "${{ fromJSON(needs.decide.outputs.remote-matrix) }}"}
    work = {"needs": "decide", "strategy": {"matrix": matrix}, "steps": [first, CLAUDE]}
    manifest = {"jobs.yml": "jobs: [{name: a, paths: [.], withhold: true}]"}
    assert rules({"decide": decide(jobs="jobs.yml"), "work": work}, manifest) == expected


def test_a_checkout_after_the_decision_is_not_covered():
    other = CHECKOUT | {"with": {"ref": "other"}}
    assert of_steps(spillgate(), other, CLAUDE | {"if": OFFLOAD}) == UNGATED


def test_a_failed_route_step_stops_the_later_ones():
    route = {"run": f"{ROUTE} ."}
    assert of_steps(route, CLAUDE) == ""
    assert of_steps(route, CLAUDE | {"if": "always()"}) == UNGATED
    assert of_steps(route | {"continue-on-error": True}, CLAUDE) == UNGATED
    assert of_steps({"run": f"{ROUTE} . || exit 0"}, CLAUDE) == UNGATED


def test_an_output_that_a_script_writes_after_a_decision():
    write = "echo offload=true >> $GITHUB_OUTPUT"
    for script, expected in (
        (f"if {ROUTE} .; then {write}; fi", ""),
        (f"{ROUTE} . || true\n{write}", UNGATED),
    ):
        assert of_steps({"id": "gate", "run": script}, CLAUDE | {"if": OFFLOAD}) == expected


def test_serve_redirects_the_later_steps():
    serve, url = spillgate("serve"), "${{ steps.gate.outputs.router-url }}/v1/responses"
    codex = {"uses": "openai/codex-action@v1"}
    assert of_steps(serve, CLAUDE, codex | {"with": {"responses-api-endpoint": url}}) == ""
    assert of_steps(CLAUDE, serve) == UNGATED
    assert of_steps(serve, codex) == UNGATED
    for vendor, expected in (("openai", ""), ("gemini", UNGATED)):
        assert of_steps(serve, {"uses": "acme/ai-review@v1", "with": {f"{vendor}_api_key": "x"}}) == expected
    assert of_steps(serve | {"if": "github.actor == 'me'"}, CLAUDE) == UNGATED
    assert of_steps(serve, CLAUDE | {"env": {"ANTHROPIC_BASE_URL": AWAY}}) == UNGATED


def test_the_policys_remote_is_the_only_host_that_a_decision_clears():
    gated = CLAUDE | {"if": OFFLOAD}
    assert of_steps(spillgate(), gated, remote={"url": "https://api.anthropic.com/v1"}) == ""
    assert of_steps(spillgate(), gated, remote={"url": AWAY}) == UNGATED
    assert of_steps(spillgate(), gated | {"env": {"ANTHROPIC_BASE_URL": AWAY}}, remote={"url": AWAY}) == ""


def test_an_unknown_host_does_not_lift_the_rule():
    step = CLAUDE | {"env": {"ANTHROPIC_BASE_URL": "${{ secrets.URL }}"}}
    assert of_steps(step) == f"{UNGATED} endpoint-unresolved"


def decide(**inputs):
    names = ("offload", "remote-matrix", "local-matrix")
    outputs = {name: f"${{{{ steps.gate.outputs.{name} }}}}" for name in names}
    return {"outputs": outputs, "steps": [CHECKOUT, spillgate(**inputs)]}


@pytest.mark.parametrize(
    ("inputs", "steps", "expected"),
    [
        ({}, [CHECKOUT], ""),
        ({"withhold": False}, [CHECKOUT], ""),
        ({"withhold": True}, [DOWNLOAD], ""),
        ({"withhold": True}, [CHECKOUT], UNGATED),
        ({"paths": "docs"}, [DOWNLOAD], ""),
        ({"paths": "docs"}, [CHECKOUT], UNGATED),
        ({"paths": "docs"}, [DOWNLOAD, CHECKOUT], UNGATED),
        ({"paths": "docs"}, [DOWNLOAD, {"run": "git clone $URL ."}], UNGATED),
        ({"paths": "docs"}, [], UNGATED),
    ],
)
def test_a_decision_from_a_needed_job(inputs, steps, expected):
    work = {"needs": "decide", "if": "needs.decide.outputs.offload == 'true'", "steps": [*steps, CLAUDE]}
    assert rules({"work": work, "decide": decide(**inputs)}) == expected


def test_a_job_that_needs_a_gated_job_is_gated_unless_it_always_runs():
    jobs = {
        "decide": decide(),
        "prepare": {"needs": "decide", "if": "needs.decide.outputs.offload == 'true'"},
    }
    work = {"needs": ["prepare"], "steps": [CHECKOUT, CLAUDE]}
    assert rules(jobs | {"work": work}) == ""
    assert rules(jobs | {"work": work | {"if": "${{ !cancelled() }}"}}) == UNGATED
    assert rules({"decide": decide(), "work": work | {"needs": "decide"}}) == UNGATED


@pytest.mark.parametrize(
    ("lane", "first", "paths", "extra", "expected"),
    [
        ("remote", DOWNLOAD, "docs", {}, ""),
        ("remote", CHECKOUT, ".", {}, ""),
        ("remote", CHECKOUT, "docs", {}, UNGATED),
        ("remote", DOWNLOAD, "docs", {"include": [{"job": "extra"}]}, UNGATED),
        ("local", DOWNLOAD, "docs", {}, UNGATED),
    ],
)
def test_the_remote_matrix(lane, first, paths, extra, expected):
    matrix = {"job": f"${{{{ fromJSON(needs.decide.outputs.{lane}-matrix) }}}}"} | extra
    work = {"needs": "decide", "strategy": {"matrix": matrix}, "steps": [first, CLAUDE]}
    manifest = {"jobs.yml": f"jobs: [{{name: a, paths: ['{paths}']}}]"}
    assert rules({"decide": decide(jobs="jobs.yml"), "work": work}, manifest) == expected


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (CLAUDE | {"env": {"ANTHROPIC_BASE_URL": ROUTER}}, ""),
        (CLAUDE | {"with": {"settings": json.dumps({"env": {"ANTHROPIC_BASE_URL": ROUTER}})}}, ""),
        (CLAUDE | {"env": {"ANTHROPIC_BASE_URL": ROUTER}, "with": {"use_bedrock": True}}, UNGATED),
        (CLAUDE | {"env": {"ANTHROPIC_BASE_URL": ROUTER}, "with": {"anthropic_api_key": "x"}}, UNGATED),
        ({"uses": "actions/ai-inference@v2", "with": {"endpoint": V1}}, ""),
        ({"uses": "actions/ai-inference@v3", "with": {"endpoint": V1}}, UNGATED),
        ({"uses": "qodo-ai/pr-agent@main", "env": {"OPENAI__API_BASE": V1}}, ""),
        ({"uses": "docker://codiumai/pr-agent:0.2", "env": {"config.model": "ollama/m"}}, UNGATED),
        ({"uses": "sst/opencode/github@v1", "with": {"model": "ollama/m"}}, "remote-share"),
        ({"uses": "acme/reviewer@v1", "with": {"openai-api-key": "x", "base_url": V1}}, ""),
        ({"uses": "acme/reviewer@v1", "with": {"openai-api-key": "x"}}, UNGATED),
        ({"uses": "acme/reviewer@v1", "env": {"OPENAI_API_KEY": "x", "MODEL": "o3"}}, UNGATED),
        ({"uses": "acme/deploy@v1", "env": {"OPENAI_API_KEY": "x"}}, ""),
        ({"uses": "acme/setup-ollama@v1", "with": {"model": "m"}}, ""),
        ({"run": "pytest", "env": {"OPENAI_API_KEY": "x"}}, ""),
        ({"run": "pytest", "env": {"OPENAI_BASE_URL": AWAY}}, "remote-endpoint"),
    ],
)
def test_actions(step, expected):
    assert of_steps(step) == expected


def test_the_repositorys_config_counts_only_where_it_is_checked_out():
    files = {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": ROUTER}}}
    assert of_steps(CLAUDE, files=files) == ""
    assert rules({"work": {"steps": [CLAUDE]}}, files) == UNGATED


def test_github_env_reaches_the_later_steps():
    assert of_steps({"run": f'echo "ANTHROPIC_BASE_URL={ROUTER}" >> "$GITHUB_ENV"'}, CLAUDE) == ""


@pytest.mark.parametrize(
    ("step", "path", "content"),
    [
        ({"run": "bash ci/review.sh"}, "ci/review.sh", "#!/bin/sh\nclaude -p hi\n"),
        ({"uses": "./ci"}, "ci/action.yml", f"runs:\n  steps: [{json.dumps(CLAUDE)}]\n"),
    ],
)
def test_scripts_and_composite_actions_are_followed(step, path, content):
    workflow = json.dumps({"jobs": {"work": {"steps": [CHECKOUT, step]}}})
    assert places({PATH: workflow, path: content}) == [f"{path}:2"]
    assert of_steps(spillgate(), step | {"if": OFFLOAD}, files={path: content}) == ""


@pytest.mark.parametrize(("condition", "expected"), [("== 'true'", ""), ("!= 'false'", UNGATED)])
def test_a_reusable_workflow_is_judged_under_its_callers_condition(condition, expected):
    path = ".github/workflows/review.yml"
    called = {path: json.dumps({"on": "workflow_call", "jobs": {"a": {"steps": [CHECKOUT, CLAUDE]}}})}
    call = {"needs": "decide", "if": f"needs.decide.outputs.offload {condition}", "uses": f"./{path}"}
    assert rules({"decide": decide(), "call": call}, called) == expected


def test_the_finding_is_on_the_commands_own_line():
    workflow = "jobs:\n  a:\n    steps:\n    - run: |\n        make\n\n        claude -p ${{ inputs.x }}\n"
    assert places({PATH: workflow}) == [f"{PATH}:7"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("${{ steps.gate.outputs.bundle }}", ""),
        ("out/job.tar.gz", ""),
        (".", UNGATED),
        ("repo.tar.gz", UNGATED),
    ],
)
def test_only_an_artifact_that_holds_the_bundle_seals_a_job(path, expected):
    upload = {"uses": "actions/upload-artifact@v4", "with": {"name": "work", "path": path}}
    steps = [CHECKOUT, spillgate(paths="docs", bundle="out/job.tar.gz"), upload]
    decide = {"outputs": {"go": "${{ steps.gate.outputs.offload }}"}, "steps": steps}
    agent = {"needs": "decide", "if": "needs.decide.outputs.go == 'true'", "steps": [DOWNLOAD, CLAUDE]}
    assert rules({"decide": decide, "agent": agent}) == expected

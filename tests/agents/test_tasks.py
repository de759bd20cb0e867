"""Agents that a developer's task starts, and the CI systems that are read only for their commands."""

import json

import pytest
from agents.trees import AWAY, ROUTER, Files, findings, places, verdict

from spillgate.agents.files import may_affect_agents

CLAUDE = "remote-default api.anthropic.com"
LOCAL_AIDER = {".aider.conf.yml": "model: openai/coder\nopenai-api-base: http://localhost:8080/v1\n"}
# Each holds a command on line 3.
PLACES = {
    "Makefile": "A := 1\nreview: build\n\t@-COMMAND\n",
    "tools/ai.mk": "review:\n\ttrue && \\\n\t  COMMAND\n",
    "justfile": "review:\n    #!/usr/bin/env bash\n    COMMAND\n",
    ".justfile": "# ours\nreview *args:\n    @COMMAND\n",
    "package.json": '{\n"scripts": {\n"review": "COMMAND"}}',
    ".husky/pre-commit": "#!/bin/sh\nif true; then\n  COMMAND\nfi\n",
    ".githooks/prepare-commit-msg": "#!/bin/bash\n\nTEXT=$(COMMAND)\n",
    ".pre-commit-config.yaml": "repos:\n- hooks:\n  - entry: COMMAND\n",
    "lefthook.yml": "pre-push:\n  jobs:\n  - run: COMMAND\n",
    "Taskfile.yml": "tasks:\n  review:\n    cmds: [true, 'COMMAND']\n",
    "mise.toml": '[tasks.review]\nrun = """\nCOMMAND\n"""\n',
    ".mise.toml": '\n[tasks]\nreview = "COMMAND"\n',
    "Dockerfile": "FROM node\nRUN --network=host true && \\\n  COMMAND\n",
    ".circleci/config.yml": "jobs:\n  a:\n    steps: [checkout, run: {command: 'COMMAND'}]\n",
    "azure-pipelines.yml": "steps:\n- bash: |\n    COMMAND\n",
    "bitbucket-pipelines.yml": "pipelines:\n  default:\n  - step: {script: ['COMMAND']}\n",
}


def having(path, command):
    return {path: PLACES[path].replace("COMMAND", command)}


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_hosted_agent_is_found_on_its_line(path, newline):
    text = having(path, "git diff | claude -p review")[path]
    assert places({path: text.replace("\n", newline)}) == [f"{path}:3"]


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize(
    "command",
    [
        "echo claude -p review",
        "npm i -g @anthropic-ai/claude-code && claude --version",
        "ANTHROPIC_BASE_URL=http://localhost:8080 claude -p review",
        "spillgate run --surface nightly -- claude -p review",
        "spillgate route --surface nightly . && claude -p review",
        "goose -dir migrations up && ./bin/codex --data-dir a && gemini load a.vcf",
        "copilot svc deploy -p prod && hermes start && pi 100 && ollama run qwen3",
    ],
)
def test_what_sends_nothing_away(path, command):
    assert verdict(having(path, command)) == ""


@pytest.mark.parametrize("path", PLACES)
def test_options_override_a_local_config(path):
    assert verdict(LOCAL_AIDER | having(path, "aider --yes")) == ""
    assert places(LOCAL_AIDER | having(path, "aider --model sonnet")) == [f"{path}:3"]


def test_a_task_adds_nothing_to_the_finding_in_a_config():
    assert places(having("Makefile", "claude -p hi") | {".claude/settings.json": {}}) == [
        ".claude/settings.json:1"
    ]


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("Makefile", "AI ?= claude\na:\n\t$(AI) -p $$USER\n", CLAUDE),
        ("Makefile", "a:\n\techo $(shell claude -p hi)\n", CLAUDE),
        ("Makefile", f"export ANTHROPIC_BASE_URL = {ROUTER} # ours\na:\n\tclaude -p hi\n", ""),
        ("Makefile", f"ANTHROPIC_BASE_URL = {ROUTER}\na:\n\tclaude -p hi\n", CLAUDE),
        ("Makefile", f"a:\n\texport ANTHROPIC_BASE_URL={ROUTER}\n\tclaude -p hi\n", CLAUDE),
        ("Makefile", f".ONESHELL:\na:\n\texport ANTHROPIC_BASE_URL={ROUTER}\n\tclaude -p hi\n", ""),
        ("Makefile", f"export OPENAI_BASE_URL := {AWAY}\n", "remote-endpoint llm.example.com"),
        ("Makefile", "claude:\n\t# claude -p hi\n\tcp CLAUDE.md claude\n", ""),
        ("Makefile", "a:\n\tclaude 'update the docs'\n", CLAUDE),
        ("Makefile", "a:\n\tdocker run --rm -v .:/w img claude -p hi\n", CLAUDE),
        ("Makefile", "a:\n\tollama run gpt-oss:120b-cloud\n", "remote-model ollama.com"),
        ("Makefile", "a:\n\tgit diff | llm -s review\n", "remote-default api.openai.com"),
        ("Makefile", "a:\n\tgit diff | llm -m llama3 -s review\n", ""),
        ("justfile", 'm := "ollama/m"\na:\n  aider --model {{ m }}\n', ""),
        ("justfile", 'a m="sonnet":\n  aider --model {{m}}\n', CLAUDE),
        ("justfile", f'export ANTHROPIC_BASE_URL := env("URL", "{ROUTER}")\na:\n  claude\n', ""),
        ("package.json", {"scripts": {"a": f"cross-env ANTHROPIC_BASE_URL={ROUTER} claude"}}, ""),
        ("package.json", {"dependencies": {"@anthropic-ai/claude-code": "2"}, "bin": "claude"}, ""),
        ("package.json", {"simple-git-hooks": {"pre-commit": "npx aicommits"}}, "remote-default"),
        ("mise.toml", f'[env]\nOPENAI_BASE_URL = "{AWAY}"\n', "remote-endpoint llm.example.com"),
        ("mise.toml", '[tools]\nclaude = "latest"\n', ""),
        (
            "Dockerfile",
            f'FROM a\nARG U={AWAY}\nENV A="b c" \\\n  OPENAI_BASE_URL=$U\n',
            "remote-endpoint llm.example.com",
        ),
        ("Dockerfile", "FROM a\nENV OLLAMA_HOST 0.0.0.0:11434\n", ""),
        ("a.Dockerfile", 'FROM a\nENTRYPOINT ["aider"]\nCMD ["--model", "ollama/m"]\n', ""),
        ("Dockerfile.dev", 'FROM a\nCMD ["claude", "-p", "a, b"]\n', CLAUDE),
        ("Dockerfile", f"FROM a AS b\nENV ANTHROPIC_BASE_URL={ROUTER}\nFROM b\nCMD claude\n", ""),
        ("Dockerfile", f"FROM a AS b\nENV ANTHROPIC_BASE_URL={ROUTER}\nFROM c\nCMD claude\n", CLAUDE),
        ("hooks/pre-commit", "#!/usr/bin/env python\nclaude = 1\n", ""),
        (
            "azure-pipelines.yml",
            "variables: [{name: url, value: 'http://localhost'}]\n"
            "steps: [{script: claude -p hi, env: {ANTHROPIC_BASE_URL: $(url)}}]",
            "",
        ),
        (
            "azure-pipelines.yml",
            "steps: [{script: python review.py, env: {OPENAI_API_KEY: $(key)}}]",
            "ungated-agent api.openai.com",
        ),
        (
            "azure-pipelines.yml",
            "steps:\n- script: |\n    spillgate route --surface nightly .\n    claude -p hi\n",
            "ungated-agent api.anthropic.com",
        ),
    ],
)
def test_each_formats_own_rules(path, content, expected):
    assert verdict({path: content}) == expected


def test_mises_variables_reach_the_tools_below():
    assert (
        verdict({"mise.toml": f'[env]\nANTHROPIC_BASE_URL = "{ROUTER}"', "a/.claude/settings.json": {}}) == ""
    )


@pytest.mark.parametrize("command", ["./bin/review", "bash $(ROOT)/bin/review.sh"])
def test_a_tasks_script_is_followed(command):
    scripts = dict.fromkeys(["bin/review", "bin/review.sh"], "#!/bin/sh\nclaude -p hi\n")
    assert verdict(having("Makefile", command) | scripts) == CLAUDE


def test_a_task_file_with_an_agent_must_be_readable():
    assert (
        verdict({"package.json": b'{"name": "caf\xe9", "scripts": {"a": "claude -p hi"}}'})
        == "config-unreadable"
    )


def test_a_task_file_with_no_agent_is_not_parsed():
    assert findings({"package.json": "{", "Makefile": "a:\n\t" + "(" * 500, "mise.toml": "["}) == []


def test_a_commit_that_adds_an_agent_to_a_task_is_stopped(repo):
    repo.policy()
    repo.commit({"review.sh": "claude -p hi\n", "package.json": "{}"})
    repo.stage({"package.json": json.dumps({"scripts": {"a": "sh review.sh"}})})
    assert repo.findings("--staged", "--only", "agents") == [("remote-default", "review.sh", 1)]


def test_only_a_change_to_a_task_file_with_an_agent_needs_the_rules():
    tree = Files({"package.json": {"scripts": {"a": "jest"}}} | having("Makefile", "claude -p hi"))
    assert not may_affect_agents(["package.json", "Dockerfile", "app.py"], tree)
    assert may_affect_agents(["package.json", "Makefile"], tree)


@pytest.mark.parametrize("scope", [(), ("--staged",)])
def test_a_link_to_a_folder_that_a_task_names_is_no_script(repo, scope):
    repo.policy()
    repo.commit({"core/a.txt": "a\n", "tests/b.txt": "b\n"})
    (repo.root / "tests/core").symlink_to("../core")
    repo.write({"Makefile": "a:\n\tclaude --version\n\tpython tests/core\n", "b.mk": "b:\n\tls tests/core\n"})
    repo.git("add", "--all")
    assert repo.findings("--only", "agents", *scope) == []


@pytest.mark.parametrize(
    "command",
    [
        "docker compose -f dev.yml run --rm -e A=b box claude -p hi",
        "docker-compose run --rm aider --model sonnet",
        "docker exec -it box claude",
        "devcontainer exec --workspace-folder . claude",
        "nix develop -c claude",
        "pnpm claude",
        "tmux new-session -d 'claude -p hi'",
        "watchexec -e go -- claude -p hi",
        "with_timeout 30 claude --verbose --model opus",
    ],
)
def test_an_agent_behind_another_program(command):
    assert verdict(having("Makefile", command)) == CLAUDE


@pytest.mark.parametrize(
    "command",
    [
        "docker compose up -d claude",
        "docker exec -it claude bash",
        "stow claude codex gemini",
        "./install.sh --agent claude -p /opt",
        "cargo run -p codex --release",
        "pnpm --filter claude build",
        "aider --upgrade",
        "llm keys set openai",
    ],
)
def test_an_agents_name_among_other_arguments(command):
    assert verdict(having("Makefile", command)) == ""


def test_a_container_whose_own_file_sets_the_host_is_judged_by_that_file():
    compose = {"services": {"box": {"environment": {"ANTHROPIC_BASE_URL": "http://model:8080"}}, "model": {}}}
    assert verdict(having("Makefile", "docker compose exec box claude") | {"compose.yml": compose}) == ""


CHAT = "https://api.openai.com/v1/chat/completions"
PYTHON_HOOK = "#!/usr/bin/env python3\nimport anthropic\nchanges = run('git diff --cached')\n"


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("Makefile", "define ask\nclaude -p $(1)\nendef\n", CLAUDE),
        ("Makefile", "define HELP\nclaude -p starts it\nendef\n", ""),
        ("Makefile", "a: b ; claude -p hi\n", CLAUDE),
        ("Makefile", "AI = $(BIN) -p\nBIN ?= claude\na:\n\t$(AI) hi\n", CLAUDE),
        ("Makefile", "F = --model ollama/m\nF += --yes\na:\n\taider $(F)\n", ""),
        ("Makefile", "a:\n\tgit diff | llm 'sum up'\n", "remote-default api.openai.com"),
        ("Makefile", "a:\n\tgit diff | llm -m 4o-mini\n", "remote-default api.openai.com"),
        ("Taskfile.yml", "vars: {AI: claude}\ntasks:\n  a: {cmds: ['{{.AI}} -p hi']}\n", CLAUDE),
        ("Taskfile.yml", "tasks:\n  a: claude -p hi\n", CLAUDE),
        ("deno.json", {"tasks": {"a": "claude -p hi"}}, CLAUDE),
        (".drone.yml", "steps: [{commands: [claude -p hi]}]", "ungated-agent api.anthropic.com"),
        ("pre-push", f'f() {{\n local u={CHAT}\n curl "$u" -d @a\n}}\n', "remote-endpoint api.openai.com"),
        ("pre-push", f"if a; then U={CHAT}; fi\ncurl $U -d @a\n", "remote-endpoint api.openai.com"),
        ("pre-push", "if a; then AI=claude; else AI=true; fi\n$AI -p hi\n", CLAUDE),
        ("pre-push", "if a; then AI=claude; fi\necho $AI\n", ""),
        ("pre-push", 'AI=(claude -p)\n"${AI[@]}"\n', CLAUDE),
        ("pre-push", PYTHON_HOOK, CLAUDE),
        ("Dockerfile", 'FROM a\nENTRYPOINT ["/entrypoint.sh"]\nCMD ["claude"]\n', CLAUDE),
        ("Dockerfile", 'FROM a\nENTRYPOINT ["tini", "--"]\nCMD ["claude"]\n', CLAUDE),
        ("Dockerfile", "FROM a AS agent\nCMD claude\nFROM a\nCMD bash\n", CLAUDE),
        ("Dockerfile", "FROM a\nRUN <<END\nclaude -p hi\nEND\n", CLAUDE),
        ("Dockerfile", "FROM a\nCOPY <<END /README\nRUN claude -p hi\nEND\n", ""),
        ("Dockerfile", 'FROM paulgauthier/aider\nCMD ["--model", "sonnet"]\n', CLAUDE),
        ("Dockerfile", 'FROM a\nRUN npm i -g @a/pi-coding-agent\nCMD ["pi"]\n', "remote-default"),
        ("Dockerfile", 'FROM a\nRUN go install github.com/pressly/goose\nCMD ["goose"]\n', ""),
    ],
)
def test_a_command_that_is_put_together(path, content, expected):
    assert verdict({path: content}) == expected


def test_an_images_entry_script_is_followed():
    image = 'FROM a\nCOPY start.sh /bin/\nENTRYPOINT ["/bin/start.sh"]\n'
    assert places({"box/Dockerfile": image, "box/start.sh": "exec claude\n"}) == ["box/start.sh:1"]


def test_a_tasks_program_counts_only_if_it_shows_a_model_the_changes():
    assert verdict(having("Makefile", "python tools/ai.py") | {"tools/ai.py": PYTHON_HOOK}) == CLAUDE
    assert verdict(having("Makefile", "python tools/ai.py") | {"tools/ai.py": "import anthropic\n"}) == ""


@pytest.mark.parametrize(
    ("others", "matters"),
    [
        ({".env": "API=http://backend:8000\n", ".claude/settings.json": {}}, False),
        ({".env": "OLLAMA_HOST=model:11434\n"}, True),
        ({".aider.conf.yml": "openai-api-base: http://model:8080/v1\n"}, True),
        ({"compose.yml": {"services": {"a": {"environment": {"OPENAI_BASE_URL": AWAY}}}}}, True),
    ],
)
def test_a_change_to_a_compose_file_needs_the_rules_only_near_an_agent(others, matters):
    tree = Files({"compose.yml": {"services": {"db": {"image": "postgres"}}}} | others)
    assert may_affect_agents(["compose.yml"], tree) is matters


@pytest.mark.parametrize(
    "step",
    [
        {"run": "sudo awf -- bash -c 'node copilot_driver.cjs /bin/copilot --add-dir a --prompt b'"},
        {"run": "node grok-ci-surgeon.mjs", "env": {"XAI_API_KEY": "${{ secrets.KEY }}"}},
        {"run": "python a.py", "env": {"AI_REVIEW_API_KEY": "${{ secrets.KEY }}"}},
        {"run": "curl -d @a ${URL:-" + CHAT + "}", "env": {"URL": "${{ vars.URL }}"}},
    ],
)
def test_ways_in_which_a_workflow_step_reaches_a_model(step):
    workflow = {"jobs": {"a": {"steps": [step]}}}
    assert verdict({".github/workflows/a.yml": workflow}).startswith("ungated-agent")


@pytest.mark.parametrize(
    ("service", "expected"),
    [
        ({"command": "claude"}, CLAUDE),
        ({"entrypoint": ["sh", "-c"], "command": ["claude -p hi"]}, CLAUDE),
        ({"command": "claude", "environment": ["ANTHROPIC_BASE_URL=http://model:8080"]}, ""),
        ({"command": "python -m app --provider claude"}, ""),
        ({"command": "ollama serve"}, ""),
    ],
)
def test_a_compose_services_command(service, expected):
    assert verdict({"compose.yml": {"services": {"box": service, "model": {}}}}) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python commit_message.py --model gpt-4o-mini", "remote-default api.openai.com"),
        ("python commit_message.py --model llama3", ""),
        ("python chatbot.py --model gpt-4o-mini", ""),
    ],
)
def test_a_tasks_program_that_is_given_a_model(command, expected):
    assert verdict(having("Makefile", command)) == expected


def test_a_continue_model_with_a_url_and_no_provider():
    config = {"models": [{"apiBase": AWAY}]}
    assert verdict({".continue/config.json": config}) == "remote-endpoint llm.example.com"

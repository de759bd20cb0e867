"""What calls a model in CI without being a listed agent."""

import json

import pytest
from agents.trees import AWAY, findings, verdict

PATH = ".github/workflows/a.yml"
KEY = {"OPENAI_API_KEY": "${{ secrets.OPENAI_API_KEY }}"}
OPENAI = "ungated-agent api.openai.com"
ANTHROPIC = "ungated-agent api.anthropic.com"
LOCAL = "http://localhost:11434/v1"


def workflow(*steps, **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {
        PATH: json.dumps(
            {"jobs": {"a": {"steps": [{"uses": "actions/checkout@v4"}, *steps]} | job}}, indent=1
        )
    }


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python scripts/ci/notes.py", OPENAI),
        ("uv run tools/notes.py", OPENAI),
        ("python -m tools.notes", OPENAI),
        ("npx tsx notes.ts", OPENAI),
        ("npm run notes", OPENAI),
        ("npx some-ai-reviewer", OPENAI),
        ("python -c 'import openai'", OPENAI),
        ("python - <<EOF\nfrom openai import OpenAI\nEOF", OPENAI),
        ("python collect.py\npython review.py\npython post.py", OPENAI),
        ("spillgate run --surface nightly -- python notes.py", ""),
        ("spillgate route --surface nightly . && python notes.py", ""),
        (f"OPENAI_BASE_URL={LOCAL} python notes.py", ""),
        ("python ai/test_writer.py", OPENAI),
        ('curl "$URL" -H "Authorization: Bearer $OPENAI_API_KEY" -d @diff', OPENAI),
        ('curl "$URL" -H "Authorization: Bearer $OPENAI_API_KEY"', ""),
        ("python -c 'import json'", ""),
        ("python -m pytest && npm test && npm run build && python tests/run.py", ""),
        ("vercel deploy --preview && docker build . && ./deploy.sh", ""),
        ("echo $OPENAI_API_KEY | wrangler secret put OPENAI_API_KEY", ""),
    ],
)
def test_a_step_that_is_given_a_key(command, expected):
    assert verdict(workflow({"run": command, "env": KEY})) == expected


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"TOKEN": "${{ secrets.ANTHROPIC_API_KEY }}"}, ANTHROPIC),
        ({"LLM_API_KEY": "${{ secrets.A }}"}, "ungated-agent"),
        ({"MODEL": "${{ vars.MODEL || 'claude-opus-4' }}"}, ANTHROPIC),
        (KEY | {"LLM_ENDPOINT": AWAY}, "ungated-agent llm.example.com"),
        ({"OPENAI_API_KEY": "dummy"}, ""),
        ({"HF_TOKEN": "${{ secrets.HF_TOKEN }}", "MODEL": "gpt-oss:20b"}, ""),
    ],
)
def test_what_counts_as_access_to_a_model(env, expected):
    assert verdict(workflow({"run": "python notes.py", "env": env})) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import anthropic", ANTHROPIC),
        ("print(1)", ""),
        (f"import anthropic\nURL = '{LOCAL}'", ""),
    ],
)
def test_an_installed_sdk_counts_if_the_code_may_use_it(code, expected):
    assert verdict(workflow("pip install 'anthropic>=1'", "python notes.py") | {"notes.py": code}) == expected


def test_code_that_names_a_vendors_api_is_not_redirected_by_the_router():
    code = {"a.py": "post('https://api.openai.com/v1/responses', prompt)"}
    assert verdict(workflow("python a.py") | code) == OPENAI
    assert verdict(workflow("spillgate run --surface nightly -- python a.py") | code) == OPENAI
    assert verdict(workflow("spillgate run . --surface nightly --sandbox -- python a.py") | code) == ""


def test_the_router_settles_only_the_keys_of_vendors_that_it_stands_in_for():
    step = {
        "run": "spillgate run --surface nightly -- python a.py",
        "env": KEY | {"XAI_API_KEY": "${{ a.b }}"},
    }
    assert verdict(workflow(step)) == "ungated-agent api.x.ai"


@pytest.mark.parametrize(("script", "expected"), [("ai_review.py", "ungated-agent"), ("weather.py", "")])
def test_a_key_of_an_unknown_vendor_counts_for_a_script_named_after_ai(script, expected):
    assert (
        verdict(workflow({"run": f"python {script}", "env": {"ACME_API_KEY": "${{ secrets.A }}"}}))
        == expected
    )


def test_of_the_hosts_in_a_programs_code_those_with_a_key_count():
    code = {"a.py": "https://api.anthropic.com/v1/messages https://api.openai.com/v1/responses"}
    assert verdict(workflow({"run": "python a.py", "env": KEY}) | code) == OPENAI


def test_a_known_agent_explains_the_jobs_key():
    assert verdict(workflow("codex exec hi", "python post.py", env=KEY)) == OPENAI


def test_each_step_with_a_key_of_its_own_is_judged():
    steps = ({"run": command, "env": KEY} for command in ("codex exec hi", "python review.py", "python a.py"))
    assert verdict(workflow(*steps)) == "; ".join([OPENAI] * 3)


def test_a_test_is_not_taken_to_start_an_installed_agent():
    assert verdict(workflow("npm i -g @openai/codex", "npm run smoke")) == ""


def test_a_model_on_the_runner_is_local():
    assert verdict(workflow("pip install openai", "ollama serve &", "python notes.py")) == ""
    action = {"uses": "ai-action/ollama-action@v2", "with": {"model": "m", "prompt": "hi"}}
    assert verdict(workflow(action)) == ""
    assert (
        verdict(workflow(action | {"env": {"OLLAMA_API_KEY": "${{ secrets.A }}"}}))
        == "ungated-agent ollama.com"
    )


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (
            {"uses": "a/b@v1", "with": {"key": "${{ secrets.OPEN_ROUTER_KEY }}"}},
            "ungated-agent openrouter.ai",
        ),
        ({"uses": "a/b@v1", "with": {"model": "gpt-5"}}, OPENAI),
        ({"uses": "a/b@v1", "env": KEY}, OPENAI),
        ({"uses": "appleboy/ssh-action@v1", "env": KEY}, ""),
        ({"uses": "a/create-envfile@v1", "with": {"envkey_A": "${{ secrets.OPENAI_API_KEY }}"}}, ""),
        ({"uses": "a/b/.github/workflows/deploy.yml@v1", "secrets": KEY}, ""),
        (
            {"uses": "jetbrains-junie/junie-workflows/.github/workflows/a.yml@v1"},
            "ungated-agent junie.jetbrains.com",
        ),
        ({"uses": "actions/github-script@v7", "env": KEY, "with": {"script": "new OpenAI()"}}, OPENAI),
        ({"uses": "actions/github-script@v7", "env": KEY, "with": {"script": "core.info(1)"}}, ""),
        ({"shell": "python", "run": "OpenAI(api_key='${{ secrets.OPENAI_API_KEY }}')"}, OPENAI),
        ({"run": "sudo -E awf --env-all -- 'claude --print \"$(cat a)\"' | tee b"}, ANTHROPIC),
        ({"run": "awf -- bash -c 'a && $NODE /x/claude_harness.cjs claude --print'"}, ANTHROPIC),
        ({"run": "script -qec 'claude -p hi' /dev/null"}, ANTHROPIC),
        ({"run": "AI=$(command -v claude)\n$AI -p hi"}, ANTHROPIC),
        ({"run": "python a.py --key ${{ secrets.OPENAI_API_KEY }}"}, OPENAI),
        ({"run": "docker run -e OPENAI_API_KEY acme/reviewer"}, OPENAI),
        ({"run": "docker run -d -e OPENAI_API_KEY acme/ai-shop"}, ""),
        ({"run": "gh issue edit 1 --add-assignee @copilot"}, "ungated-agent api.githubcopilot.com"),
        ({"uses": "a/b@v1", "with": {"prompt": "Review this"}}, "ungated-agent"),
        ({"run": "curl https://shop.example.com/api/generate"}, ""),
    ],
)
def test_steps(step, expected):
    assert verdict(workflow(step)) == expected


@pytest.mark.parametrize(("url", "expected"), [(LOCAL, ""), (AWAY, "ungated-agent llm.example.com")])
def test_a_config_that_the_job_writes_counts(url, expected):
    config = json.dumps({"Providers": [{"api_base_url": url}]})
    write = f"cat > $HOME/.claude-code-router/config.json <<EOF\n{config}\nEOF"
    assert verdict(workflow(write, "nohup bunx @musistudio/claude-code-router start &")) == expected


def test_messages_spell_an_expression_as_the_workflow_does():
    expression = "${{ steps.prepare-prompt.outputs.model }}"
    found = findings(workflow(f"aider --model {expression}"))
    assert found and all(expression in finding.message and "__" not in finding.message for finding in found)

import pytest
from agents.trees import AWAY, V1, places, verdict

ENDPOINT = "remote-endpoint llm.example.com"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"BOX={V1}\nOPENAI_BASE_URL=${{BOX}}\n", ""),
        (f"# OPENAI_BASE_URL={AWAY}\nOPENAI_API_KEY=\nAPI_BASE_URL={AWAY}\n", ""),
        ("OLLAMA_HOST=0.0.0.0:11434\nOPENAI_BASE_URL=\n", ""),
        ("OPENAI_BASE_URL=your_url_here\n", ""),
        ("OPENAI_BASE_URL=http://localhost:${PORT}/v1\n", ""),
        ("LLM_MODEL=gpt-4o\n", ""),
        (f"export OPENAI_BASE_URL='{AWAY}' # ours\n", ENDPOINT),
        ("OLLAMA_HOST=llm.example.com:11434\n", ENDPOINT),
        ("OPENAI_BASE_URL=${BOX}/v1\n", "endpoint-unresolved"),
        ("OPENAI_BASE_URL=https://${TEAM}.openai.azure.com\n", "remote-endpoint ${team}.openai.azure.com"),
        ("OLLAMA_MODEL=gpt-oss:120b-cloud\n", "remote-model ollama.com"),
        ("GOOSE_PROVIDER=groq\n", "remote-default api.groq.com"),
        ("CLAUDE_CODE_USE_VERTEX=1\n", "remote-default aiplatform.googleapis.com"),
        ("SANDBOX_USER_ID=1\nLLM_MODEL=gpt-4o\n", "remote-default api.openai.com"),
    ],
)
def test_dotenv(text, expected):
    assert verdict({"web/.env.example": text}) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"OPENAI_BASE_URL={AWAY}\n", ""),
        (f"echo 'export OPENAI_BASE_URL={AWAY}'\n", ""),
        (f"export OPENAI_BASE_URL={AWAY}\nexport OPENAI_BASE_URL={V1}\n", ""),
        ('HOST=llm.example.com\nexport A=1 OPENAI_BASE_URL="https://$HOST/v1"\n', ENDPOINT),
        (f"OPENAI_BASE_URL={AWAY}\nexport OPENAI_BASE_URL\n", ENDPOINT),
        (
            f"if true; then\n  export OPENAI_BASE_URL={AWAY}\nelse\n  export OPENAI_BASE_URL={V1}\nfi\n",
            ENDPOINT,
        ),
        ("export OPENAI_BASE_URL=$(cat url)\n", "endpoint-unresolved"),
        ("source_env ops/llm.sh\n", ENDPOINT),
        ("source_env .envrc\n", ""),
    ],
)
def test_envrc(text, expected):
    assert verdict({".envrc": text, "ops/llm.sh": f"export OPENAI_BASE_URL={AWAY}\n"}) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [(".envrc", f'echo "\nexport OPENAI_BASE_URL={AWAY}\n'), (".env", f'OPENAI_BASE_URL="{AWAY}\n')],
)
def test_a_url_lost_in_an_open_quote_does_not_pass(path, text):
    assert verdict({path: text}) == "config-unreadable"


def test_envrc_is_never_run(repo):
    repo.policy()
    repo.write({".envrc": "export OPENAI_BASE_URL=$(touch ran)\n"})
    assert repo.findings("--only", "agents") == [("endpoint-unresolved", ".envrc", 1)]
    assert not (repo.root / "ran").exists()


def compose(service):
    gpu = "{container_name: box, networks: {n: {aliases: [llm]}}}"
    return f"services:\n  gpu: {gpu}\n  agent:\n    {service}\n"


@pytest.mark.parametrize(
    ("service", "expected"),
    [
        ("environment: [OLLAMA_HOST=gpu, OPENAI_BASE_URL=http://box, ANTHROPIC_BASE_URL=http://llm:1]", ""),
        ("environment: {OPENAI_BASE_URL: 'http://host.docker.internal:8080'}", ""),
        ("environment: {OPENAI_BASE_URL: '${URL:-}'}", ""),
        ("environment: {OPENAI_BASE_URL: 'http://other'}", "remote-endpoint other"),
        (f"environment: {{OPENAI_BASE_URL: '${{URL-{AWAY}}}'}}", ENDPOINT),
        ("environment: [OPENAI_BASE_URL]", "endpoint-unresolved"),
        ("image: paulgauthier/aider:latest", "remote-default openrouter.ai"),
        ("{image: paulgauthier/aider, command: --model ollama/m}", ""),
    ],
)
def test_compose(service, expected):
    assert verdict({"docker-compose.yml": compose(service)}) == expected


def test_compose_interpolates_from_dotenv_and_an_override_sees_the_base():
    base = compose(f"environment: {{OPENAI_BASE_URL: '${{URL:-{V1}}}'}}")
    assert places({"compose.yaml": base, ".env": f"URL={AWAY}"}) == ["compose.yaml:4"]
    override = "services: {agent: {environment: [OPENAI_BASE_URL=http://gpu]}}"
    assert verdict({"compose.yaml": base, "compose.override.yaml": override}) == ""


def test_a_service_name_is_local_only_in_the_files_that_its_containers_get():
    files = {"agent.env": "OLLAMA_HOST=http://gpu:11434\n"}
    assert verdict(files | {"compose.yaml": compose("env_file: agent.env")}) == ""
    assert verdict(files | {"compose.yaml": compose("image: x")}) == "remote-endpoint gpu"
    files = {"proxy.yaml": "model_list:\n- litellm_params: {model: ollama/m, api_base: 'http://gpu'}"}
    assert verdict(files | {"compose.yaml": compose("volumes: ['./proxy.yaml:/c.yaml:ro']")}) == ""
    assert verdict(files | {"compose.yaml": compose("image: x")}) == "remote-endpoint gpu"


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"containerEnv": {"OPENAI_BASE_URL": AWAY}, "remoteEnv": {"OPENAI_BASE_URL": V1}}, ""),
        ({"remoteEnv": {"OPENAI_BASE_URL": f"${{localEnv:URL:{AWAY}}}"}}, ENDPOINT),
        ({"remoteEnv": {"OPENAI_BASE_URL": "${localEnv:URL}"}}, "endpoint-unresolved"),
        ({"runArgs": ["--rm", "-e", f"OPENAI_BASE_URL={AWAY}"]}, ENDPOINT),
        ({"runArgs": [f"--env=OPENAI_BASE_URL={AWAY}"]}, ENDPOINT),
    ],
)
def test_devcontainer(config, expected):
    assert verdict({".devcontainer/api/devcontainer.json": config}) == expected

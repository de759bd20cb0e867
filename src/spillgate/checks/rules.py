"""The one list of rules. It feeds severities, `explain`, SARIF and the rules page."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

GROUPS = ("policy", "secrets", "agents")


class Example(NamedTuple):
    """A file that fails a rule, and the same file once it passes; None where it is absent.

    For the policy, the two texts are keys to lay over a minimal one.
    """

    path: str
    failing: str | None
    passing: str | None
    policy: Mapping[str, object] = {}


class Rule(NamedTuple):
    id: str
    group: str
    severity: Literal["error", "warning"]
    finds: str
    why: str
    fix: str
    example: Example


_POLICY = "turn_deadline.json"
_AIDER = ".aider.conf.yml"
_ROUTED = "model: openai/coder\nopenai-api-base: http://127.0.0.1:7466/v1\n"
_JOB = "on: push\njobs:\n  review:\n    runs-on: self-hosted\n    steps:\n      - run: "
_REMOTE = {"remote": {"url": "https://llm.example.com/v1"}}

_LIST = (
    Rule("policy-missing", "policy", "error",
         "There is no policy.",
         "Without one, nothing says which files are secret or where work may run.",
         "Run `spillgate init`, and commit the file.",
         Example(_POLICY, None, "{}")),
    Rule("policy-invalid", "policy", "error",
         "Bad syntax, key, type or value; a local.url that is not local; a credential in a URL.",
         "A typo must never loosen the policy, so no command accepts an invalid one.",
         "Correct each line that is reported. The JSON Schema lets an editor show them as you type.",
         Example(_POLICY, '{"ofline_policy": "fail_closed"}', '{"offline_policy": "fail_closed"}')),
    Rule("policy-suspect", "policy", "warning",
         "The policy is valid but self-defeating.",
         "A deadline below generation time is never met, and without fail_closed_on_path_delay a tool loop "
         "offloads even when that makes it late.",
         "Raise the deadline, or remove the setting.",
         Example(_POLICY, '{"fail_closed_on_path_delay": false}', '{"fail_closed_on_path_delay": true}')),
    Rule("glob-invalid", "policy", "error",
         "A glob cannot mean what its author meant.",
         "A glob with ./, a backslash, braces, ~, .., stray spaces or regex syntax protects nothing.",
         "Write it as in .gitignore: from the root, with /, one glob per choice.",
         Example(_POLICY, '{"secret_globs": ["*.{pem,key}"]}', '{"secret_globs": ["*.pem", "*.key"]}')),
    Rule("policy-loosened", "policy", "warning",
         "With --base: the change lets out something that the base branch keeps in.",
         "One line in a long diff can open a repository. Reviewers should see it in plain words.",
         "Have the policy's owners review it. Until it is merged, routing goes by the base's policy.",
         Example(_POLICY, '{"wait_budget_ms": 1000}', '{"wait_budget_ms": 20000}')),
    Rule("policy-unowned", "policy", "warning",
         "The policy declares a remote, and no CODEOWNERS rule covers it.",
         "Whoever can change the policy decides what leaves.",
         "Give it an owner, and require code owners' review on the default branch.",
         Example(".github/CODEOWNERS", "/docs/ @acme/writers\n", f"/{_POLICY} @acme/security\n", _REMOTE)),
    Rule("allow-unused", "policy", "warning",
         "An allow entry or an inline suppression silences nothing, or a comment gives no reason.",
         "A stale exception would hide the next real finding.",
         "Remove it, or add the reason.",
         Example(_POLICY, '{"allow": [{"rule": "remote-mcp", "path": "*.json", "reason": "docs"}]}', "{}")),
    Rule("glob-gap", "secrets", "warning",
         "A file is secret by its name, and no glob covers it.",
         "Routing holds it back already, but only a glob stops it from being committed.",
         "Add the glob; `spillgate check --fix` does. If the file is public, add a ! glob for it.",
         Example("deploy/tls.key", "(any content)\n", None)),
    Rule("secret-committed", "secrets", "error",
         "A staged or tracked file holds a credential, or a match of secret_patterns.",
         "Every clone, and every agent that reads the history, gets a copy.",
         "Remove it and rotate it. Dismiss a false alarm with known_fakes, `pragma: allowlist secret` or an "
         "audited entry in .secrets.baseline.",
         Example("billing.py", 'account = "CUST-004211"\n', 'account = os.environ["ACCOUNT"]\n',
                 {"secret_patterns": {"customer-id": "CUST-[0-9]{6}"}})),
    Rule("protected-committed", "secrets", "error",
         "A file under secret_globs is being added to git.",
         "The policy calls it secret, and history is forever. Files that were already tracked pass.",
         "Unstage it and ignore it. If it belongs in git, add an allow entry.",
         Example(".env", "MODE=dev\n", None)),
    Rule("file-unreadable", "secrets", "error",
         "A tracked file could not be scanned: it is unreadable, not a regular file, or over 200 MB.",
         "What was not read must not pass as clean.",
         "Make it readable, take it out of git, or add an allow entry.",
         Example("dump.sql", "(201 MB of data)\n", None)),
    Rule("remote-endpoint", "agents", "error",
         "A model URL is on a host that is not local.",
         "Prompts go there unscanned. That holds for the policy's own remote too.",
         "Point it at router_url; `spillgate check --fix` does. List a machine of your own in local_hosts.",
         Example(_AIDER, "model: openai/coder\nopenai-api-base: https://llm.example.com/v1\n", _ROUTED)),
    Rule("remote-default", "agents", "error",
         "No URL is set, and the default host of the model, provider or tool is a cloud.",
         "There is no URL to search for, and every prompt leaves.",
         "Set the tool's base URL to router_url; `spillgate check --fix` does.",
         Example(_AIDER, "model: openai/coder\n", _ROUTED)),
    Rule("remote-fallback", "agents", "error",
         "A secondary model or a fallback is remote.",
         "Titles, summaries, commit messages and retries carry the same code as the main model's prompts.",
         "Name a local model in that slot, or remove it.",
         Example(_AIDER, f"{_ROUTED}weak-model: haiku\n", f"{_ROUTED}weak-model: openai/coder\n")),
    Rule("remote-model", "agents", "error",
         "The URL is local, but the model runs in the cloud.",
         "Ollama forwards a model whose tag ends in cloud to its own servers.",
         "Name a model that is installed on the machine.",
         Example(_AIDER, "model: ollama_chat/gpt-oss:120b-cloud\n", "model: ollama_chat/gpt-oss:20b\n")),
    Rule("ignored-override", "agents", "error",
         "A setting looks local, but the tool does not read it from this file.",
         "The file reassures its readers while the tool uses its default host.",
         "Remove it, and set it in the user's own config or start the tool with `spillgate run`.",
         Example(".codex/config.toml", 'model_provider = "ollama"\n', None)),
    Rule("remote-mcp", "agents", "error",
         "An MCP server is remote.",
         "Tool arguments hold code and prompts, and they do not pass through the router.",
         "Run the server locally, or accept it with an allow entry for its host.",
         Example(".mcp.json", '{"mcpServers": {"docs": {"type": "http", "url": "https://mcp.example.com"}}}\n',
                 '{"mcpServers": {"docs": {"type": "http", "url": "http://127.0.0.1:8931"}}}\n')),
    Rule("remote-share", "agents", "error",
         "Transcripts are uploaded: by sharing, an HTTP hook, or telemetry with content.",
         "A local model is no help if the conversation is published afterwards.",
         "Turn it off, or send it to a local host.",
         Example("opencode.json",
                 '{"model": "box/coder", "small_model": "box/coder", "share": "auto",\n'
                 ' "provider": {"box": {"options": {"baseURL": "http://127.0.0.1:7466/v1"}}}}\n',
                 '{"model": "box/coder", "small_model": "box/coder", "share": "disabled",\n'
                 ' "provider": {"box": {"options": {"baseURL": "http://127.0.0.1:7466/v1"}}}}\n')),
    Rule("ungated-agent", "agents", "error",
         "A CI step runs a hosted agent on something that no spillgate decision cleared.",
         "The agent can read the whole checkout, and sends what it reads.",
         "Start it with `spillgate run`, or make the step conditional on `offload == 'true'`.",
         Example(".github/workflows/review.yml", f"{_JOB}claude -p review\n",
                 f"{_JOB}spillgate run . --surface nightly -- claude -p review\n")),
    Rule("config-unreadable", "agents", "error",
         "An agent config cannot be parsed.",
         "Nobody can vouch for it, and a tool that skips it falls back to its default host.",
         "Correct the syntax at the line that is reported.",
         Example(_AIDER, "model: [openai/coder\n", _ROUTED)),
    Rule("endpoint-unresolved", "agents", "warning",
         "The host comes from a variable with no visible value.",
         "Each machine may send prompts somewhere else.",
         "Write the URL, or give the variable a local default.",
         Example(".envrc", "export OPENAI_BASE_URL=$LLM_URL\n",
                 "export OPENAI_BASE_URL=${LLM_URL:-http://127.0.0.1:7466/v1}\n")),
)  # fmt: skip
RULES = {rule.id: rule for rule in _LIST}

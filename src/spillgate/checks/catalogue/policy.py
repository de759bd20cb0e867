"""The rules of the `policy` group, in words."""

from spillgate.checks.rule import Example, Rule
from spillgate.checks.whole_file_entries import EXISTING_REASON

_POLICY = "turn_deadline.json"
_REMOTE = {"remote": {"url": "https://llm.example.com/v1"}}
_WHOLE_FILE = f'{{"allow": [{{"rule": "secret-committed", "path": "/a.py", "reason": "{EXISTING_REASON}"}}]}}'

POLICY_RULES = (
    Rule("policy-missing", "policy", "error",
         "There is no policy.",
         "Without one, nothing says which files are secret or where work may run.",
         "Run `spillgate init`, and commit the file.",
         Example(_POLICY, None, "{}")),
    Rule("policy-invalid", "policy", "error",
         "The policy has a bad key or value, or is not JSON; or the review file is damaged.",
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
         "With --base: the policy or the review file lets out something that the base branch keeps in.",
         "One line in a long diff can open a repository. Reviewers should see it in plain words.",
         "Have the policy's owners review it. Until it is merged, routing goes by the base's policy.",
         Example(_POLICY, '{"wait_budget_ms": 1000}', '{"wait_budget_ms": 20000}')),
    Rule("policy-unowned", "policy", "warning",
         "The policy declares a remote, and no CODEOWNERS rule covers it or the review file.",
         "Whoever can change the policy decides what leaves.",
         "Give it an owner, and require code owners' review on the default branch.",
         Example(".github/CODEOWNERS", "/docs/ @acme/writers\n", f"/{_POLICY} @acme/security\n", _REMOTE)),
    Rule("allow-unused", "policy", "warning",
         "An allow entry, a review entry or a comment silences nothing, or a comment gives no reason.",
         "A stale exception would hide the next real finding.",
         "Remove it, or add the reason. `spillgate review --prune` removes review entries.",
         Example(_POLICY, '{"allow": [{"rule": "remote-mcp", "path": "*.json", "reason": "docs"}]}', "{}")),
    Rule("allow-whole-file", "policy", "warning",
         "An allow entry from version 0.1's `init --allow-existing` exempts a whole file.",
         "A secret that is added to that file later passes too.",
         "Run `spillgate check --fix`, which records the present values in the review file instead.",
         Example(_POLICY, _WHOLE_FILE, "{}")),
)  # fmt: skip

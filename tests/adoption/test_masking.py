"""No command prints or records a secret, wherever in its input the secret stands."""

import json

import pytest
from support import POLICY, PUBLIC, random_text, token

from spillgate.secrets.masking import mask, mask_json

TICKET = "ACME-" + "4711-0815"
SECRETS = {
    "vendor token": token(),
    "token in short pieces": "-".join(["xo" + "xb", "1234509876", "5678904321", random_text(24)]),
    "the policy's own pattern": TICKET,
    "customer address": "mira.holt@" + "gmail.com",
}
PATTERNS = {"ticket": r"ACME-\d{4}-\d{4}"}


def shows(secret, *texts):
    return any(secret[-10:] in text for text in texts)


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
def test_a_file_name(repo, lanes, secret):
    repo.policy(**lanes.keys, secret_patterns=PATTERNS)
    repo.stage({f"out/{secret} copy.py": f"a = '{token(1)}'\n"})
    commands = [("check", "--format", each) for each in ("text", "json", "sarif", "github", "gitlab")]
    for command in ("classify", "."), ("route", ".", "--surface", "nightly"), ("review",), ("audit",):
        commands += [command, (*command, "--format", "json")]
    for command in commands:
        done = repo.run(*command)
        assert "copy.py" in done.stdout, command
        assert not shows(secret, done.stdout, done.stderr), command
        if command[-1] in ("json", "sarif", "gitlab"):
            json.loads(done.stdout)
    assert not shows(secret, json.dumps(repo.ledger()))


@pytest.mark.parametrize(
    "args",
    [
        ["{}"],
        ["--{}"],
        ["check", "{}"],
        ["check", "--format", "{}"],
        ["check", "--base", "{}"],
        ["check", "--policy", "{}"],
        ["route", "--surface", "{}", "--prompt", PUBLIC],
        ["route", "--surface", "nightly", "--prompt-file", "{}"],
        ["route", "--surface", "nightly", "--prompt", PUBLIC, "--tool", "{}"],
        ["route", "--surface", "nightly", "--seconds", "{}"],
        ["run", "--surface", "nightly", "--prompt", PUBLIC, "--", "{}"],
        ["audit", "{}"],
        ["audit", "--since", "{}"],
        ["queue", "drop", "{}"],
        ["release", "{}"],
        ["explain", "{}"],
    ],
    ids=" ".join,
)
def test_an_argument(repo, lanes, args):
    repo.commit()
    done = repo.run(*(each.format(token()) for each in args))
    stored = [path.read_text() for path in repo.root.glob(".spillgate/*.jsonl")]
    assert done.returncode != 0
    assert not shows(token(), done.stdout, done.stderr, *stored)


@pytest.mark.parametrize("padding", [0, 50])
def test_a_policy_value(repo, padding):
    secret = "x" * padding + " " + SECRETS["token in short pieces"]
    invalid = {"offline_policy": secret, secret: 1, "secret_globs": [f"./{secret}"]}
    repo.stage({"turn_deadline.json": json.dumps(POLICY | invalid)})
    for command in ("check",), ("check", "--format", "sarif"), ("route", "--surface", "nightly"):
        done = repo.run(*command)
        assert "offline_policy" in done.stdout + done.stderr
        assert "5678904321" not in done.stdout + done.stderr


def test_ordinary_output_is_left_alone():
    line = "src/auth/token.py:3:9: error secret-committed: named-secret (decision 5f2c9a1e77d04b36)"
    document = json.dumps(
        {"secret_class": "non_secret", "policy_sha256": random_text(64, 1, "0123456789abcdef")}
    )
    assert (mask(line), mask_json(document)) == (line, document)


def test_json_stays_json():
    document = json.dumps({"a": f'"{token()}"\\\n', token(1): ["\udcff", 1.5, None]})
    assert json.loads(mask_json(document)) == {"a": '"***"\\\n', "***": ["\udcff", 1.5, None]}

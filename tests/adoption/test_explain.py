import ast

from support import PROJECT

from spillgate.output.glossary import glossary
from spillgate.policy.model import NO_POLICY

# For each way to name a rule or a reason, the position of that argument.
NAMING = {"Hit": 0, "PayloadFinding": 0, "Source": 0, "_unknown": 0, "held": 1, "Ruling": 1}


def names_in_the_source():
    for path in (PROJECT / "src").rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)):
            position = NAMING.get(ast.unparse(call.func).rpartition(".")[2])
            named = [] if position is None else call.args[position : position + 1]
            yield from (name.value for name in named if isinstance(name, ast.Constant))


def test_every_name_that_can_appear_is_explained():
    names = set(names_in_the_source())
    assert names > {"over-limit", "flagged", "unparsable", "local_probe_failed"}
    assert names - set(glossary(NO_POLICY)) == set()


def test_each_kind_of_name(repo):
    repo.policy(secret_patterns={"ticket": r"ACME-\d{8}"})
    assert "--including github-token" in repo.json("explain", "github-token")["fix"]
    assert "secret_patterns" in repo.run("explain", "ticket").stdout
    assert "printenv" in repo.run("explain", "tool-fetches-credential").stdout
    unknown = repo.run("explain", "zzzzzzzz")
    assert (unknown.returncode, len(unknown.stderr) < 200) == (2, True)


def test_an_invalid_policy_can_be_explained(repo):
    repo.write({"turn_deadline.json": "{"})
    assert repo.json("explain", "policy-invalid")["severity"] == "error"

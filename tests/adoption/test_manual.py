"""The examples in the README and the manual do what they say."""

import json
import re
import subprocess
import sys
import textwrap

import pytest
import yaml
from support import POLICY, PROJECT

from spillgate.decision.reasons import REASONS
from spillgate.policy.load import parse_policy
from spillgate.policy.model import json_schema
from spillgate.state.records import Decision

PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def text_of(page):
    return (PROJECT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text_of(page))


def test_the_readmes_failing_output_is_real(repo):
    repo.commit(
        {"turn_deadline.json": blocks("README.md", "json")[0], "CODEOWNERS": "* @your-org/security\n"}
    )
    lines = blocks("README.md", "console")[0].splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    done = subprocess.run(["bash", "-c", script], cwd=repo.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()) == (1, [line for line in lines if line[0] != "$"])


def test_the_readmes_hook_and_gate_fit_the_product(repo):
    hook, steps = blocks("README.md", "yaml")
    (source,) = yaml.safe_load(hook)["repos"]
    assert source["hooks"][0]["id"] in [
        each["id"] for each in yaml.safe_load(text_of(".pre-commit-hooks.yaml"))
    ]
    assert repo.run("--version").stdout == f"spillgate {source['rev'][1:]}\n"
    inputs = yaml.safe_load(steps)[-1]["with"]
    assert set(inputs) < set(yaml.safe_load(text_of("action.yml"))["inputs"])
    # The tests of the workflows run that one under act.
    nightly = yaml.safe_load(text_of("examples/ci/.github/workflows/nightly.yml"))
    assert inputs in [step.get("with") for step in nightly["jobs"]["nightly"]["steps"]]
    job = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n" + textwrap.indent(steps, "      ")
    repo.stage({"turn_deadline.json": blocks("README.md", "json")[0], ".github/workflows/a.yml": job})
    assert repo.findings("--only", "agents") == []


def test_the_python_examples(repo, lanes):
    repo.write({"docs/a.md": "# A\n"})
    code = "\n".join(blocks("docs/python-api.md", "python"))
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=repo.root, text=True)
    assert printed.splitlines() == ["offload it", "non_secret []", "remote queue_exceeds_wait_budget"]


def test_the_policy_and_manifest_examples(repo, lanes):
    allow = json.loads(f"{{{blocks('docs/checking.md', 'json')[0]}}}")
    assert parse_policy(json.dumps(POLICY | allow).encode()).allow
    repo.write(
        {"jobs.yaml": blocks("docs/ci.md", "yaml")[0], "prompts/proofread.md": "Go.", "docs/a.md": "A"}
    )
    assert repo.json("route", "--jobs", "jobs.yaml")["jobs"][0]["reason"] == "tool_not_allowed"


def test_every_key_field_and_reason_is_documented():
    keys = {key for model in json_schema()["$defs"].values() for key in model["properties"]}
    assert [
        key
        for key in keys - {"local", "sandbox", "rule", "path", "reason", "host"}
        if f"{key}`" not in text_of("docs/policy.md")
    ] == []
    assert [
        name
        for name in (*Decision.__struct_fields__, *REASONS)
        if f"`{name}`" not in text_of("docs/decisions.md")
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(path))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    for source in re.findall(r"`([a-z_/]+/[a-z_]+\.(?:py|txt|toml))`", text_of(page)):
        assert (PROJECT / "src/spillgate" / source).exists() or (PROJECT / source).exists(), source

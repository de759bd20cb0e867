import hashlib
import json
import os
import tarfile

import pytest
import yaml
from support import PUBLIC, token

from spillgate import Gate, Job
from spillgate.decision import fanout

FILES = {"docs/a.md": "# A\n", "docs/caf\u00e9.md": "# B\n", "tools/run.sh": "#!/bin/sh\n"}
SEAL = ("route", "--surface", "nightly", "--bundle", "../out.tar.gz")


def members(path):
    with tarfile.open(path) as archive:
        assert all(member.isfile() for member in archive)
        return {member.name: archive.extractfile(member).read() for member in archive}


def decide_all(repo, jobs, *args):
    repo.write({"jobs.yaml": yaml.safe_dump({"jobs": [{"surface": "nightly"} | job for job in jobs]})})
    return repo.json("route", "--jobs", "jobs.yaml", *args)["jobs"]


def test_jobs_kept_local_lengthen_the_queue_and_probes_are_shared(repo, lanes):
    lanes.local.replies["/status"] = (200, {"queue_depth": 1})
    prompts = [token(), PUBLIC, PUBLIC, PUBLIC]
    decided = decide_all(repo, [{"name": f"job {n}", "prompt": text} for n, text in enumerate(prompts)])
    assert [(job["name"], job["lane"], job["queue_depth"]) for job in decided] == [
        ("job 0", "local", 1),
        ("job 1", "local", 2),
        ("job 2", "remote", 3),
        ("job 3", "remote", 3),
    ]
    assert (len(lanes.local.requests), len(lanes.remote.requests), len(repo.ledger())) == (1, 3, 4)


def test_every_field_of_an_entry_counts(repo, lanes):
    repo.write(FILES | {"docs/.env": "A=1\n", "ask.txt": token()})
    entries = {
        "secret_stays_local": {"paths": ["docs"]},
        "queue_exceeds_wait_budget": {"paths": ["docs"], "exclude": [".env"]},
        "tool_not_allowed": {"prompt": PUBLIC, "tools": ["psql"]},
        "offline_required": {"prompt": PUBLIC, "offline": True},
        "plan_local_batch_remote": {"prompt": PUBLIC, "surface": "inline", "seconds": 5400.5},
        "unknown_stays_local": {},
        "secret_stays_local 2": {"prompt": PUBLIC, "secrets": True},
        "secret_stays_local 3": {"prompt_file": "ask.txt"},
    }
    decided = decide_all(repo, [{"name": name} | entry for name, entry in entries.items()])
    assert [job["reason"] for job in decided] == [name.split()[0] for name in entries]


def test_each_file_is_scanned_once(repo, lanes, monkeypatch):
    repo.write(FILES)
    gate, scanned = Gate.load(repo.root), []
    scan = gate.classifier.files
    monkeypatch.setattr(
        gate.classifier,
        "files",
        lambda names, *_, **__: scan([scanned.append(name) or name for name in names]),
    )
    gate.route_all([Job("nightly", paths=paths) for paths in (["docs"], ["docs/a.md"], ["docs", "tools"])])
    assert sorted(scanned) == sorted(FILES)


GOOD = "jobs:\n  - name: a\n    surface: nightly\n    prompt: hello\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD + "  - name: b\n    surface: nighty\n", ':6: jobs[1].surface "nighty" is not in the policy'),
        (GOOD + "    secret: true\n", ':5: unknown key "secret" in jobs[0]. Did you mean "secrets"?'),
        (GOOD + "    secrets: true\n    secrets: false\n", ":6: repeated key"),
        (GOOD + "    secrets: yes please\n", ":5: jobs[0].secrets"),
        (GOOD + "    paths: docs\n", ":5: jobs[0].paths"),
        (GOOD + "    seconds: -1\n", ":5: jobs[0].seconds"),
        (GOOD + "    exclude: [./x]\n", ":5: jobs[0].exclude[0]"),
        (GOOD + "    prompt_file: nope\n", ":5: jobs[0].prompt_file"),
        (GOOD + "  - {name: A, surface: nightly}\n", ":5: jobs[1].name is taken"),
        (GOOD + "  - {name: ../b, surface: nightly}\n", ":5: jobs[1].name is not a plain name"),
        (GOOD + "  - text\n", ":5: jobs[1]"),
        (GOOD + "\tpaths: []\n", ":5: not valid YAML: a tab"),
        ("", ":1: a manifest is one YAML document"),
        ("jobs: " + "[" * 50_000, "nest"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "aliases"),
    ],
    ids=range(15),
)
def test_a_bad_entry_names_its_line_and_nothing_offloads(repo, lanes, text, words):
    repo.write({"jobs.yaml": text})
    done = repo.run("route", "--jobs", "jobs.yaml")
    assert (done.returncode, done.stdout, lanes.remote.requests) == (2, "", [])
    assert words in done.stderr


def test_a_manifest_saved_on_windows(repo, lanes):
    repo.write(
        {
            "jobs.yaml": GOOD.replace("name: a", "name: cafe\u0301 (docs)")
            .replace("\n", "\r\n")
            .encode("utf-16")
        }
    )
    assert repo.json("route", "--jobs", "jobs.yaml")["jobs"][0]["lane"] == "remote"


def test_a_bundle_is_plain_complete_and_reproducible(repo, lanes):
    repo.policy(**lanes.keys | {"remote": lanes.keys["remote"] | {"tools": ["ruff", "pytest"]}})
    repo.commit(FILES)
    (repo.root / "docs/link.md").symlink_to("a.md")
    out = repo.root.parent / "out.tar.gz"
    assert repo.run(*SEAL, "tools", "docs", "--prompt", PUBLIC, "--tool", "pytest").returncode == 0
    first, content = out.read_bytes(), members(out)
    manifest = json.loads(content.pop("manifest.json"))
    expected = {f"files/{name}": text for name, text in FILES.items()}
    expected |= {"files/docs/link.md": "# A\n", "prompt.txt": PUBLIC}
    assert content == {name: text.encode() for name, text in expected.items()}
    assert manifest["sha256"] == {name: hashlib.sha256(data).hexdigest() for name, data in content.items()}
    assert manifest["allowed_tools"] == ["pytest"]
    os.utime(repo.root / "docs/a.md", (1, 1))
    repo.run(*SEAL, "docs", "tools", "--prompt", PUBLIC, "--tool", "pytest")
    assert out.read_bytes() == first
    repo.run(*SEAL, ".")
    assert not [name for name in members(out) if ".git/" in name or ".spillgate" in name]


def test_a_bundle_holds_what_was_classified_even_if_the_file_changes(repo, lanes, monkeypatch):
    repo.write(FILES)
    gate = Gate.load(repo.root)
    monkeypatch.setattr(gate.ledger, "append", lambda *_: repo.write({"docs/a.md": token()}))
    routed = fanout.route_job(gate, Job("nightly", paths=["docs"]), str(repo.root / "out.tar.gz"))
    assert members(routed.bundle)["files/docs/a.md"] == b"# A\n"


@pytest.mark.parametrize("extra", [["--secrets"], ["--offline"], ["--policy", "nope.json"]])
def test_a_job_that_may_not_offload_leaves_no_bundle(repo, lanes, extra):
    out = repo.root.parent / "out.tar.gz"
    out.write_text("from an earlier run")
    assert repo.run(*SEAL, "--prompt", PUBLIC, *extra).returncode != 0
    assert not out.exists()


def test_a_split_bundle_has_no_prompt_and_a_manifest_gets_one_bundle_per_job(repo, lanes):
    repo.write(FILES)
    split = {"name": "long", "surface": "inline", "seconds": 5400, "prompt": PUBLIC, "paths": ["tools"]}
    decide_all(repo, [split, {"name": "held", "prompt": token()}], "--bundle", "../bundles")
    assert os.listdir(repo.root.parent / "bundles") == ["long.tar.gz"]
    assert list(members(repo.root.parent / "bundles/long.tar.gz")) == ["manifest.json", "files/tools/run.sh"]

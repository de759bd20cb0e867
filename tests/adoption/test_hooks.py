"""Real commits and pushes, through the real pre-commit and prek and through the plain hooks."""

import os
import subprocess
import sys

import pytest
import yaml
from support import PROJECT, TAG, Scratch, need, token

LEAK = f"auth = '{token()}'\n"


class Project:
    def __init__(self, scratch, env):
        self.scratch, self.env = scratch, os.environ | env

    def run(self, *command, cwd="."):
        folder = self.scratch.root / cwd
        done = subprocess.run(command, cwd=folder, env=self.env, capture_output=True, text=True, timeout=300)
        return done.returncode, done.stdout + done.stderr

    def passes(self, *command, **options):
        status, output = self.run(*command, **options)
        assert status == 0, output

    def blocks(self, rule, *command, **options):
        status, output = self.run(*command, **options)
        assert status != 0, output
        assert rule in output
        assert token()[4:] not in output


@pytest.fixture(scope="session")
def hook_caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hook-caches")
    return {"PRE_COMMIT_HOME": str(folder / "pre-commit"), "PREK_HOME": str(folder / "prek")}


def configure(repo, release, *hooks):
    config = {"repos": [{"repo": str(release), "rev": TAG, "hooks": list(hooks)}]}
    # The wheels at hand are for this interpreter.
    config["default_language_version"] = {"python": "python{}.{}".format(*sys.version_info)}
    repo.write({".pre-commit-config.yaml": yaml.safe_dump(config)})


@pytest.fixture(params=["pre-commit", "prek", "plain"])
def project(request, repo):
    repo.policy()
    if request.param == "plain":
        repo.git("config", "core.hooksPath", str(PROJECT / "hooks"))
        repo.stage()
        return Project(repo, {})
    configure(repo, request.getfixturevalue("release"), {"id": "spillgate"})
    repo.stage()
    project = Project(repo, request.getfixturevalue("offline_pip") | request.getfixturevalue("hook_caches"))
    # prek passes over virtual environments when it looks for an interpreter.
    project.env["PATH"] += os.pathsep + os.path.dirname(os.path.realpath(sys.executable))
    project.tool = need(request.param)
    project.passes(project.tool, "install", "-t", "pre-commit", "-t", "pre-push")
    return project


with_a_framework = pytest.mark.parametrize("project", ["pre-commit", "prek"], indirect=True)
COMMIT = ("git", "commit", "-qm", "change")


def test_the_first_commit_and_a_deleted_policy(repo, project):
    repo.stage({".aider.conf.yml": "model: gpt-4o\n"})
    project.blocks("remote-default", *COMMIT)
    repo.git("rm", "-qf", ".aider.conf.yml")
    project.passes(*COMMIT)
    repo.git("rm", "-q", "turn_deadline.json")
    project.blocks("policy-missing", *COMMIT)


def test_partial_commits_and_commit_all(repo, project):
    repo.commit({"a.py": "", "b.py": ""})
    repo.stage({"a.py": LEAK})
    repo.write({"a.py": "", "b.py": "x = 1\n"})
    project.blocks("secret-committed", *COMMIT)
    project.passes(*COMMIT, "b.py")
    repo.stage({"a.py": "x = 2\n"})
    repo.write({"b.py": LEAK})
    project.blocks("secret-committed", *COMMIT, "-a")
    project.passes(*COMMIT)


def test_a_linked_worktree_from_a_subfolder(repo, project):
    repo.commit()
    repo.git("worktree", "add", "-q", "../linked")
    (repo.root.parent / "linked/src").mkdir()
    (repo.root.parent / "linked/src/a.py").write_text(LEAK)
    project.passes("git", "add", "a.py", cwd="../linked/src")
    project.blocks("src/a.py:1", *COMMIT, cwd="../linked/src")


def test_files_named_like_options(repo, project):
    repo.commit()
    repo.stage({"--help": LEAK, "--only=policy": "", "--": ""})
    project.blocks("--help:1", *COMMIT)


def test_a_push_is_judged_by_its_commits_not_the_working_tree(repo, project):
    remote = Scratch(repo.root.parent / "remote")
    remote.git("config", "core.bare", "true")
    repo.git("remote", "add", "origin", str(remote.root / ".git"))
    repo.commit({"old.py": LEAK})
    project.blocks("old.py:1", "git", "push", "origin", "main")
    repo.git("push", "-q", "--no-verify", "origin", "main")
    repo.git("switch", "-qc", "topic")
    leaked = repo.commit({"a.py": f"auth = '{token(1)}'\n"})
    repo.commit({"a.py": ""})
    repo.git("switch", "-q", "main")
    project.blocks(f"in commit {leaked[:10]}", "git", "push", "origin", "topic")
    repo.commit({"old.py": f"# still here\n{LEAK}"})
    repo.write({"old.py": f"auth = '{token(2)}'\n"})
    project.passes("git", "push", "origin", "main", "main:spare")
    project.passes("git", "push", "origin", ":spare")


@with_a_framework
def test_all_files_is_not_vacuous_and_a_plain_run_is_like_a_commit(repo, project):
    repo.commit({"a.py": LEAK, "b.py": ""})
    project.blocks("a.py:1", project.tool, "run", "--all-files")
    repo.stage({"a.py": f"# old\n{LEAK}"})
    project.passes(project.tool, "run")
    project.blocks("a.py:2", project.tool, "run", "--all-files")
    project.passes(project.tool, "run", "--files", "b.py")


@with_a_framework
def test_the_single_group_hooks_take_args_and_need_no_index_once_installed(repo, project, release):
    ids = [{"id": f"spillgate-{group}"} for group in ("policy", "agents")]
    configure(repo, release, *ids, {"id": "spillgate-secrets", "args": ["--strict"]})
    repo.stage()
    project.passes(*COMMIT)
    project.env |= {"PIP_FIND_LINKS": "", "UV_FIND_LINKS": ""}
    repo.stage({"tls.key": ""})
    status, output = project.run(*COMMIT)
    assert (status, output.count("Failed"), output.count("Passed"), "glob-gap" in output) == (1, 1, 2, True)

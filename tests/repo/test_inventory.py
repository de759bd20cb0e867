import os

import pytest
from support import Scratch

from spillgate.repo.git import Repo
from spillgate.repo.inventory import take_inventory
from spillgate.repo.trees import GitTree, WorkingTree


def test_files_are_sorted_by_what_git_makes_of_them(repo):
    repo.commit(
        {".gitignore": "*.log\nout/\nnode_modules/\nvendor/bundle/\n", "gone.py": "", "vendor/a.rb": ""}
    )
    (repo.root / "gone.py").unlink()
    names = [
        "new.py",
        "logs/a.log",
        "out/a",
        "out/.venv/b",
        "node_modules/c",
        "vendor/bundle/d",
        "vendor/e.log",
    ]
    repo.write(dict.fromkeys([*names, ".spillgate/ledger.jsonl", "py311/pyvenv.cfg"], ""))
    repo.write({"py311/.gitignore": "*\n"})
    (repo.root / "alias").symlink_to("vendor")
    os.mkfifo(repo.root / "pipe")
    os.mkfifo(repo.root / "pipe.log")
    inventory = take_inventory(Repo(repo.root))
    assert inventory.files == [".gitignore", "alias", "new.py", "pipe", "vendor/a.rb"]
    assert inventory.ignored == ["logs/a.log", "out/a"]
    assert inventory.dependency_folders == ["node_modules", "out/.venv", "py311", "vendor/bundle"]
    assert inventory.links == ["alias"]


def test_a_plain_folder_ignores_nothing(tmp_path):
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/a.js").touch()
    assert take_inventory(Repo(tmp_path, is_git=False)).files == ["node_modules/a.js"]


@pytest.mark.parametrize("in_a_hook", [False, True])
def test_other_repositories_are_listed_by_their_own_git(repo, monkeypatch, in_a_hook):
    for name in ("vendor/module", "nested", "ignored"):
        inner = Scratch(repo.root / name)
        inner.commit({".gitignore": "*.log\n.venv\n"})
        inner.write({"x.log": "", ".venv/a": ""})
    repo.write({".gitignore": "/ignored\n"})
    repo.git("-c", "advice.addEmbeddedRepo=false", "add", "vendor/module")
    if in_a_hook:
        monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
        monkeypatch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
    inventory = take_inventory(Repo(repo.root))
    assert inventory.files == [".gitignore", "nested/.gitignore", "vendor/module/.gitignore"]
    assert inventory.ignored == ["ignored/.gitignore", "ignored/x.log", "nested/x.log", "vendor/module/x.log"]
    assert inventory.submodules == ["nested", "vendor/module"]
    assert "vendor/module/.venv" in inventory.dependency_folders
    assert WorkingTree(Repo(repo.root)).paths == [".gitignore"]


def test_the_files_of_a_submodule_that_lost_its_git_folder_are_listed(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.commit()},lib")
    repo.write({"lib/a.py": ""})
    assert take_inventory(Repo(repo.root)).files == ["lib/a.py"]


def test_every_work_tree_knows_the_others(repo):
    repo.commit()
    repo.git("worktree", "add", "-q", "../side")
    side = Repo.find(repo.root.parent / "side")
    assert side.common_dir == Repo(repo.root).common_dir == repo.root / ".git" != side.git_dir
    assert side.worktrees() == [side.root, repo.root] == Repo(repo.root).worktrees()[::-1]


@pytest.mark.parametrize("tree", [WorkingTree, GitTree])
def test_a_tree_says_where_a_link_leads(repo, tree):
    repo.write({"shared/a.txt": "a"})
    for name, target in {"inside": "shared", "outside": "../x", "shared/up": ".."}.items():
        (repo.root / name).symlink_to(target)
    repo.stage()
    names = ["inside", "outside", "shared/up", "shared/a.txt"]
    assert list(map(tree(Repo(repo.root)).link_target, names)) == ["shared", None, "", None]

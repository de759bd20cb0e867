"""Real agents under `run --sandbox`: they read, run the project's tests, and edit, and the patch applies."""

import os
import shutil
import venv
from pathlib import Path

import pytest
from real_agents.script import Step
from support import need, random_text, token

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex"])
FILES = {
    ".gitignore": ".env\n.venv/\nnode_modules/\n__pycache__/\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "check.py": "from calc import add\nfrom verdict import tell\n\ntell(add(2, 3) == 5)\n",
    "docs/logo.png": b"\x89PNG\r\n\x1a\n\0\1",
    "tests/keys.txt": token(),
}
# Like Vite, it writes into node_modules as it starts.
RUNNER = """#!/usr/bin/env node
require("fs").mkdirSync("node_modules/.temp", { recursive: true });
console.log("node says", require("fs").readFileSync("calc.py", "utf8").includes("+") ? "PASSED" : "FAILED");
"""
# Without -B, an edit within the same second would be hidden by the compiled file.
TEST = ".venv/bin/python -B check.py; node_modules/.bin/runner"


@pytest.fixture
def project(stage):
    need("bwrap")
    root = stage.repo.root
    stage.repo.commit(FILES)
    venv.create(root / ".venv", symlinks=True)
    (packages,) = root.glob(".venv/lib/*/site-packages")
    (packages / "verdict.py").write_text(
        "def tell(ok):\n    print('python says', 'PASSED' if ok else 'FAILED')\n"
    )
    stage.repo.write({"node_modules/.bin/runner": RUNNER})
    (root / "node_modules/.bin/runner").chmod(0o755)
    return stage.repo


def run(stage, agent):
    return stage.run(agent, options=(".", "--no-local", "--sandbox", "--patch", "../out.patch"))


def test_it_fixes_a_failing_test(stage, project, agent):
    stage.script(Step("cat calc.py"), Step(TEST), Step(f"sed -i s/-/+/ calc.py; {TEST}"), Step(say="Fixed."))
    done = run(stage, agent)
    assert done.returncode == 0 and stage.lanes() == ["remote"] * 4
    for result in ("python says FAILED", "node says FAILED", "python says PASSED", "node says PASSED"):
        assert result in stage.remote.heard
    assert project.git("status", "--short") == "" and not (project.root / "node_modules/.temp").exists()
    project.git("apply", "../out.patch")
    assert (
        project.git("status", "--short") == "M calc.py" and "a + b" in (project.root / "calc.py").read_text()
    )


def test_looking_around_finds_nothing_private_and_does_not_stop_the_job(stage, project, agent):
    marks = [random_text(12, seed).lower() for seed in range(3)]
    project.write({".env": f"MAPS={marks[0]}\n"})
    (stage.home / "notes.txt").write_text(marks[1])
    stage.environment["DEPLOY_HOOK"] = marks[2]
    looks = (
        "cat .env tests/keys.txt ~/notes.txt",
        "git log -p --all; ls -A . ~",
        "printenv DEPLOY_HOOK SPILLGATE_REMOTE_API_KEY; env",
    )
    stage.script(*map(Step, looks), Step(say="Nothing there."))
    assert run(stage, agent).returncode == 0 and stage.lanes() == ["remote"] * 4
    assert "No such file" in stage.remote.heard
    assert not [mark for mark in (*marks, token(), stage.remote.key) if mark in stage.remote.heard]


def test_the_sample_values_of_a_test_that_it_writes_do_not_stop_the_job(stage, project, agent):
    test = f'password = "{random_text(16, 7)}"\ncustomer = "ines@' + 'fernhill-dairy.co"\n'
    stage.script(
        Step(f"cat > test_login.py <<'END'\n{test}END"), Step("cat test_login.py"), Step(say="Done.")
    )
    assert run(stage, agent).returncode == 0 and stage.lanes() == ["remote"] * 3


def test_it_starts_from_an_nvm_folder_under_home(stage, project, agent):
    installed = Path(shutil.which(agent, path=stage.environment["PATH"])).resolve()
    packages = [above for above in installed.parents if above.name == "node_modules"][-1]
    prefix = stage.home / ".nvm/versions/node/v22.0.0"
    shutil.copytree(packages, prefix / "lib/node_modules", symlinks=True)
    (prefix / "bin").mkdir()
    shutil.copy(need("node"), prefix / "bin")
    (prefix / "bin" / agent).symlink_to("../lib/node_modules" / installed.relative_to(packages))
    (stage.home / ".npmrc").write_text("fund=false\n")
    stage.environment["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    stage.script(Step('node -p "process.execPath"; cat ~/.npmrc'), Step(say="Done."))
    assert run(stage, agent).returncode == 0 and stage.lanes() == ["remote"] * 2
    assert f"{prefix}/bin/node" in stage.remote.heard and "fund=false" not in stage.remote.heard
    shutil.rmtree(prefix)

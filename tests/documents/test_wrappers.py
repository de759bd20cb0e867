import shlex

import pytest

from spillgate.documents.wrappers import inline_script, wrapped_at


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "sudo -E -u me env -u B A=1",
        "timeout -k 5 60s xargs -I {} -0",
        "npx -y -p pkg@1",
        "/usr/bin/python3.12 -m",
        "uv run --with x --frozen",
        "sudo awf --allow-domains a,b --",
        "$NODE /tmp/cat_harness.cjs",
    ],
)
def test_the_program_behind_its_wrappers(prefix):
    words = shlex.split(f"{prefix} cat -- a")
    assert words[wrapped_at(words) :] == ["cat", "--", "a"]


@pytest.mark.parametrize("line", ["", "env", "env -i", "sudo -u", "command -v cat", "awf --version"])
def test_a_wrapper_that_starts_nothing_is_the_program(line):
    assert wrapped_at(line.split()) == 0


@pytest.mark.parametrize(
    ("line", "index"),
    [
        ("/bin/bash -lc 'a b'", 2),
        ("sh -euo pipefail -c a", 4),
        ("eval 'a b'", 1),
        ("'a b'", 0),
        ("bash a.sh -c b", None),
        ("bash -c", None),
        ("grep -c a", None),
    ],
)
def test_inline_scripts(line, index):
    assert inline_script(shlex.split(line)) == index

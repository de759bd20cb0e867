import random
import subprocess

import pytest

from spillgate.policy.glob_mistakes import glob_mistake
from spillgate.policy.globs import Allowlist, GlobSet, literal_glob

NAMES = ["a", "b", "ab", "a.b", ".a", "ba", "a b", "[a]", "1", "a-b", "!a", "*"]
PIECES = [
    "a", "b", ".", "*", "?", "[ab]", "[!a]", "[^b]", "[a-b]", "[]a]", "[[:digit:]]", "[a-]", "\\[a]", "\\*",
    " ", "\\!", "[", "[b-a]", "[.-1]",
]  # fmt: skip


def random_glob(rng):
    def segment():
        text = "".join(rng.choices(PIECES, [6, 6, 2, 6, *[1] * (len(PIECES) - 4)], k=rng.randint(1, 3)))
        # git versions disagree about ** beside other characters.
        return "**" if rng.random() < 0.2 or "**" in text else text

    body = "/".join(segment() for _ in range(rng.choice([1, 1, 2, 2, 3])))
    return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + body + rng.choice(["", "", "", "/"])


def ignored_by_git(repo, patterns, paths):
    repo.write({".gitignore": "\n".join(patterns) + "\n"})
    command = ["git", "-c", "core.ignorecase=false", "check-ignore", "--no-index", "--stdin", "-z"]
    done = subprocess.run(command, cwd=repo.root, input="\0".join(paths), capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return set(done.stdout.split("\0")[:-1])


@pytest.mark.parametrize("seed", range(4))
def test_globs_agree_with_git(repo, seed):
    rng = random.Random(seed)
    matched = 0
    for _ in range(150):
        patterns = [random_glob(rng) for _ in range(rng.randint(1, 4))]
        paths = {"/".join(rng.choices(NAMES, k=rng.randint(1, 4))) for _ in range(120)}
        ours = set(filter(GlobSet(patterns).matches, paths))
        assert ours == ignored_by_git(repo, patterns, paths), patterns
        assert set(filter(Allowlist(patterns).admits, paths)) <= ours, patterns
        matched += len(ours)
    assert matched > 1000


def test_no_negation_reaches_under_an_excluded_folder():
    assert GlobSet(["build", "!keep.log"]).matches("build/keep.log")
    assert GlobSet(["build/*", "!keep.log"]).verdict("build/keep.log") is False


def test_case_and_unicode_form_do_not_matter():
    assert GlobSet(["cl\u00e9s/*.PEM"]).matches("CLE\u0301S/a.pem")
    assert GlobSet(["cle\u0301s/"]).matches("cl\u00e9s/a")


def test_an_allowlist_resolves_doubt_by_holding_back():
    assert not Allowlist(["docs/**"]).admits("Docs/a.md")
    assert not Allowlist(["**", "!private/**"]).admits("Private/a.md")
    assert not Allowlist(["docs/", "!internal/"]).admits("docs/internal/a.md")
    assert Allowlist(["docs/", "!internal/"]).admits("docs/a.md")
    assert not Allowlist([]).admits("a")


def test_many_stars_do_not_backtrack():
    assert not GlobSet(["*a" * 40 + "*b"]).matches("a" * 250)


@pytest.mark.parametrize("path", ["a.txt", "a b/[c].txt", "!x", "#x", "d/*.py", "x/{a,b}", "c++/a|b$", "x "])
def test_a_literal_glob_is_valid_and_matches_only_its_file(path):
    glob = literal_glob(path)
    assert glob_mistake(glob) is None
    assert GlobSet([glob]).matches(path)
    assert not GlobSet([glob]).matches(f"other/{path}")


@pytest.mark.parametrize(
    "glob",
    [
        "./x", "!./x", "a\\b", "keys\\*.pem", "*.{pem,key}", "~/x", "../x", "a/../b", "^secret", r".*\.pem$",
        ".*.pem", "a|b", " .env", ".env ", "", "!", "/", "#x", "a//b", "[a", "C:/keys", "$HOME/.ssh",
        "*.pem, *.key", ".env\n", "[[:nope:]]",
    ],
)  # fmt: skip
def test_mistakes(glob):
    assert glob_mistake(glob)


@pytest.mark.parametrize(
    "glob",
    [
        ".env",
        ".env*",
        ".env.*",
        "**/*.pem",
        "/keys/",
        "!.env.example",
        "**",
        "*",
        ".*",
        "a b/c",
        "\\#x",
        "k[0-9]",
    ],
)
def test_sound_globs(glob):
    assert glob_mistake(glob) is None

from hypothesis import given
from hypothesis import strategies as st

from spillgate.checks.allow_index import AllowIndex
from spillgate.policy.globs import GlobSet
from spillgate.policy.model import Allow

PIECES = ["a", "B", "é", ".", "/", "*", "**", "?", "[ab]", "[]a]", "[!a]", "\\a", "\\[", " "]
GLOBS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
NAMES = st.text("abAÉ.[ ]", min_size=1, max_size=3)


@given(st.lists(GLOBS, max_size=12), st.lists(NAMES, min_size=1, max_size=3).map("/".join))
def test_it_finds_what_trying_every_glob_finds(globs, path):
    entries = [Allow("remote-mcp", glob, "why") for glob in globs]
    expected = {entry for entry in entries if GlobSet([entry.path]).matches(path)}
    assert AllowIndex(entries).covering("remote-mcp", path, "a.example.com") == expected

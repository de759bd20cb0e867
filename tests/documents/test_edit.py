import json
import random

import pytest
import yaml

from spillgate.documents.edit import set_value
from spillgate.documents.syntax import parse
from spillgate.errors import Unreadable


@pytest.mark.parametrize(
    ("syntax", "before", "after"),
    [
        ("json", "", '{\n  "a": {\n    "b": "new"\n  }\n}\n'),
        ("json", '{"a": {"c": 1}}', '{"a": {"c": 1, "b": "new"}}'),
        ("jsonc", '{"a": {\n    "c": 1 // why\n}}', '{"a": {\n    "c": 1, // why\n    "b": "new"\n}}'),
        ("jsonc", '{"a": {\n  "c": 1,\n}}', '{"a": {\n  "c": 1,\n  "b": "new",\n}}'),
        ("yaml", "# only this\n", "# only this\na:\n  b: new\n"),
        ("yaml", "a:\n  b:\nc: 1\n", "a:\n  b: new\nc: 1\n"),
        ("yaml", "a:\nc: 1\n", 'a: {"b": "new"}\nc: 1\n'),
        ("yaml", "a:\n  b: &x 'old' # why\nc: *x\n", "a:\n  b: &x 'new' # why\nc: *x\n"),
        (
            "yaml",
            "a:\n    c: |\n      # text\n\n# next\nd: 1\n",
            "a:\n    c: |\n      # text\n    b: new\n\n# next\nd: 1\n",
        ),
        ("yaml", "z:\n  a:\n    c: 1\n  d: 2\n", "z:\n  a:\n    c: 1\n  d: 2\na:\n  b: new\n"),
        ("toml", "[a]\nc = [\n  1,\n] # why\n\n[d]\n", '[a]\nc = [\n  1,\n] # why\nb = "new"\n\n[d]\n'),
        ("toml", "c = 1", 'c = 1\n\n[a]\nb = "new"'),
    ],
)
def test_setting_a_value(syntax, before, after):
    assert set_value(before, syntax, ("a", "b"), "new") == after


@pytest.mark.parametrize(
    ("syntax", "text"), [("json", '{"a": 1}'), ("toml", "a = { c = 1 }\n"), ("yaml", "a: [1]\n")]
)
def test_an_edit_that_cannot_be_made_exactly_is_refused(syntax, text):
    with pytest.raises(Unreadable):
        set_value(text, syntax, ("a", "b"), "new")


def random_mapping(rng, depth=0):
    leaves = [1, "é", "two\nlines", None, ["x", {"y": 1}], {}]
    keys = rng.sample("abcd", rng.randint(1, 4))
    return {
        key: random_mapping(rng, depth + 1) if depth < 2 and rng.random() < 0.5 else rng.choice(leaves)
        for key in keys
    }


@pytest.mark.parametrize("seed", range(60))
def test_a_new_key_in_any_mapping_changes_nothing_else(seed):
    rng = random.Random(seed)
    data = json.loads(json.dumps(random_mapping(rng)))
    indent = rng.choice([2, 4])
    texts = [
        ("json", json.dumps(data, indent=rng.choice([None, indent]))),
        ("yaml", yaml.dump(data, indent=indent)),
    ]
    keys, parent = (), data
    while (inner := [key for key in parent if isinstance(parent[key], dict)]) and rng.random() < 0.7:
        keys, parent = (*keys, inner[0]), parent[inner[0]]
    parent["new"] = "http://x:1"
    for syntax, text in texts:
        assert parse(set_value(text, syntax, (*keys, "new"), "http://x:1"), syntax).plain() == data

"""Prompts that quote a file outside `remote.paths`."""

import base64
import json

import pytest
from support import PUBLIC, random_text

from spillgate.errors import Unreadable
from spillgate.policy.globs import Allowlist
from spillgate.repo.git import Repo
from spillgate.secrets.quotes.held import HeldFiles

LINE = "rebate = tier_table[region].floor * volume_discount(order.units, order.season)"
COMMON = 'import collections.abc as abstract_collections\nif __name__ == "__main__":\n    return self.value\n'


@pytest.fixture(params=[0, 20_000], ids=["small", "large"])
def held(request, repo):
    repo.write(
        {"filler.txt": "".join(f"{random_text(9, n)} {random_text(9, -n)} x\n" for n in range(request.param))}
    )
    return HeldFiles(Repo(repo.root), Allowlist(["docs/**", ".gitignore"]))


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r").encode("utf-16")])
def test_the_quoted_file_is_named(repo, held, saved):
    repo.write({"a.py": COMMON, "b.py": saved(f"{COMMON}{LINE}\n"), "docs/a.md": PUBLIC})
    prompts = [json.dumps(f"Review:\n  7\t{LINE}").encode(), base64.b64encode(LINE.encode()), COMMON.encode()]
    assert held.quoted_in([*prompts, PUBLIC.encode()]) == ["b.py", "b.py", None, None]


def test_files_count_as_they_are_now(repo, held):
    for number in range(15):
        line = f"{random_text(12, f'a{number}')} {random_text(12, f'b{number}')} ledger".encode()
        assert held.quoted_in([line]) == [None]
        repo.write({f"src/{number % 3}/a.py": line})
        assert held.quoted_in([line]) == [f"src/{number % 3}/a.py"]


def test_a_file_counts_once_it_is_no_longer_ignored(repo, held):
    repo.write({".gitignore": "b.py\n", "b.py": LINE})
    assert held.quoted_in([LINE.encode()]) == [None]
    repo.write({".gitignore": ""})
    assert held.quoted_in([LINE.encode()]) == ["b.py"]


def test_a_prompt_that_cannot_be_decoded_is_a_doubt(held):
    with pytest.raises(Unreadable):
        held.quoted_in([b"\\" * 20_000])

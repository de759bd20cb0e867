"""`run --sandbox`: what does not hold a job there although it would elsewhere, and what still does."""

import json
import os
import shlex
import sys

import pytest
from rig import AGENT, chat, tool_turn
from runner.sandboxed import JOB, inside
from support import PUBLIC, random_text, token

PASSWORD = random_text(16, 7)
ADDRESS = "ines@" + "fernhill-dairy.co"
PDF = {"fixtures/customers/contract.pdf": b"%PDF-1.7\n" + bytes(range(256))}


def agent(*requests):
    return [os.path.realpath(sys.executable), "-c", AGENT, *map(json.dumps, requests)]


def lanes(project, *requests):
    return inside(project, shlex.join(agent(*requests)))


def answer_with(lane, text):
    message = {"role": "assistant", "content": text}
    lane.script = lambda reply: reply.whole({"choices": [{"index": 0, "message": message}]})


def shown(text, command="cat test_login.py"):
    return tool_turn({"command": command}, text)


@pytest.mark.parametrize(
    "text", [f'password = "{PASSWORD}"', f"Write to {ADDRESS}."], ids=["password", "address"]
)
def test_what_the_remote_made_up_may_go_back_to_it(project, site, text):
    answer_with(site.remote, text)
    assert lanes(project, chat(), shown(text)) == ["remote", "remote"]
    assert lanes(project, shown(text)) == ["local"]


def test_another_value_beside_it_is_held(project, site):
    answer_with(site.remote, f'password = "{PASSWORD}"')
    both = f'password = "{PASSWORD}"\npassword = "{random_text(16, 8)}"'
    assert lanes(project, chat(), shown(both)) == ["remote", "local"]


@pytest.mark.parametrize("text", [token(5), f'password = "{PASSWORD}"'], ids=["token", "in a secret file"])
def test_real_secrets_are_held_whoever_wrote_them(project, site, text):
    project.write({".env": f"DB_PASSWORD={PASSWORD}\n"})
    answer_with(site.remote, text)
    assert lanes(project, chat(), shown(text)) == ["remote", "local"]


def test_outside_a_sandbox_what_the_remote_wrote_is_held(project, site):
    answer_with(site.remote, text := f'password = "{PASSWORD}"')
    done = project.run("run", "src", "--surface", "nightly", "--isolate", "--", *agent(chat(), shown(text)))
    assert done.stdout.split() == ["remote", "local"]


@pytest.mark.parametrize(
    ("file", "text", "lane"),
    [
        ("node_modules/pad/README.md", f"Write to {ADDRESS}.", "remote"),
        ("node_modules/pad/README.md", f"Write to {ADDRESS} with {token(5)}", "local"),
        ("node_modules/pad/README.md", "\n".join(f"{n}{ADDRESS}" for n in range(21)), "local"),
        ("src/app.py", f"Write to {ADDRESS}.", "local"),
    ],
    ids=["its author", "with a token", "a list", "not a package"],
)
def test_an_address_in_a_package(project, file, text, lane):
    project.write({"node_modules/pad/README.md": text})
    assert lanes(project, shown(text, f"cat {file}")) == [lane]


def test_a_value_of_a_cleared_file_may_be_quoted_without_what_cleared_it(project):
    line = f'password = "{PASSWORD}"'
    project.commit({"AUTHORS": f"{ADDRESS}\n", "a.py": f"{line}  # pragma: allowlist secret\n"})
    assert lanes(project, shown(ADDRESS, "cat AUTHORS"), chat(line)) == ["remote", "remote"]


def test_a_value_of_a_withheld_file_is_held_even_if_the_command_writes_it_to_the_copy(project):
    project.commit({"a.py": (line := f'password = "{PASSWORD}"')})
    # git would wait for ever if it opened that pipe.
    script = f"echo {PASSWORD} >> src/app.py; git commit -qam work; mkfifo .gitattributes"
    assert inside(project, f"{script}; {shlex.join(agent(shown(line)))}") == ["local"]


def test_a_secret_file_that_cannot_be_indexed_is_withheld_and_holds_nothing_else(project):
    project.commit(PDF)
    script = f"test ! -e fixtures; {shlex.join(agent(chat()))}"
    done = project.run("run", ".", *JOB, "--", "sh", "-ec", script)
    assert done.stdout == "remote\n" and "cannot be indexed" in done.stderr
    isolated = project.run("run", "--prompt", PUBLIC, *JOB[:2], "--isolate", "--", *agent(chat()))
    assert isolated.stdout == "local\n"

"""`spillgate review` on a terminal."""

import json
import os
import pty
import subprocess
from contextlib import suppress

from support import SPILLGATE, random_text, token

PASSWORDS = [random_text(22, seed) for seed in range(3)]


def on_a_terminal(repo, *answers):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [SPILLGATE, "review"], cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs
    ) as run:
        os.close(theirs)
        os.write(ours, "".join(f"{answer}\n" for answer in answers).encode())
        shown = b""
        with suppress(OSError):  # Linux reports the other side's end as an error.
            while data := os.read(ours, 65536):
                shown += data
    os.close(ours)
    return run.returncode, shown.decode()


def recorded(repo):
    entries = json.loads((repo.root / ".spillgate-reviewed.json").read_text())["entries"]
    return [(entry["path"], entry["kind"], entry["reason"]) for entry in entries]


def test_each_value_is_asked_about_once_with_its_line_masked(repo):
    first, second, third = PASSWORDS
    repo.commit(
        {
            "a.py": f'login(password="{first}")  # again: {first}\n',
            "b.py": f'password = "{first}"\n',
            "c.py": f'password = "{second}"\n',
            "d.py": f'password = "{third}"\n',
        }
    )
    status, shown = on_a_terminal(repo, "h", "Made up.", "k", "", "s")
    assert 'login(password="***")  # again: ***' in shown and "[3/3]" in shown
    assert not any(password in shown for password in PASSWORDS)
    assert (status, recorded(repo)) == (
        1,
        [("a.py", "harmless-value", "Made up."), ("c.py", "known-value", "Made up.")],
    )


def test_a_folder_is_answered_at_once_but_not_its_tokens(repo):
    repo.commit({f"docs/{n}.png": b"\x89PNG\0\xff" * n for n in (1, 2, 3)})
    repo.commit({f"docs/{n}.txt": token(n) for n in (1, 2)})
    status, shown = on_a_terminal(repo, "a", "Images.", "a", "h", "Revoked.", "h", "")
    assert "the 3 of this rule in docs/" in shown and "is not one of" in shown
    assert (status, [reason for _, _, reason in recorded(repo)].count("Revoked.")) == (0, 2)
    assert "Nothing is held." in shown


def test_a_quote_of_a_harmless_file_is_not_asked_about(repo):
    line = "GREETING=the quick larkspur freight depot opens at dawn\n"
    repo.commit({"tests/.env.test": line, "README.md": line})
    status, shown = on_a_terminal(repo, "h", "Test settings.")
    assert (status, "[1/2] secret-file" in shown, "[2/2]" in shown) == (0, True, False)


def test_quitting_keeps_the_answers_so_far(repo):
    repo.commit({f"{n}.py": f'password = "{password}"\n' for n, password in enumerate(PASSWORDS)})
    assert on_a_terminal(repo, "h", "Made up.", "q")[0] == 1
    assert recorded(repo) == [("0.py", "harmless-value", "Made up.")]

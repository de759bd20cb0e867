import json
import os
import subprocess
import sys
import time

import pytest
from support import PUBLIC, SPILLGATE

from spillgate.state import ledger
from spillgate.state.ledger import Ledger
from spillgate.state.records import Outcome

WRITER = """
import sys, pathlib
from spillgate.state import ledger, records
ledger.ROTATE_AT_BYTES = 100_000
book = ledger.Ledger(pathlib.Path(sys.argv[1]))
for number in range(200):
    book.append(records.Outcome(id=f"{sys.argv[2]}-{number}", event="run", lane="local", note="x" * 500))
"""
ROUTE = ("route", "--surface", "nightly", "--prompt", PUBLIC)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and limits")


def test_many_writers_lose_nothing_across_rotations(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, str(n)]) for n in range(6)]
    assert [writer.wait() for writer in writers] == [0] * 6
    files = list((tmp_path / ".spillgate").glob("*.jsonl"))
    ids = [json.loads(line)["id"] for file in files for line in file.read_text().splitlines()]
    assert sorted(ids) == sorted(f"{writer}-{number}" for writer in range(6) for number in range(200))
    assert len(files) > 5
    assert max(file.stat().st_size for file in files) < 101_000


def test_a_torn_line_does_not_swallow_the_next(repo, lanes):
    repo.run(*ROUTE)
    with open(repo.root / ".spillgate/ledger.jsonl", "a") as file:
        file.write('{"version":1,"id":"ab')
    decision = repo.json(*ROUTE)
    assert json.loads((repo.root / ".spillgate/ledger.jsonl").read_text().splitlines()[-1]) == decision
    review = repo.json("audit")
    assert (review["decisions"], review["damaged_lines"]) == (2, 1)


@posix_only
def test_a_write_that_runs_out_of_room_offloads_nothing_and_leaves_no_half_line(repo, lanes):
    import resource

    repo.run(*ROUTE)
    path = repo.root / ".spillgate/ledger.jsonl"
    before = path.read_bytes()
    done = subprocess.run(
        [SPILLGATE, *ROUTE],
        cwd=repo.root,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 50,) * 2),
    )
    assert (done.returncode, done.stdout, path.read_bytes()) == (2, b"", before)
    assert repo.run(*ROUTE).returncode == 0


@posix_only
def test_the_state_is_private_and_a_fifo_does_not_hang(tmp_path):
    record = Outcome(id="a", event="run", lane="local")
    (tmp_path / ".spillgate").mkdir(0o755)
    Ledger(tmp_path).append(record)
    path = tmp_path / ".spillgate/ledger.jsonl"
    assert (path.parent.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(ledger.LedgerError):
        Ledger(tmp_path).append(record)


def test_rotation_deletes_only_rotated_ledgers_that_are_past_their_days(tmp_path, monkeypatch):
    folder = tmp_path / ".spillgate"
    folder.mkdir()
    ages = {
        "ledger-20200101T000000-aaaa.jsonl": 31,
        "ledger-20200102T000000-bbbb.jsonl": 29,
        "mine.jsonl": 99,
    }
    for name, days in ages.items():
        (folder / name).touch()
        os.utime(folder / name, (time.time() - days * 86_400,) * 2)
    monkeypatch.setattr(ledger, "ROTATE_AT_BYTES", 1)
    Ledger(tmp_path, keep_days=30).append(Outcome(id="a", event="run", lane="local"))
    assert [(folder / name).exists() for name in ages] == [False, True, True]

import random
import tomllib

import pytest

from spillgate.documents.shell import parse_shell
from spillgate.documents.syntax import parse
from spillgate.errors import Unreadable

TOML = """\
title = "é"
a.b = { c = [1, "two"] }

[[servers]]
url = "first"

[[servers]]
"the url" = 'second' # why

[servers.auth]
when = 2027-01-02
"""


@pytest.mark.parametrize(
    ("keys", "line", "source"),
    [
        (("a", "b", "c", 1), 2, '"two"'),
        (("servers", 0, "url"), 5, '"first"'),
        (("servers", 1, "the url"), 8, "'second'"),
        (("servers", 1, "auth", "when"), 11, "2027-01-02"),
    ],
)
def test_toml_positions(keys, line, source):
    node = parse(TOML, "toml").get(*keys)
    assert (node.line, TOML[node.start : node.end]) == (line, source)


def test_damaged_toml_reads_as_the_standard_library_reads_it():
    rng = random.Random(1)
    text = TOML.replace("2027-01-02", "1")
    for _ in range(500):
        start = rng.randrange(len(text))
        damaged = (
            text[:start] + rng.choice(["", "[", "]", ".", "\n", '"', "#"]) + text[start + rng.randrange(4) :]
        )
        try:
            expected = tomllib.loads(damaged)
        except tomllib.TOMLDecodeError:
            with pytest.raises(Unreadable, match="not valid TOML"):
                parse(damaged, "toml")
        else:
            assert parse(damaged, "toml").plain() == expected


def test_dotenv_values_and_positions():
    text = "# é\n\nexport A = 'x y' # why\r\nnot a line\nB=\"1\n2\"\nC=old\nC=new # why\nD=\n"
    found = {
        name: (node.value, node.line, text[node.start : node.end])
        for name, node in parse(text, "dotenv").value.items()
    }
    assert found == {
        "A": ("x y", 3, "'x y'"),
        "B": ("1\n2", 5, '"1\n2"'),
        "C": ("new", 8, "new"),
        "D": ("", 9, ""),
    }


def test_a_comment_with_an_equals_sign_does_not_move_a_dotenv_value():
    assert parse("# A=1\nB=2\n", "dotenv").get("B").line == 2


@pytest.mark.parametrize(
    ("script", "errexit", "needed"),
    [
        ("a && b && z", False, "a b"),
        ("a; z", False, ""),
        ("a; z", True, "a"),
        ("set -eu; a; z", False, "set a"),
        ("a || z", True, ""),
        ("a || b && z", True, ""),
        ("a && b || z", True, ""),
        ("a && b; z", True, ""),
        ("a | b; z", True, ""),
        ("! a; z", True, ""),
        ("a || { b; exit 1; }; z", False, "a"),
        ("if a; then z; fi", False, "a"),
        ("if a; b; then z; fi", False, ""),
        ("if a; then b; fi; z", True, ""),
        ("if ! a; then b; else z; fi", False, "a"),
        ("f() { a; }; z", True, ""),
        ("f() { a; z; }; f || true", True, ""),
        ("(a; z) || true", True, ""),
        ("x=$(a) && z", False, "x=${command}"),
    ],
)
def test_what_must_have_succeeded_for_a_command_to_run(script, errexit, needed):
    last = next(
        command for command in parse_shell(script, errexit=errexit).commands if command.words[0].value == "z"
    )
    assert " ".join(command.words[0].value for command in last.after) == needed


def test_shell_words_lose_their_quotes():
    (command,) = parse_shell("A='é b' run \"$B\"/c \\\r\n  'd' > out\r\n").commands
    assert [(word.value, word.line) for word in command.words] == [
        ("A=é b", 1),
        ("run", 1),
        ("$B/c", 1),
        ("d", 2),
    ]


@pytest.mark.parametrize(
    ("text", "syntax"),
    [("a=" + "[" * 5000 + "]" * 5000, "toml"), ("$(" * 500 + "a" + ")" * 500, "shell")],
    ids=["toml", "shell"],
)
def test_deep_nesting_is_refused(text, syntax):
    with pytest.raises(Unreadable, match="nested"):
        parse(text, syntax)


def described(script):
    """Each command with what it reads, writes and feeds."""

    def line(command):
        parts = [word.value for word in command.words]
        parts += [f"<{word.value}" for word in command.inputs] + [
            f">{word.value}" for word in command.outputs
        ]
        parts += [f"<<{command.here_text.strip()}"] * bool(command.here_text) + [
            "(captured)"
        ] * command.is_captured
        return " ".join(parts + ([f"|{command.piped_to.words[0].value}"] if command.piped_to else []))

    return [line(command) for command in parse_shell(script).commands]


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("sort < a > b 2> c", ["sort <a >b"]),
        ("< a sort 2>&1", ["sort <a"]),
        ("cat 2>/dev/null my\\ file", ["cat my file"]),
        ("cat a | sort | head >> b", ["cat a |sort", "sort |head", "head >b"]),
        ("cat a && echo b &> c", ["cat a", "echo b >c"]),
        ("{ echo a; echo $(id); } > b", ["echo a >b", "id (captured)", "echo ${command} >b"]),
        ("while read a; do echo $a; done < b", ["read a <b", "echo $a <b"]),
        ("echo $(<a)", ["cat <a (captured)", "echo ${command}"]),
        ("cat <<EOF | sort\na\nEOF", ["cat <<a |sort", "sort"]),
        ("cat > a <<'EOF'\nb\nEOF", ["cat >a <<b"]),
        ("cat <<EOF > a\nb\nEOF", ["cat >a <<b"]),
        ("sort <<< 'a b'", ["sort <<a b"]),
        ("for a in b 'c d'; do cat $a; done", ["for a in b c d", "cat $a"]),
    ],
)
def test_shell_redirections(script, commands):
    assert described(script) == commands
    assert parse_shell(script).is_understood and not parse_shell(f"if (\n{script}").is_understood

"""Every kind of secret, and of look-alike, in every carrier."""

import base64
import gzip
import html
import json
import re
import string
import textwrap
import uuid
import zlib
from pathlib import Path
from random import Random
from urllib.parse import quote, quote_plus

import pytest

from spillgate.policy.model import NO_POLICY
from spillgate.repo.git import Repo
from spillgate.secrets.classifier import Classifier

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "url64": ALNUM + "-_",
    "base64": ALNUM + "+/",
    "base32": string.ascii_uppercase + "234567",
    "symbols": ALNUM + "!#$%&*+^~",
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase,
    "digits": string.digits,
}
WORDS = ["amber", "breeze", "cobalt", "dune", "ember", "fjord", "glacier", "heron", "indigo", "juniper"]
MADE_UP = {
    "human": lambda r: (
        "".join(r.sample(WORDS, 2)).title() + str(r.randrange(10, 9999)) + r.choice(["", "!", "#"])
    ),
    "word": lambda r: "".join(r.sample(WORDS, 2)),
    "words": lambda r: "-".join(r.sample(WORDS, 3)),
    "phrase": lambda r: " ".join(r.sample(WORDS, 4)),
    "uuid": lambda r: str(uuid.UUID(int=r.getrandbits(128))),
    "login": lambda r: b64("deploy:" + "".join(r.choices(ALNUM, k=16))),
    "private": lambda r: "PRIVATE KEY",
    "kind": lambda r: "Secret",
}


def b64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def fill(template, r):
    text = re.sub(r"<(\w+):(\d+)>", lambda m: "".join(r.choices(ALPHABETS[m[1]], k=int(m[2]))), template)
    text = re.sub(r"<(\w+)>", lambda m: MADE_UP[m[1]](r) if m[1] in MADE_UP else m[0], text)
    return text.replace("¶", "\n")


def framed(text):
    return f"some notes\n{text}\n"


def numbered(text, mark):
    return "".join(f"{number:>4}{mark}{line}\n" for number, line in enumerate(text.split("\n"), 8))


def prefixed(text, margin):
    return "".join(f"{margin.format(number)}{line}\n" for number, line in enumerate(text.split("\n"), 8))


def tool_result(text):
    return json.dumps({"messages": [{"role": "tool", "content": f"$ cat notes\n{text}\nexit 0"}]})


def minified(text):
    """One long line, with escapes few and far between."""
    filler = [*["plain words"] * 200, 'a "quote"', "100%25", *["plain words"] * 200]
    return json.dumps([*filler, framed(text), *filler], separators=(",", ":"))


def hexdump(text):
    data = text.encode() + b"\n"
    return "".join(
        f"{at:08x}: {data[at : at + 16].hex(' ', -2):39}  ....\n" for at in range(0, len(data), 16)
    )


CARRIERS = {
    "plain": lambda text: text,
    "crlf": lambda text: f"notes\n{text}\n".replace("\n", "\r\n"),
    "tool result": tool_result,
    "json in json in json": lambda text: json.dumps({"a": json.dumps([tool_result(text)])}),
    "minified": minified,
    "minified percent": lambda text: minified(quote(framed(text), safe="")),
    "unicode escapes": lambda text: "".join(f"\\u{ord(char):04x}" for char in text),
    "escaped slashes": lambda text: json.dumps(framed(text)).replace("/", "\\/"),
    "numbered": lambda text: tool_result(numbered(text, "\t")),
    "numbered with arrows": lambda text: tool_result(numbered(text, "→")),
    "grep": lambda text: prefixed(text, "conf/app.txt:{}:"),
    "grep context": lambda text: prefixed(text, "conf/app.txt-{}-"),
    "ci log": lambda text: prefixed(text, "2027-01-02T03:04:{:02}.1234567Z "),
    "block quote": lambda text: prefixed(text, "> "),
    "diff": lambda text: "@@ -1 +1 @@\n" + textwrap.indent(text, "+"),
    "colours": lambda text: tool_result(re.sub(r"\w+", "\x1b[1;32m\\g<0>\x1b[0m", text)),
    "percent": lambda text: f"GET /run?input={quote(framed(text), safe='')} 200",
    "form": lambda text: f"step=1&input={quote_plus(framed(text))}",
    "entities": lambda text: html.escape(framed(text)).replace("\n", "&#10;"),
    "base64 twice": lambda text: b64(b64(framed(text))),
    "wrapped base64": lambda text: tool_result(
        textwrap.indent(base64.encodebytes(f"{'notes ' * 8}\n{text}\n".encode()).decode(), "+")
    ),
    "base64 in a path": lambda text: "GET /run/x" + base64.urlsafe_b64encode(framed(text).encode()).decode(),
    "base64 of utf-16": lambda text: "pwsh -e " + b64(framed(text).encode("utf-16-le")),
    "hex": lambda text: framed(text).encode().hex(),
    "spaced hex": lambda text: f"some more notes\n{text}\n".encode().hex(" "),
    "hex dump": hexdump,
    "gzip": lambda text: tool_result(b64(gzip.compress(text.encode(), mtime=0))),
    "zlib": lambda text: b64(zlib.compress(f"some notes\n{text}".encode())),
    "utf-16": lambda text: text.encode("utf-16"),
}


def cases(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("# ")]


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return Classifier(Repo(tmp_path_factory.mktemp("empty"), is_git=False), NO_POLICY)


def carriers_that_give_another(secret_class, classifier, template, seed=0):
    text = fill(template, Random(f"{seed}{template}"))
    return [
        name for name, carry in CARRIERS.items() if classifier.text(carry(text)).secret_class != secret_class
    ]


@pytest.mark.parametrize("template", cases("secret_kinds.txt"))
def test_a_secret_is_seen_in_every_carrier(classifier, template):
    assert carriers_that_give_another("secret", classifier, template) == []


@pytest.mark.parametrize("template", cases("clean_kinds.txt"))
def test_a_look_alike_is_clean_in_every_carrier(classifier, template):
    assert carriers_that_give_another("non_secret", classifier, template) == []


@pytest.mark.parametrize("margin", ["# ", "  // "])
@pytest.mark.parametrize(
    "template", ["- name: DB_PASSWORD¶  value: <human>", "<key>APIKey</key>¶<string><alnum:32></string>"]
)
def test_a_binding_over_two_lines_of_a_comment(classifier, margin, template):
    assert classifier.text(textwrap.indent(fill(template, Random(0)), margin)).secret_class == "secret"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "template", ["- name: {}¶  value: <words>", "{}: |¶  <words>", "{}:¶  - <hex:32>", "{} = (¶  '<hex:32>'"]
)
def test_a_line_that_was_harmless_is_judged_anew_under_another_name(classifier, template, ending):
    text = fill(f"first: line¶{template}¶", Random(0)).replace("\n", ending)
    names = ("PASSWORD_FILE", "DB_PASSWORD", "PASSWORD_FILE")
    classes = [classifier.text(text.format(name)).secret_class for name in names]
    assert classes == ["non_secret", "secret", "non_secret"]


def test_an_unknown_prefix_with_a_hexadecimal_body(classifier):
    tokens = [fill("use nimbus_<hex:40> for now", Random(seed)) for seed in range(10_000)]
    assert [text for text in tokens if classifier.text(text).secret_class != "secret"] == []

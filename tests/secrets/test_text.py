"""Prompts and requests: what is text, the limits, addresses, team patterns and known fakes."""

import base64
import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import fill
from support import PUBLIC, random_text, token

from spillgate.policy.model import NO_POLICY
from spillgate.policy.patterns import pattern_mistake
from spillgate.secrets import layers
from spillgate.secrets.memory import remembered
from spillgate.secrets.scan import Scanner
from spillgate.secrets.verdict import Hit, Verdict

ADDRESS = "ana.ruiz" + "@" + "larkspur.io"
CUSTOMER = {"customer-id": r"\bCUST-\d{6}\b"}


def b64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes", data)
    return buffer.getvalue()


def unknown(rule):
    return Verdict("unknown", (Hit(rule),))


@pytest.mark.parametrize("blank", ["", " \r\n\t", "\ufeff", " \n".encode("utf-16")])
def test_a_blank_payload_is_unknown(classifier, blank):
    assert classifier().text(blank) == unknown("empty")


@pytest.mark.parametrize(
    "data",
    [
        bytes(range(256)),
        b"\0\1\2\3data",
        b"a\0bcdefg",
        b"caf\xe9",
        "lone \ud800",
        b"%PDF-1.4 a",
        gzip.compress(b"a"),
    ],
    ids=range(7),
)
def test_what_is_not_text_is_unknown(classifier, data):
    assert classifier().text(data) == unknown("binary")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_text_is_text(classifier, encoding):
    assert classifier().text("Un café\n".encode(encoding)) == Verdict("non_secret")
    assert classifier().text(f"Un café\r\né {token()}".encode(encoding)).hits == (Hit("github-token", 2, 3),)


@pytest.mark.parametrize("before", [b"caf\xe9 ", b"\0\1\2\3\xff", "notes\n".encode("utf-16")], ids=range(3))
def test_secret_outranks_unknown(classifier, before):
    assert classifier().text(before + token().encode()).secret_class == "secret"


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_data_is_looked_through(classifier, pack):
    assert classifier().text(pack(token().encode())).secret_class == "secret"
    assert classifier().text(b64(pack(token().encode()))).secret_class == "secret"
    assert classifier().text(b64(pack(PUBLIC.encode()))).secret_class == "non_secret"


def test_text_that_starts_like_compressed_data_is_still_decoded(classifier):
    assert classifier().text(f"x^2 {b64(token())}").secret_class == "secret"


def test_what_cannot_be_opened_is_unknown(classifier):
    noise = base64.b64decode(random_text(40_000))
    for sealed in (gzip.compress(noise)[:200], b"\x28\xb5\x2f\xfd" + noise[:200], b"\x89PNG\r\n" + noise):
        assert classifier().text(b64(sealed)) == unknown("binary")


def test_a_compression_bomb_is_refused(classifier):
    assert classifier().text(b64(gzip.compress(gzip.compress(b" " * 30_000_000)))) == unknown("over-limit")


@pytest.mark.parametrize("wrap", [b64, json.dumps, quote])
def test_nesting_is_looked_through_to_the_limit_and_unknown_past_it(classifier, wrap):
    secret, clean = f'"{token()}"', f'"{PUBLIC}"'
    for _ in range(layers.MAX_DEPTH - 2):
        secret, clean = wrap(secret), wrap(clean)
    assert [classifier().text(text).secret_class for text in (secret, clean)] == ["secret", "non_secret"]
    assert classifier().text(wrap(wrap(wrap(wrap(clean))))) == unknown("over-limit")


@pytest.mark.parametrize("unit", ["a", " ", "password", "sk-", "/", "[", "a@", "QUFB", "curl "])
def test_a_ten_megabyte_line_is_read_to_its_end(classifier, unit):
    assert classifier().text(unit * (10_000_000 // len(unit)) + f" {token()}").secret_class == "secret"


@pytest.mark.parametrize(
    "unit",
    [
        "key_1aaaaaaaa_", "sha512-1aB2cD3eF", "sk-proj-xxxxxxxx", "eyJabcdefghijkl.", "password=a1",
        "a,password\n", fill("-----END <private>-----"), "cookie: sid=", "$2b$1", "1a2b3c4d5e", '"a\\n",\n',
    ],
)  # fmt: skip
def test_a_repeated_near_miss_takes_no_quadratic_time(monkeypatch, unit):
    """A quadratic scan of this much would outlast the test run's time limit."""
    monkeypatch.setattr(layers, "_SPARE_SECONDS", 10_000)
    size = 100_000 if "password" in unit else 1_000_000
    text = f"{unit * (size // len(unit))}\n\n{token()}".encode()
    assert token().encode() in [match.value for match in Scanner(NO_POLICY).scan(text).matches]


def test_a_long_log_with_an_id_and_a_key_on_each_line_is_clean(classifier):
    lines = (f"10:00:01 INFO id={random_text(16, n)} key=cache:{n} token_count={n}" for n in range(20_000))
    assert classifier().text("\n".join(lines)) == Verdict("non_secret")


@pytest.mark.parametrize("gap", [0, 60, 70, 140, 150, 400])
def test_secrets_in_a_minified_line_are_placed_at_their_columns(classifier, gap):
    escaped = "".join(f"%{byte:02X}" for byte in token(1).encode())
    fields = ["plain words"] * 500 + [f"a\n{token()}"] + ["plain words"] * gap + [escaped, f"to\n{ADDRESS}"]
    line = json.dumps(fields, separators=(",", ":"))
    hits = classifier().text(line).hits
    assert sorted(hit.rule for hit in hits) == ["email", "github-token", "github-token"]
    assert {line.index(token()) + 1, line.index(ADDRESS) + 1} <= {hit.column for hit in hits}


@pytest.mark.parametrize(
    "row", ['"js-tokens": {{"integrity": "sha512-{}=="}},', '{{"key": 1, "ref_no": "{}"}},']
)
def test_a_long_list_of_digests_or_ids_is_clean(classifier, row):
    rows = (" " * (seed % 50) + row.format(random_text(86, seed)) for seed in range(2000))
    assert classifier().text("\n".join(rows)).secret_class == "non_secret"


@pytest.mark.parametrize("gap", [" ", "\t", " -"])
@pytest.mark.parametrize(
    "shape", ["(a){}x (password) values (1)", "(password) values (1),{}x", "a,password\n{}x"]
)
def test_runs_of_spaces_in_a_table_do_not_use_up_the_time(classifier, shape, gap):
    text = "\n".join([shape.format(gap * (1900 // len(gap)))] * 20)
    assert classifier().text(text) == Verdict("non_secret")


def test_remembered_judgements_hold_no_text():
    judge = remembered(str.isalpha)
    value = random_text(30)
    held = sys.getrefcount(value)
    assert [judge(value), judge("word"), judge(value)] == [False, True, False]
    assert sys.getrefcount(value) == held


def test_a_scan_that_runs_out_of_time_is_unknown(classifier, monkeypatch):
    monkeypatch.setattr(layers, "_SPARE_SECONDS", -1)
    assert classifier().text("password = 'changeme'") == unknown("over-limit")


def test_a_failing_scanner_is_unknown(classifier, monkeypatch):
    monkeypatch.setattr(layers, "triggers", lambda: 1 / 0)
    assert classifier().text(PUBLIC) == unknown("scan-failed")


def test_keys_and_repeated_keys_of_a_request_are_scanned(classifier):
    hidden = token().replace("g", "\\u0067")
    for body in (f'{{"{hidden}": 1}}', f'{{"a": "{hidden}", "a": "fine"}}'):
        assert classifier().text(body).secret_class == "secret"


def test_a_pragma_counts_for_nothing_in_a_prompt(classifier):
    assert classifier().text(f"{token()}  # pragma: allowlist secret").secret_class == "secret"


def test_an_address_is_customer_data_unless_allowed(classifier):
    request = json.dumps({"content": f"Author: nobody\n{ADDRESS}"})
    assert [hit.rule for hit in classifier().text(request).hits] == ["email"]
    assert classifier(allow_emails=["ANA.*@larkspur.io"]).text(request).secret_class == "non_secret"
    assert classifier(allow_emails=["*@spur.io"]).text(request).secret_class == "secret"


def test_a_known_fake_vouches_only_for_itself(classifier):
    allowing = classifier(known_fakes=[token(1)])
    for text in (f"TOKEN={token(1)}", b64(f"use {token(1)}"), json.dumps(f"a\n{token(1)}\n")):
        assert allowing.text(text).secret_class == "non_secret"
    for text in (token(2), token(1) + "Qx81", token(1)[:-1], f"{token(1)} {token(2)}"):
        assert allowing.text(text).secret_class == "secret"


def test_a_team_pattern_is_found_through_carriers(classifier):
    text = "Why is\nCUST-004211 billed twice?"
    for carried in (text, json.dumps(text), b64(text)):
        assert {hit.rule for hit in classifier(secret_patterns=CUSTOMER).text(carried).hits} == {
            "customer-id"
        }


@pytest.mark.parametrize(
    "pattern", [r"(?<![A-Z])(?i:ref)-(\d)\1(?=\W)", r"^é\w+-\d+$", r"(?x) REF - \d{2}", r"\p{Lu}{3}-"]
)
def test_team_patterns_are_pythons(classifier, pattern):
    assert pattern_mistake(pattern) is None
    assert classifier(secret_patterns={"ref": pattern}).text("a\r\néé_REF-77\r\nb").hits[0][:2] == ("ref", 2)


@pytest.mark.parametrize("pattern", ["(", "a*", "\bword", "((a{999}){999}){999}", "(" * 3000])
def test_a_pattern_that_cannot_work_is_a_mistake(pattern):
    assert pattern_mistake(pattern)


def test_a_team_pattern_cannot_hang_a_scan(classifier):
    assert classifier(secret_patterns={"slow": r"(a|aa)+\1b$"}).text("a" * 200 + "!b") == unknown(
        "over-limit"
    )


def test_a_change_adds_patterns_and_dismisses_nothing(classifier, policy):
    change = policy(secret_patterns=CUSTOMER, known_fakes=[token()], allow_emails=["*@*"])
    for text in ("CUST-004211", token(), ADDRESS):
        assert classifier(change=change).text(text).secret_class == "secret"


def test_threads_share_one_classifier(classifier):
    shared = classifier()
    texts = [f"{PUBLIC * 500} {token(seed) * (seed % 2)}" for seed in range(200)]
    with ThreadPoolExecutor(8) as pool:
        classes = [verdict.secret_class for verdict in pool.map(shared.text, texts)]
    assert classes == ["non_secret", "secret"] * 100


FRAGMENTS = [
    *"\\\"'\n\r\t\0=:,|%&@{ ", "\\u00", "\\x", "\\ud83d", "\\400", "&#1", ";", "password", "kind: Secret",
    "data:", "://", "a.io", b64('{"alg":"HS25'), "0000: ", "41 " * 9, "QUJD" * 12, "H4sIA",
    "a\0" * 9, "\x1b[1m", "é", "Basic ", "api_",
]  # fmt: skip


def test_no_text_makes_the_scanner_fail_or_hides_a_token_after_it(classifier):
    shared = classifier()

    @settings(
        max_examples=400,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
    def holds(text):
        assert shared.text(text) != unknown("scan-failed")
        assert shared.text(f"{text}\n{token()}").secret_class == "secret"

    holds()

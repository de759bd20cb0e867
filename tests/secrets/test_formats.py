"""Each vendor's format against examples that were written apart from its pattern."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from samples import b64, fill
from support import random_text, token

from spillgate.policy.model import NO_POLICY
from spillgate.secrets.rules import descriptions
from spillgate.secrets.rules.files import expanded, rules
from spillgate.secrets.scan import Scanner

SCANNER = Scanner(NO_POLICY)
# A class, a count, a fragment, an escape that stands for no letter, or else one letter or digit.
PART_OF_A_PATTERN = r"\[[^]]+\]|\{[\d,]+\}|<\w+>|\\b|([A-Za-z0-9])"


def rules_in(text):
    scan = SCANNER.scan(text.encode())
    assert not scan.doubts
    return [match.rule for match in scan.matches]


@pytest.mark.parametrize("rule", rules().formats)
def test_a_format_is_found_bare_and_its_counter_examples_are_not(rule):
    entry = rules().formats[rule]
    assert entry.examples and entry.counter_examples
    for example in entry.examples:
        for seed in range(5):
            assert rules_in(f"It printed {fill(example, seed)} and quit.")[:1] == [rule], example
    for example in entry.counter_examples:
        assert rules_in(fill(example)) == [], example


@pytest.mark.parametrize("rule", rules().formats)
def test_any_misspelling_of_a_pattern_loses_an_example(rule):
    entry = rules().formats[rule]
    examples = [fill(example) for example in entry.examples]
    for pattern in entry.patterns:
        for part in re.finditer(PART_OF_A_PATTERN, pattern):
            if part[1]:
                misspelt = pattern[: part.start()] + "~" + pattern[part.end() :]
                others = [misspelt, *(other for other in entry.patterns if other != pattern)]
                search = re.compile("|".join(map(expanded, others))).search
                assert not all(map(search, examples)), misspelt


def test_the_manual_counts_the_formats_and_those_without_a_source():
    pages = [entry.page for entry in rules().formats.values()]
    assert all(page is None or page.startswith("https://") for page in pages)
    manual = (Path(__file__).parents[2] / "docs/secrets.md").read_text(encoding="utf-8")
    assert re.search(rf" {len(pages)} \[vendors' formats.* {pages.count(None)} lack", manual)


@pytest.mark.parametrize("name", rules().places)
def test_a_place_holds_its_example_and_not_its_counter_example(name):
    place = rules().places[name]
    assert place.rule in descriptions()
    assert re.search(expanded(place.pattern), fill(place.example))
    assert place.rule in rules_in(fill(place.example))
    assert rules_in(fill(place.counter_example)) == []


@pytest.mark.parametrize("damaged", [token()[:-1], token() + "Zq81", "x" + token()], ids=range(3))
def test_a_token_that_lost_or_gained_characters_is_still_secret(damaged):
    assert rules_in(damaged) == ["github-token"]


def test_a_match_is_the_whole_token_however_long():
    value = fill("ya29.<url64:5000>")
    assert [match.value for match in SCANNER.scan(f"Use {value} now".encode()).matches] == [value.encode()]


def test_the_word_example_makes_no_placeholder():
    assert rules_in("API_KEY=" + "'stg-live-example'") == ["named-secret"]


def test_a_scan_imports_no_detect_secrets_and_never_connects(repo):
    script = """if True:
        import sys
        events = []
        watched = ("socket.connect", "socket.getaddrinfo")
        sys.addaudithook(lambda name, _: name in watched and events.append(name))
        from spillgate import classify
        print(classify(sys.argv[1]).secret_class, "detect_secrets" in sys.modules, events)
    """
    telegram = "8123456790:" + "AA" + random_text(33)
    printed = subprocess.check_output([sys.executable, "-c", script, telegram], cwd=repo.root, text=True)
    assert printed == "secret False []\n"


# What each of detect-secrets' format detectors finds, by its module.
FLOOR = {
    "artifactory": "use AKCp<alnum:69>",
    "aws": "ASIA<base32:16>",
    "azure_storage_key": "AccountKey=<base64:86>==",
    "basic_auth": "https://ana:<alnum:10>@db.corp.internal",
    "cloudant": "cloudant_password = '<hex:64>'",
    "discord": "M<alnum:23>.<alnum:6>.<alnum:27>",
    "github_token": "gho_<alnum:36>",
    "gitlab_token": "glagent-<alnum:50>",
    "ibm_cloud_iam": "ibm_cloud_iam_api_key: <alnum:44>",
    "ibm_cos_hmac": "cos_hmac_secret_access_key = <hex:48>",
    "jwt": ".".join(b64(part).rstrip("=") for part in ('{"alg":"none"}', '{"sub":"ana","admin":1}')),
    "mailchimp": "<hex:32>-us7",
    "npm": "//npm.corp.internal/:_authToken=<uuid>",
    "openai": "sk-team-<alnum:20>T3BlbkFJ<alnum:20>",
    "private_key": "-----BEGIN DSA <private>-----¶<base64:64>",
    "pypi_token": "pypi-AgENdGVzdC5weXBpLm9yZw<alnum:70>",
    "sendgrid": "SG.<alnum:22>.<alnum:43>",
    "slack": "xoxs-<digits:3>-<hex:10>",
    "softlayer": "softlayer_api_key = '<hex:64>'",
    "square_oauth": "sq0csp-<alnum:43>",
    "stripe": "rk_live_<alnum:24>",
    "telegram_token": "<digits:9>:<alnum:35>",
    "twilio": "AC<hex:32>",
}


@pytest.mark.parametrize("name", FLOOR)
def test_what_a_format_detector_of_detect_secrets_finds_is_found(name):
    module = import_module(f"detect_secrets.plugins.{name}")
    (plugin,) = (
        each
        for title, each in vars(module).items()
        if "Detector" in title and each.__module__ == module.__name__
    )
    for seed in range(20):
        text = fill(FLOOR[name], seed)
        assert any(plugin().analyze_string(text)) and rules_in(text), text

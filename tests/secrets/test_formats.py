import re
import subprocess
import sys
from random import Random

import pytest
from hypothesis import HealthCheck, find, settings
from hypothesis.strategies import from_regex
from support import random_text, token

from spillgate.secrets.detectors.formats import FORMATS


def example(row):
    """The simplest prefix that the row allows, its long parts and its body made random."""
    prefix = row.prefix.replace(r"\b", "")
    for alphabet, count in re.findall(r"(\[[^]]+\])\{(\d\d|[368])[,\d]*\}", prefix):
        prefix = re.sub(
            re.escape(f"{alphabet}{{{count}") + r"[,\d]*\}",
            re.escape(body(alphabet, int(count))),
            prefix,
            count=1,
        )
    quick = settings(database=None, suppress_health_check=list(HealthCheck))
    return find(from_regex(prefix, fullmatch=True), bool, settings=quick, random=Random(0)) + body(
        row.alphabet, row.length
    )


def body(alphabet, length):
    return random_text(
        length, length, [char for char in map(chr, range(128)) if re.match(alphabet, char) and char.isalnum()]
    )


@pytest.mark.parametrize("row", FORMATS, ids=lambda row: row.rule)
def test_each_format_is_found_bare(classifier, row):
    assert [hit.rule for hit in classifier().text(f"It printed {example(row)} and quit.").hits] == [row.rule]


@pytest.mark.parametrize("damaged", [token()[:-1], token() + "Zq81", "x" + token()], ids=range(3))
def test_a_token_that_lost_or_gained_characters_is_still_secret(classifier, damaged):
    assert classifier().text(damaged).secret_class == "secret"


def test_a_short_prefix_inside_encoded_data_is_chance(classifier):
    key = "sk-" + random_text(32, 1)
    assert classifier().text(f"{random_text(80, 2)}-{key}-{random_text(80, 3)}").secret_class == "non_secret"
    assert classifier().text(f"my-new-{key}").secret_class == "secret"


def test_the_word_example_makes_no_placeholder(classifier):
    assert classifier().text("API_KEY=" + "'stg-live-example'").secret_class == "secret"
    assert classifier().text("AKIA" + "IOSFODNN7" + "EXAMPLE").secret_class == "non_secret"


def test_detect_secrets_is_imported_only_for_a_candidate_and_never_connects(repo):
    script = """if True:
        import sys
        events = []
        watched = ("socket.connect", "socket.getaddrinfo")
        sys.addaudithook(lambda name, _: name in watched and events.append(name))
        from spillgate import classify
        for text in sys.argv[1:]:
            print(classify(text).secret_class, "detect_secrets" in sys.modules, events)
    """
    telegram = "8123456790:" + "AA" + random_text(33)
    printed = subprocess.check_output(
        [sys.executable, "-c", script, token(), telegram], cwd=repo.root, text=True
    )
    assert printed.splitlines() == ["secret False []", "secret True []"]

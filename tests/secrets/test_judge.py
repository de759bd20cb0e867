"""Each exemption and each shape against its own examples."""

import pytest
from samples import fill

from spillgate.policy.model import NO_POLICY
from spillgate.secrets import judge, surroundings, traits
from spillgate.secrets.explanation import explain
from spillgate.secrets.rules.files import rules
from spillgate.secrets.scan import Scanner
from spillgate.secrets.vocabulary import Grade, grade

SCANNER = Scanner(NO_POLICY)


def is_held(template):
    scan = SCANNER.scan(fill(template).encode())
    assert not scan.doubts
    return bool(scan.matches)


def reasons(template):
    return [each.reason for each in explain(SCANNER, fill(template).encode())]


@pytest.mark.parametrize("name", rules().exemptions)
def test_an_exemption_clears_its_example_and_not_its_counter_example(name):
    exemption = rules().exemptions[name]
    assert name in reasons(exemption.clears) and not is_held(exemption.clears)
    assert is_held(exemption.holds)


@pytest.mark.parametrize("name", rules().shapes)
def test_a_shape_holds_its_example(name):
    assert name in reasons(rules().shapes[name].holds) and is_held(rules().shapes[name].holds)


def test_every_trait_is_used_and_shapes_do_not_ask_about_surroundings():
    used = {
        trait for each in (rules().exemptions | rules().shapes).values() for trait in each.when + each.unless
    }
    assert used == traits.TRAITS.keys() | surroundings.TRAITS.keys()
    assert not rules().exemptions.keys() & rules().shapes.keys()
    for shape in rules().shapes.values():
        assert not shape.before and set(shape.when + shape.unless) <= traits.TRAITS.keys()


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        (Grade.SURE, "PGPASSWORD dbPswd x-api-key JWT_SECRET password2 API_KEY_PROD"),
        (Grade.LIKELY, "token my.secret pw STRIPE_KEY VAULT_SECRET_ID"),
        (Grade.WEAK, "key MAPS_KEY hashed_password"),
        (Grade.NONE, "compass author public_key next_page_token PASSWORD_FILE key_id tokenizer"),
    ],
)
def test_the_grades_of_names(expected, names):
    assert {name: grade(name) for name in names.split()} == dict.fromkeys(names.split(), expected)


def test_a_stand_in_is_told_from_a_short_password():
    values = ("changeme", "${TOKEN}", "/run/secrets/db", "k9x", "dragonpass")
    assert [judge.is_stand_in(value) for value in values] == [True, True, True, False, False]

import pytest

from greplica_git.text.rule_chance import POSSIBLE_RULE, wish_chance
from greplica_git.text.sentence_shape import shape_features


@pytest.mark.parametrize(
    ("general", "particular"),
    [
        ("don't water cacti in winter", "don't water that cactus yet"),
        ("never paint over hinges", "I painted over the hinge"),
        ("invoices should always have dates", "this should have a date"),
    ],
)
def test_grammar_tells_a_rule_from_a_remark_on_any_subject(general, particular):
    assert wish_chance([general]) > POSSIBLE_RULE > wish_chance([particular])


def test_a_reason_may_point_at_the_case_at_hand():
    rule = "Never log tokens because "
    assert shape_features(f"{rule}this one leaked") == shape_features(f"{rule}logs are public")


def test_names_numbers_and_spelling_do_not_count():
    one, other = (
        "Do not call `a.b` from x/y.py 3 times",
        "don’t call load_all from src/z.rs 12 times",
    )
    assert shape_features(one) == shape_features(other)

"""Parts of a Schema add up, and a whole one survives JSON."""

import pytest

from reportgen.core.schema import Schema, Use

USES = (
    Use("y", "label", "why", spellings={"0": "猫", "-100": None}, title="pet"),
    Use("p", "score", form="list", classes=("猫", "dog"), scores="logit"),
)
SCHEMA = Schema(USES, "binary", ("猫", "dog"), "probability", "forest", {"train": None}, True, ("A sentence.",))


def test_a_round_trip():
    assert Schema.from_json(SCHEMA.to_json()) == SCHEMA


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"format": 1', '"format": 2'),
        ('"label"', '"other"'),
        ('"logit"', '"odds"'),
        ('"why"', "3"),
        ('"title"', '"x"'),
        ("{", "["),
    ],
)
def test_anything_else_is_a_value_error(old, new):
    with pytest.raises(ValueError, match=r"\w"):
        Schema.from_json(SCHEMA.to_json().replace(old, new))


def test_a_column_keeps_its_roles_until_one_excludes_them():
    both = Schema((Use("a", "group"),)) + Schema((Use("a", "feature"),), task="regression")
    assert ([use.role for use in both.uses], both.task) == (["group", "feature"], "regression")
    assert (both + Schema((Use("a", "left-out"),))).uses == (Use("a", "left-out"),)

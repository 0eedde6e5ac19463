"""A Schema is obeyed to the letter."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema, Use
from reportgen.core.settings import Settings
from reportgen.inputs.build import build_run

FRAME = pd.DataFrame({"a": ["yes", "Yes", "yes"], "b": [0.2, 0.9, 0.4], "claim_id": [7, 8, 9], "loss": list("zyz")})
ANSWERS = Schema((Use("a", "label"), Use("b", "score")), "binary", ("yes", "Yes"), "probability")


def built(*uses, frame=FRAME, schema=ANSWERS):
    return build_run({"val": frame}, schema + Schema(uses), Settings())


def test_names_and_spellings_mean_nothing():
    val = built(Use("claim_id", "feature"), Use("loss", "feature", title="kind")).splits["val"]
    assert list(val.label) == [0, 1, 0]
    assert val.features.to_dict("list") == {"claim_id": [7, 8, 9], "kind": list("zyz")}


def test_a_column_can_have_several_roles():
    val = built(Use("loss", "group"), Use("loss", "feature")).splits["val"]
    assert (list(val.group), list(val.features)) == ([1, 0, 1], ["loss"])


def test_a_column_without_a_use_is_left_out_and_listed():
    assert list(built().left_out) == ["claim_id", "loss"]


def test_what_the_schema_does_not_cover_is_refused():
    with pytest.raises(InputError, match="data row 3: 'no' is not one of the run's classes"):
        built(frame=FRAME.assign(a=["yes", "Yes", "no"]))
    with pytest.raises(InputError, match="“age” is not in val"):
        built(Use("age", "feature"))


def test_a_score_of_the_negative_class_is_turned_round():
    assert_allclose(built(Use("b", "score", classes=("yes",))).splits["val"].scores, [0.8, 0.1, 0.6])


def test_marks_per_class():
    frame = pd.DataFrame({"x": [1, 0, np.nan], "y": [1, 1, 0], "said": ["y|x", None, "y"]})
    uses = Use("x", "label", classes=("x",)), Use("y", "label", classes=("y",))
    schema = Schema((*uses, Use("said", "prediction", form="names", separator="|")), "multilabel", ("x", "y"))
    val = built(frame=frame, schema=schema).splits["val"]
    assert_array_equal(val.label, [[1, 1], [0, 1], [-1, -1]])
    assert_array_equal(val.prediction, [[1, 1], [0, 0], [0, 1]])

import numpy as np
import pandas as pd

from tests.inputs.helpers import binary, load, refusal

ROWS = 5000


def test_what_a_column_is_does_not_depend_on_the_order_of_the_rows():
    label, score = binary(ROWS)
    place = np.arange(ROWS)
    is_early = place < 2100
    frame = pd.DataFrame(
        {
            "y_true": label,
            "y_score": score,
            "n": place,
            "order_id": np.where(is_early, place, place % 700),
            "comment": np.where(is_early, "ok", [f"it took {i} days" for i in place]),
            "source": np.where(is_early, [f"{i % 9}.txt" for i in place], "web"),
            "zip": np.where(is_early, "10115", "01067"),
            "nearly_right": np.where(place == 1, 2, (score > 0.5) == label),
            "size": np.where(is_early, "1", (place % 90).astype(str)),
        }
    )
    frame.loc[ROWS - 1, "size"] = "huge"
    orders = (place, place[::-1], np.random.default_rng(0).permutation(ROWS))
    first, *others = (load(frame.iloc[order]).schema for order in orders)
    assert others == [first, first]
    found = {use.column: use.form or use.role for use in first.uses}
    expected = {"n": "left-out", "order_id": "left-out", "source": "category", "zip": "category", "size": "number"}
    assert expected.items() <= found.items()


def test_an_empty_column_of_scores_is_named():
    assert "is empty, so no row" in refusal(pd.DataFrame({"y_true": [0, 1], "y_score": np.nan}))

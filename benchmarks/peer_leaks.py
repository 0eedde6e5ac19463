"""Runs Deepchecks' leak checks on one set of the real-table benchmark, inside Deepchecks' own environment.

    PEER_PYTHON -m benchmarks.peer_leaks CACHE/untuned

It writes the checks that each run failed to deepchecks.json in that folder, where `benchmarks.real` finds them.
No run names an index or a date, so the checks of those do not apply.
"""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd

import benchmarks.peer  # noqa: F401  (it turns telemetry off)

MATTERS = 0.1  # as in benchmarks.real, whose imports this environment lacks


def failed_checks(folder, task):
    from deepchecks import tabular
    from deepchecks.tabular import checks

    data = []
    for split in ("train", "test"):
        frame = pd.read_parquet(folder / f"{split}.parquet")
        frame = frame.drop(columns=frame.filter(regex="^(y_score|y_pred|proba_)").columns)
        words = [name for name in frame.select_dtypes(exclude="number") if name != "y_true"]
        data.append(tabular.Dataset(frame, label="y_true", cat_features=words, label_type=task))
    # With the conditions of its own suites.
    suite = tabular.Suite(
        "leaks",
        checks.FeatureLabelCorrelation().add_condition_feature_pps_less_than(),
        checks.FeatureLabelCorrelationChange()
        .add_condition_feature_pps_difference_less_than()
        .add_condition_feature_pps_in_train_less_than(),
        checks.TrainTestSamplesMix().add_condition_duplicates_ratio_less_or_equal(),
    )
    result = suite.run(*data, with_display=False)
    names = (result.get_not_passed_checks(), result.get_not_ran_checks())
    return dict(zip(("failed", "crashed"), ([check.get_header() for check in each] for each in names), strict=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, results, by_data = Path(sys.argv[1]), {}, {}
    for index in sorted(folder.glob("*/cases.json")):
        for case in json.loads(index.read_text(encoding="utf-8")):
            if case["mistake"] == "honest" or case["reported_error"] <= (1 - MATTERS) * case["true_error"]:
                # These checks read no predictions, so the runs of one variant need them once.
                data = "{table}/{mistake}.{variant}".format(**case)
                name = f"{data}.{case['model']}"
                results[name] = by_data[data] = by_data.get(data) or failed_checks(folder / name, case["task"])
        (folder / "deepchecks.json").write_text(json.dumps(results, indent=1), encoding="utf-8")

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

from reportgen.analyzers.training import search
from reportgen.core.blocks import Chart, Table
from reportgen.core.errors import InputError
from reportgen.core.records import UNUSED
from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from tests.analyzers.training.support import ids, page_of, section, write

RISING = [0.70, 0.75, 0.80, 0.85]


def grid(scores, seed=0, noise=0.005, **parameters):
    folds = np.array(scores)[:, None] + np.random.default_rng(seed).normal(0, noise, (len(scores), 5))
    columns = {f"param_{name}": values for name, values in parameters.items()}
    columns |= {f"split{i}_test_score": folds[:, i] for i in range(5)}
    return {"search": pd.DataFrame(columns | {"mean_test_score": folds.mean(axis=1)})}


@pytest.mark.parametrize(
    ("path", "options", "score", "params"),
    [
        ("search_grid_pipeline", {}, 0.918095, {"rf__n_estimators": 200}),
        ("search_grid_semicolon", {}, 0.974836, {"max_depth": 5, "n_estimators": 100}),
        ("search_multimetric/BestLogisticRegression_result.csv", {}, 0.60218, {"LR__C": 0.24173407609359807}),
        ("search_multimetric/BestRandomForest_result.csv", {}, 0.58873, {"RFC__max_features": "log2"}),
        ("search_optuna_minimize", {"direction": "minimize"}, 5.754853, {"learning_rate": 5e-05}),
        ("library-samples/cv_results.csv", {}, 0.976667, {"m__ccp_alpha": 0.01}),
        ("library-samples/cv_results_halving.csv", {}, 0.966667, {"max_depth": 3}),
        ("library-samples/cv_results_multimetric.csv", {"search_metric": "neg_log_loss"}, -0.267816, {"max_depth": 1}),
        ("library-samples/optuna.csv", {"direction": "maximize"}, 0.086633, {}),
        ("library-samples/optuna_multi.csv", {"direction": "minimize", "search_metric": "values_0"}, 0.754185, {}),
    ],
)
def test_real_searches_give_their_published_best_trial(real_data, path, options, score, params):
    result = section(search, real_data / path, **options)
    assert result.values["best_score"] == pytest.approx(score, abs=1e-5)
    assert params.items() <= result.values["best_params"].items()
    assert ids(result) == []
    assert sum(isinstance(block, Chart) for block in result.blocks) <= 5


def test_optuna_names_no_best_trial_without_a_direction():
    trials = {"search": {"number": [0, 1], "value_accuracy": [0.5, 0.9], "params_x": [1, 2]}}
    result = section(search, trials)
    assert (result.values["best_score"], result.values["best_params"]) == (None, None)
    assert "--direction" in result.next_step and result.outcome == "unclear"
    assert section(search, trials, direction="minimize").values["best_params"] == {"x": 1}


def test_a_live_grid_search_agrees_with_scikit_learn(tmp_path):
    X, y = load_breast_cancer(return_X_y=True)
    space = {"C": [1e-5, 1e-4, 1e-3, 1e-2], "class_weight": [None, {0: 1, 1: 2}]}
    fitted = GridSearchCV(LogisticRegression(), space).fit(scale(X), y)
    pd.DataFrame(fitted.cv_results_).to_csv(tmp_path / "cv_results.csv")
    for source in ({"search": fitted.cv_results_}, {"search": pd.DataFrame(fitted.cv_results_)}, tmp_path):
        result = section(search, source)
        assert result.values["best_score"] == pytest.approx(fitted.best_score_)
        assert (result.values["best_params"], ids(result)) == (fitted.best_params_, ["search-edge"])


def test_params_cells_are_taken_apart_and_never_run(tmp_path):
    call = f"open({str(tmp_path / 'ran')!r}, 'w')"
    cells = [f"{{'a': np.float64(0.5), 'b': {call}, 'c': 'x, }}', 'd': (1, 2)}}", "{'a': None}", call]
    run = load_run({"search": {"params": cells, "mean_test_score": [0.1, 0.2, 0.3]}}, Settings())
    assert {name: values[:2] for name, values in run.search.parameters.items()} == {
        "a": [0.5, None],
        "b": ["open('(path 1)', 'w')", UNUSED],
        "c": ["x, }", UNUSED],
        "d": ["(1, 2)", UNUSED],
    }
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("parameter", "values", "expected"),
    [
        ("C", [0.001, 0.01, 0.1, 1.0], ["search-edge"]),
        ("C", [1000, 100, 10, 1], ["search-edge"]),
        ("max_depth", [2, 4, 6, 8], ["search-edge"]),
        ("subsample", [0.4, 0.6, 0.8, 1.0], []),
        ("alpha", [3.0, 2.0, 1.0, 0.0], []),
        ("knn__n_neighbors", [15, 10, 5, 1], []),
        ("min_samples_split", [20, 10, 5, 2], []),
        ("random_state", [1, 2, 3, 4], []),
        ("kernel", list("abcd"), []),
    ],
)
def test_only_an_edge_with_room_beyond_it_is_an_alarm(parameter, values, expected):
    assert ids(section(search, grid(RISING, **{parameter: values}))) == expected


@pytest.mark.parametrize("scores", [[0.8] * 5, [0.7, 0.8, 0.85, 0.85, 0.85], [0.7, 0.8, 0.85, 0.8, 0.7]])
def test_noise_a_plateau_and_a_peak_are_no_edge(scores):
    assert not any(ids(section(search, grid(scores, seed, 0.02, C=[1, 2, 3, 4, 5]))) for seed in range(25))


@pytest.mark.parametrize("folds", ["each", "std", "none"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_climb_that_flattens_but_goes_on_is_an_edge(folds, order):
    table = grid([0.22, 0.72, 0.89, 0.94][::order], noise=0.015, C=[1e-5, 1e-4, 1e-3, 1e-2])["search"]
    if folds != "each":
        table = table.filter(regex="param|mean").assign(**({"std_test_score": 0.02} if folds == "std" else {}))
    (finding,) = section(search, {"search": table}).findings
    assert finding.evidence["parameters"]["C"]["side"] == ("upper" if order == 1 else "lower")


@pytest.mark.parametrize(
    ("scores", "outcome"),
    [
        ([0.80, 0.81, 0.83], "unclear"),
        ([0.71, 0.85, 0.90], "unclear"),  # three values must divide the error by 3
        ([0.69, 0.85, 0.90], "flagged"),
        ([0.81, 0.82, 0.88, 0.90], "unclear"),  # four by 2
        ([0.79, 0.82, 0.88, 0.90], "flagged"),
        ([0.755, 0.76, 0.77, 0.771, 0.80], "unclear"),  # five by 1.25
        ([0.745, 0.76, 0.77, 0.771, 0.80], "flagged"),
        ([0.22, 0.52, 0.92, 0.965], "unclear"),  # the last step is under an eighth of the one before
        ([0.22, 0.52, 0.92, 0.975], "flagged"),
        ([0.22, 0.52, 0.90, 0.9015], "passed"),  # too small to matter
        ([0.22, 0.52, 0.90, 0.9025], "unclear"),
        ([-7.8, -2.8, -1.1, -0.6], "flagged"),
        ([22, 72, 89, 94], "flagged"),
        ([0.8, 0.9], "unclear"),
    ],
)
def test_without_folds_a_climb_must_be_long_or_large(scores, outcome):
    table = {"param_C": 10.0 ** np.arange(len(scores)), "mean_test_score": scores}
    assert section(search, {"search": table}).outcome == outcome


def test_without_folds_a_second_parameter_neither_hides_a_climb_nor_makes_one():
    scores = [0.22, 0.72, 0.89, 0.94, 0.2, 0.5, 0.85, 0.92]
    table = {"param_C": [1e-5, 1e-4, 1e-3, 1e-2] * 2, "param_kernel": [*"aaaabbbb"], "mean_test_score": scores}
    assert ids(section(search, {"search": table})) == ["search-edge"]
    random = np.random.default_rng(0)
    idle = pd.DataFrame(random.integers(3, 7, (300, 60))).add_prefix("param_p")
    assert ids(section(search, {"search": idle.assign(mean_test_score=random.random(300))})) == []


def test_trials_that_failed_beyond_the_best_close_the_edge():
    result = section(search, grid([*RISING, np.nan], C=[1, 2, 3, 4, 5]))
    assert ids(result) == []
    assert "1 failed" in result.verdict


def test_a_random_search_shows_which_parameter_matters():
    exponent, idle = np.random.default_rng(0).uniform(-5, -2, (2, 60))
    result = section(search, grid(1 + 0.05 * exponent, rate=10**exponent, idle=idle))
    assert result.values["importance"]["rate"] > 0.9 > 0.01 > result.values["importance"]["idle"]
    assert list(result.findings[0].evidence["parameters"]) == ["rate"]


def test_ties_go_to_the_first_and_close_trials_are_listed():
    table = {"param_C": [1, 2, 3, 4], "mean_test_score": [0.8, 0.9, 0.9, 0.895], "std_test_score": [0.02] * 4}
    values = section(search, {"search": table}).values
    assert (values["best_params"], values["within_one_standard_error"]) == ({"C": 2}, [1, 2, 3])


def test_halving_picks_from_the_last_round():
    table = {"iter": [0, 0, 1], "n_resources": [9, 9, 27], "param_C": [1, 2, 2], "mean_test_score": [0.7, 0.99, 0.8]}
    assert section(search, {"search": table}).values["best_score"] == 0.8


def test_a_table_of_your_own_keeps_sealed_test_figures_out(tmp_path):
    path = write(tmp_path, "search.csv", "lr,l1_ratio,val_loss,test_loss\n0.1,0,0.5,0.1357\n0.2,1,0.4,0.2468\n")
    assert section(search, path).values["best_params"] == {"lr": 0.2, "l1_ratio": 1}
    assert "0.2468" in page_of(path, tmp_path)
    assert "0.2468" not in page_of(path, tmp_path, seal_test=True)


def test_a_sealed_test_column_is_no_parameter_either(tmp_path):
    table = {"lr": [1, 2], "test_size": [0.2, 0.3], "test_mistakes": [31, 47], "val_loss": [0.5, 0.4]}
    assert section(search, {"search": table}, seal_test=True).values["best_params"] == {"lr": 2, "test_size": 0.3}


def test_the_trial_that_the_search_chose_is_the_best():
    result = section(search, grid([0.7, 0.84, 0.85, 0.8], C=[1, 2, 3, 4]), seal_test=True)
    assert result.values["best_params"] == {"C": 3} and "validation folds" in repr(result.blocks)
    table = grid([0.7, 0.84, 0.85, 0.8], C=[1, 2, 3, 4])["search"].assign(chosen=[False, True, False, False])
    result = section(search, {"search": table})
    assert (result.values["best_params"], result.values["best_score"]) == ({"C": 2}, table.mean_test_score[1])
    assert "Trial 2 has the top score" in result.verdict


def test_a_trial_pruned_in_any_fold_is_counted_as_pruned(tmp_path):
    rows = ["1,0,.5,COMPLETE", "1,1,.7,COMPLETE", "2,0,.1,COMPLETE", "2,1,,PRUNED", "3,0,.2,PRUNED", "4,0,,FAIL"]
    result = section(search, write(tmp_path, "search.csv", "\n".join(["depth,fold,val_loss,state", *rows])))
    assert result.values["best_params"] == {"depth": 1} and "1 failed and 2 pruned" in result.verdict


def test_many_idle_parameters_raise_no_alarm_and_fill_no_page():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((400, 80))).add_prefix("param_p").assign(mean_test_score=random.random(400))
    result = section(search, {"search": table})
    tables = [block for block in result.blocks if isinstance(block, Table)]
    assert ids(result) == [] and max(max(len(each.columns), len(each.rows)) for each in tables) <= 80
    assert len(tables[0].columns) == 22


def test_no_search_no_score_and_an_unknown_metric():
    assert section(search, {"history": {"val_loss": [1.0]}}).status == "skipped"
    assert section(search, grid([np.nan] * 2, C=[1, 2])).values["best_score"] is None
    with pytest.raises(InputError, match="Did you mean 'score'"):
        section(search, grid(RISING, C=[1, 2, 3, 4]), search_metric="scor")

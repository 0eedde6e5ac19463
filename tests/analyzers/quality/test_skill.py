import numpy as np
import pytest

from tests.analyzers.quality.support import binary, from_counts, multiclass, multilabel, raised, regression, section


def trivial(val=None, **given):
    return raised("metrics", "no-better-than-trivial", val, **given)


@pytest.mark.parametrize("make", [binary, multiclass, multilabel, regression])
def test_a_sound_model_passes_and_the_same_answers_shuffled_do_not(make):
    assert section("metrics", make()).outcome == "passed"
    for seed in range(15):
        rows = make(seed=seed)
        assert trivial(rows | {"label": np.random.default_rng(99).permutation(rows["label"])}).severity == "warning"


def test_random_guesses_fail_though_they_beat_the_majority_class_on_macro_f1():
    found = trivial(from_counts(np.full((5, 5), 40)))
    assert found.evidence.model.low > found.evidence.trivial
    assert "shuffled predictions can do as well" in found.title


def test_a_flawless_model_on_few_rows_passes():
    assert not trivial(from_counts([[6, 0], [0, 6]]))
    assert not trivial({"label": np.arange(12) // 6, "scores": np.arange(12) / 12})


@pytest.mark.parametrize(
    ("right", "rows", "wins"), [(31, 50, True), (29, 50, False), (525, 1000, False), (540, 1000, True)]
)
def test_a_slight_lead_on_many_rows_needs_stronger_proof(right, rows, wins):
    assert (trivial(from_counts([[right, rows - right], [rows - right, right]])) is None) == wins


def test_one_extreme_label_does_not_hide_a_plain_win():
    rows = regression(60)
    rows["label"][0], rows["prediction"][0] = 200, 100
    assert section("metrics", rows).outcome == "passed"


def test_the_median_does_not_pass_for_a_model_on_mae():
    label = np.random.default_rng(0).lognormal(0, 1.5, 2000)
    assert trivial({"label": label, "prediction": np.full(2000, np.median(label))}, metric="mae")


@pytest.mark.parametrize(
    ("distort", "cause", "words"),
    [
        (lambda values: values + 2, "bias", "too high"),
        (lambda values: values / 100, "scale", "multiplying by 100"),
        (lambda values: (values - 10) / 5, "scale and bias", "and then shifting"),
    ],
)
def test_worse_than_the_mean_says_why_and_what_the_correction_scores(distort, cause, words):
    rows = regression()
    found = trivial(rows | {"prediction": distort(rows["prediction"])})
    assert "worse than" in found.title
    assert words in found.title
    assert found.evidence.explanation.cause == cause
    assert found.evidence.explanation.corrected == pytest.approx(0.3, abs=0.03)


def test_a_few_wild_predictions_are_named_as_the_cause():
    rows = regression()
    rows["prediction"][:2] = 1e6
    found = trivial(rows)
    assert (found.evidence.worse, found.evidence.explanation.cause) == (True, "large misses")


def test_noise_is_not_blamed_on_its_scale():
    assert trivial(regression() | {"prediction": regression(seed=1)["prediction"]}).evidence.explanation is None


def test_every_unsealed_split_is_checked():
    useless = binary(seed=1) | {"scores": binary(seed=2)["scores"]}
    assert trivial(binary(), test=useless).evidence.split == "test"
    assert trivial(useless, test=binary()).evidence.split == "val"
    assert not trivial(binary(), test=useless, seal_test=True)


def test_a_tiny_split_that_agrees_with_a_large_one_is_unclear():
    found = section("metrics", from_counts([[80, 20], [20, 80]]), test=from_counts([[3, 1], [1, 3]]))
    assert (found.outcome, found.findings) == ("unclear", [])


@pytest.mark.parametrize(("positives", "severity"), [(9, "note"), (10, "warning")])
def test_a_handful_of_positives_cannot_condemn_a_model_that_learned_its_training_rows(positives, severity):
    val = from_counts([[50, 50], [4, positives - 4]])
    assert trivial(val, train=from_counts([[90, 10], [2, 18]])).severity == severity
    assert trivial(val).severity == "warning"


def test_a_headline_that_a_constant_can_win_is_not_the_judge():
    found = trivial(from_counts([[0, 100], [0, 100]]), metric="recall")
    assert found.evidence.metric == "balanced_accuracy"


def test_the_json_key_of_the_trivial_scores_stays():
    assert section("metrics", binary()).values["baseline"]["val"]["roc_auc"] == 0.5


@pytest.mark.parametrize(("predicted", "wins"), [(25, False), (34, True)])
def test_ranks_prove_only_a_lead_of_a_tenth(predicted, wins):
    rows = regression(60)
    rows["label"][0], rows["prediction"][0] = 200, predicted
    assert (trivial(rows) is None) == wins


@pytest.mark.parametrize(("times", "worse"), [(1.8, False), (2.2, True)])
def test_one_miss_makes_a_model_worse_at_twice_the_trivial_error(times, worse):
    rows = regression(400)
    rows["prediction"][0] += times * rows["label"].std() * 20
    assert trivial(rows).evidence.worse == worse


def test_good_scores_that_never_reach_the_threshold_are_told_so():
    rows = multilabel()
    assert "--threshold" in trivial(rows | {"scores": rows["scores"] / 3}).advice


@pytest.mark.parametrize("make", [binary, multiclass, multilabel, regression])
def test_labels_that_never_vary_cannot_pass(make):
    rows = make()
    constant = rows | {"label": np.broadcast_to(rows["label"].max(axis=0), rows["label"].shape)}
    found = trivial(constant)
    assert (found.severity, found.heading) == ("warning", "The labels never vary")
    assert trivial(constant, test=make(seed=1)) is None

"""What people and their tools call things. Names are compared in the form that `normal` gives them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def normal(name: str) -> str:
    """`y_true` for `Y True`, `yTrue` and `.y.true`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").casefold()


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


_TRUE = r"(true|actual|gold|real|gt|observed|given|ground_?truth)"
_ANSWER = r"(labels?|class(es)?|values?|y|targets?|category|outcome)"
_PREDICTED = r"(preds?|predict|predicted|predictions?)"
_SET = r"(train|val|valid|test|oof|cv)"
_PROBABILITY = r"(probs?|probas?|probability|probabilities)"

# A role's patterns are tried in order, so that `y_true` wins over a feature called `class`.
LABEL = (
    _any(
        rf"{_TRUE}_?{_ANSWER}|{_ANSWER}_?{_TRUE}",
        r"ground_?truth|truth|actuals?|y_(train|val|valid|test|obs|label)|labels?_ids",
    ),
    _any(r"labels?|targets?|obs|observed|gold|gt|true|class_label|target_(label|class|value)"),
    _any(r"y|class|outcome|references?|expected|response|measured|experimental|(expected|correct)_(label|class)"),
)
PREDICTION = (
    _any(
        rf"y_?{_PREDICTED}(_{_ANSWER}|_{_SET})?|y_{_SET}_{_PREDICTED}|y_?hat",
        rf"{_PREDICTED}_?{_ANSWER}|{_ANSWER}_?{_PREDICTED}|scored_labels|top_?1_(label|class|pred)",
    ),
    _any(rf"(model_)?{_PREDICTED}|{_SET}_{_PREDICTED}|{_PREDICTED}_{_SET}|oof"),
    _any(r"fitted(_values?)?|forecast|(model_)?output"),
)
TARGET_PREDICTION = re.compile(r"(.+)_(predictions?|pred|predicted)|(?:y_)?(?:pred|predicted)_(.+)")
ABOUT_PREDICTION = (
    r"(time(stamp)?|date|latency|ms|id|horizon|std|sd|var(iance)?|entropy|uncertainty|margin|correct|err(or)?"
    r"|lower|upper|rank|threshold|no|neg(ative)?|false)"
)
MODEL_PREDICTION = _any(
    rf"(?!(.+_)?{ABOUT_PREDICTION}(_|$))(.+_({_PREDICTED}|oof)|((y_?)?{_PREDICTED}|oof)_.+)"  # xgb_pred, oof_lgb
)
LISTED_PREDICTION = _any(rf"(.+_)?{_PREDICTED}(_.+)?")
MODEL_NAME = re.compile(r"model|xgb|lgb|boost|forest|regress|lstm|gru|arima|prophet|bert|gpt|svm|knn|mlp|cnn|ensemble")
ABOUT_SCORES = _any(r"(.+_)?(max|min|mean|top_?\d*|true|actual|second|raw|log|name|idx|index|encoded|rounded|text|str)")
COST_OF_ANSWER = _any(r"(.+_)?(latency|time|seconds|ms|tokens|cost|response|output|answer|reasoning)(_.+)?")
SCORE = (
    _any(rf"y_?({_PREDICTED}_?)?{_PROBABILITY}|{_PREDICTED}_?{_PROBABILITY}"),
    _any(rf"(y|oof|model|positive|pos|scored|class|y_{_SET})_({_PROBABILITY}|scores?)|(y_)?pred(icted)?_scores?"),
    _any(rf"{_PROBABILITY}(_(pos|positive|positive_class))?|p_?hat"),
    _any(r"(y_)?logits?|log_odds|log_probs?|log_proba|decision(_function|_score|_value)?|raw_(score|prediction)"),
    _any(r"scores?"),
)
DOUBTFUL_SCORE = SCORE[-1]  # also a common feature
NAMED_SCORE = _any(r".+_score|p|p_.+|risk")  # a feature, unless the predictions are a threshold on it
PROBABILITY = _any(rf"(?!log_)(.*_)?{_PROBABILITY}(_.*)?")
LOGIT = _any(r"(y_)?logits?|log_odds|log_probs?|log_proba")
MODEL_LOGIT = _any(r".+_logits?")
CLASS_LOGIT = _any(r"logits?_.+")
CONFIDENCE = (
    _any(
        rf"({_PREDICTED}_|model_|max_|top_?1?_)?conf(idence)?(_score)?",
        rf"prediction_score|(max|top_?1?)_{_PROBABILITY}|top_?1_score",
        rf"{_PROBABILITY}_(of_)?{_PREDICTED}_(class|label)",
    ),
)
# What comes before or after a class's name in a column of its scores. Doubtful stems also start features' names.
CLASS_STEM = _any(
    rf"(.+_)?{_PROBABILITY}(_(class|of))?|(y_)?logits?(_class)?|log_probs?",
    r"prediction_score|y_scores?|y_pred|p_(class|y)",
)
CLASS_SUFFIX = _any(rf"{_PROBABILITY}|scores?|logits?")
DOUBTFUL_CLASS_STEM = _any(r"p|x|pr|class|scores?(_class)?|pred|preds|prediction|predicted|oof|conf|confidence")

ID = (_any(r"row|row_index"), _any(r"id|(row|sample|example|record|instance|case|obs|unique)_?id|uu?id|guid"))
RESAMPLED_IDS = (".row", "rowIndex")  # the example's row in tidymodels and caret
REPEAT = _any(r"rep|repeats?|repetition|seed")
GROUP = (_any(r"(user|patient|subject|customer|client|participant|speaker|person|author|account)_?id"),)
DOUBTFUL_GROUP = (_any(r"groups?(_?id)?|session_?id|user|patient|subject|participant|speaker"),)
TIME = (_any(r"time_?stamp"),)
DOUBTFUL_TIME = (_any(r"date|time|date_?time|ts|ds|event_(time|date|timestamp)|created_at|prediction_(time|date)"),)
NUMBERED_DATE = (_any(r"date|date_?time|event_date|created_at|prediction_date"),)
TEXT = (_any(r"text"),)
DOUBTFUL_TEXT = (_any(r".+_text|input|sentence|review|comment|document|message|tweet|content|body|utterance"),)
WEIGHT = (_any(r"(sample|case|instance|row|example)_?weights?"),)
FOLD = (_any(r"(k_?|cv_)?folds?(_(id|idx|index|num|number))?|resample"),)
SPLIT = (_any(r"(data_)?split(_name)?"),)
DOUBTFUL_SPLIT = (_any(r"set|subset|data_?set|partition|phase|stage|data_?type"),)
CANDIDATE_MODEL = _any(
    r"(config|model|estimator|algorithm|method|classifier|prompt|run|experiment|checkpoint)(_(name|id|type|version))?",
    r"object|epoch|seed",
)
GENERATED = _any(r"((model|llm|gpt|raw)_)?(output|response|answer|completion|generation|generated_text)")
PROMPT = _any(r"(system_)?prompt(_(name|id|version|template))?|llm")
EMBEDDING = _any(r"(.+_)?(embeddings?|embeds?|embs?)(_vector)?")
COORDINATE = re.compile(r"((?:.+_)?(?:embeddings?|embed|emb))_?(?:dim_?)?(\d+)")
SERIES = _any(
    r"(series|time_series|ts|store|shop|sku|item|product|ticker|symbol|station|sensor|meter)(_?(id|name|nbr))?"
)
PERIOD = _any(r"day|week|month|quarter|period|year_month|(forecast|target|week|order|sales?)_(date|start|time)")
QUERY = _any(r"qid|query(_id)?|srch_id")
RELEVANCE = _any(r"rel|relevance(_label|_grade)?")

ROW_INDEX = _any(r"unnamed_0(_\d+)?|index_level_\d+|rownames?|row_names|null_dask_index")
NAMED_ROW_INDEX = _any(r"((row|sample|example|data(set)?|orig(inal)?|source|test|val)_)?(index|idx|row)|level_0")
DOUBTFUL_ROW_INDEX = _any(NAMED_ROW_INDEX.pattern, r"x|1|c0|c1|column1")
IDENTIFIER = _any(r"(.+_)?(id|ids|uuid|guid)|id2")
PATH = _any(r"(.+_)?(path|filepath|file_?name|fname|url|uri)|file")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp")
NOT_THE_INPUT = _any(r"(.+_)?(mask|heatmap|cam|gradcam|saliency|overlay|thumb|thumbnail)(_.+)?")
DERIVED = _any(
    r"((log|sample|ce|per_sample)_?)?loss|nll|(is_|was_)?(correct|incorrect|wrong|misclassified)|is_error",
    r"((abs|absolute|squared|sq|pct|percent)_?)?(err|error|resid|residuals?)|error_type|std_err|is_(tp|fp|tn|fn)",
    rf"(.+_)?({_PREDICTED}|y_?hat|probas?|probabilities|logits?)(_.+)?|raw_prediction",
    r"shap_(base|bias|expected)(_values?)?|true_((class|label)_)?prob(ability)?|(p|prob)_true(_class|_label)?",
    rf"top_?\d_(label|class|score|conf|confidence|{_PROBABILITY})",
)
DOUBTFUL_DERIVED = _any(
    rf"(.+_)?(margin|entropy|uncertainty|confidence|rank|decile|score|{_PROBABILITY})(_.+)?|p_max",
    r"(.+_)?(diff|difference|delta|deviation|err|error|residual|m?ape|ae|mae|mse)(_.+)?",
    r"(.+_)?(lower|upper)(_.+)?",
)
SCORE_BAND = _any(r"(.+_)?(risk|score|confidence|probability)_(level|band|tier|category|segment|group|bucket|bin)")
VERDICT = _any(r"(.+_)?(result|match(es|ed)?|hit|ok|right|correct(ness)?|status|outcome|confusion|agree|case|type)")
LABEL_NAME = _any(
    rf"({_TRUE}_)?(label|class|target)_(name|text|str|id|idx|index|encoded|enc|num|numeric|code|int|binary)",
    rf"(y_)?{_TRUE}_(name|id|idx|index|label|class)|(indexed|encoded|binary)_(label|target)",
)


COEFFICIENT_NAME = _any(r"(features?|variables?|terms?|predictors?|columns?)(_names?)?|names?")
COEFFICIENT_VALUE = _any(r"coef|coefs|coeffs?|coefficients?|weights?|estimate|beta|theta|value")
COEFFICIENT_CLASS = _any(r"class|label|y_level")
INTERCEPT = (_any(r"intercept"), _any(r"const|constant|bias"))


def matches(name: str, patterns: Iterable[re.Pattern[str]]) -> bool:
    return any(pattern.fullmatch(normal(name)) for pattern in patterns)


def exactly(key: str) -> re.Pattern[str]:
    return re.compile(re.escape(key))

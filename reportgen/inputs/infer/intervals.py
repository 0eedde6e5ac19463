"""A regressor's bounds and quantiles. Their names suggest them, and their values must agree."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from reportgen.core.schema import Schema, Use
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, assume, claim, leave_out
from reportgen.inputs.field import Field
from reportgen.inputs.subjects import reading_of

SPARE = "another bound or quantile"
IN_ORDER = 0.8  # of the rows in which two differ; quantiles that were fitted one by one cross now and then
_NUMBER = r"\d+(?:[._]\d+)?"
_BOUND = re.compile(
    rf"(?P<stem>.*?)_?(?:(?P<before>{_NUMBER})_)?(?<![a-z])(?:(?P<lower>lower|lwr|low|lo|lb)|upper|upr|high|hi|ub)"
    rf"(?:_?(?:bound|limit))?(?:_?(?P<after>{_NUMBER}))?(?:_(?P<rest>[a-z].*))?"
)
_QUANTILE = re.compile(
    rf"(?P<stem>.*?)_?(?:(?<![a-z])(?P<word>q|p|quantile|percentile)_?|(?<![^_])(?=0_))(?P<level>{_NUMBER})"
)
# Words that say "of the prediction" and name no model. statsmodels' `mean_ci` is not meant to hold the labels.
_PLAIN = re.compile(r"(y|y_?hat|y?preds?|predicted|predictions?|forecast|fcst|obs|ci|pi|conf|interval|conformal|_)*")


@dataclass
class _Family:
    """The columns of one model, by level."""

    lower: dict[float, Field] = field(default_factory=dict)
    upper: dict[float, Field] = field(default_factory=dict)
    quantiles: dict[float, Field] = field(default_factory=dict)

    @property
    def columns(self) -> list[Field]:
        return [*self.lower.values(), *self.upper.values(), *self.quantiles.values()]


def set_intervals_apart(evidence: Evidence) -> Schema:
    """Before models are looked for, since `pred_q10` and `pred_q90` are not two of them."""
    label = evidence.label
    named = [column for column in evidence.free.values() if _is_named_as_interval(column)]
    if not named or evidence.settings.task not in (None, "regression") or not label.is_numeric:
        return Schema()
    unsealed = evidence.sealed()
    columns = [unsealed.seen(c.name) for c in named if evidence.may_be("prediction", c) and c.is_numeric]
    chosen = [unsealed.seen(use.column) for use in evidence.decided.having("prediction")]
    families = _families([*columns, *chosen], evidence)
    medians = [family.quantiles[0.5] for family in families.values() if 0.5 in family.quantiles]
    kept = [*chosen, *(medians if len(medians) > 1 else ())]  # several medians are several models
    found = leave_out([c for family in families.values() for c in family.columns if c not in kept], SPARE)
    rest = evidence.given(found)
    has_outputs = rest.has("prediction", "score") or any(map(_is_named_as_prediction, rest.open_to("prediction")))
    # A column that goes by the model's name may have other models beside it.
    if len(families) == 1 and not has_outputs and not any(column.key in families for column in rest.free.values()):
        found += _centre(rest, *next(iter(families.items())))
    return found


def find_centre(evidence: Evidence) -> Schema:
    """The prediction, where only its bounds or quantiles show which column that is."""
    families = {} if evidence.has("prediction") else _set_apart(evidence)
    return _centre(evidence, *next(iter(families.items()))) if len(families) == 1 else Schema()


def settle_intervals(evidence: Evidence) -> Schema:
    """Those of the chosen model. Of several pairs of bounds, the widest."""
    families, prediction = _set_apart(evidence), evidence.decided.having("prediction")[0]
    own = (
        names.normal(prediction.column),
        reading_of(prediction.column).key,
        names.normal(evidence.decided.model or ""),
    )
    holding = [stem for stem, family in families.items() if prediction.column in (c.name for c in family.columns)]
    family = next((families[stem] for stem in (*holding, *own, "") if stem in families), _Family())
    uses: list[Use] = []
    if family.lower:
        level = max(family.lower)
        uses += claim(family.lower[level], "lower", "by its name, and it lies below the other", level=level).uses
        uses += claim(family.upper[level], "upper", "by its name, and it lies above the other", level=level).uses
    for level, column in sorted(family.quantiles.items()):
        uses += claim(column, "quantile", "by their names, and they rise with their levels", level=level).uses
    return Schema((*uses, *evidence.decided.having("prediction"))) if uses else Schema()


def _is_named_as_prediction(column: Field) -> bool:
    reading = reading_of(column.name)
    return names.matches(column.name, names.PREDICTION) or (reading.kind == "prediction" and not reading.is_about)


def _centre(evidence: Evidence, stem: str, family: _Family) -> Schema:
    keys = (stem,) if stem else ("mean", "fit", "point", "estimate", "median")
    columns = [column for key in keys for column in evidence.open_to("prediction") if column.key == key]
    column = columns[0] if columns else family.quantiles.get(0.5)
    if column is None:
        return Schema()
    said = Schema() if columns else assume("There is no other prediction, so the median quantile is scored as one.")
    return claim(column, "prediction", "the middle of its bounds or quantiles") + said


def _set_apart(evidence: Evidence) -> dict[str, _Family]:
    uses = [use for use in evidence.decided.having("left-out") if use.reason == SPARE]
    if not uses:
        return {}
    return _families([evidence.seen(use.column) for use in (*uses, *evidence.decided.having("prediction"))], evidence)


def _families(columns: Iterable[Field], evidence: Evidence) -> dict[str, _Family]:
    """By the model's name, which is empty where the columns name none."""
    named: dict[str, _Family] = defaultdict(_Family)
    for column in columns:
        if bound := _BOUND.fullmatch(column.key):
            stem, level = "_".join(filter(None, (bound["stem"], bound["rest"]))), bound["after"] or bound["before"]
            is_price = column.key.endswith(("low", "high")) and not level  # a day's lowest and highest
            if not is_price or (stem and _PLAIN.fullmatch(stem)):
                family = named[_model(stem, evidence.label)]
                (family.lower if bound["lower"] else family.upper).setdefault(_level(level or "0"), column)
        elif (quantile := _QUANTILE.fullmatch(column.key)) and 0 < _level(quantile["level"]) < 1:
            named[_model(quantile["stem"], evidence.label)].quantiles.setdefault(_level(quantile["level"]), column)
    models = _model_names(evidence)
    checked = {
        stem: _confirmed(family, evidence.label)
        for stem, family in named.items()
        if not stem or stem in models or names.MODEL_NAME.search(stem)
    }
    return {stem: family for stem, family in checked.items() if family.columns}


def _model_names(evidence: Evidence) -> set[str]:
    """Beside a column named as the prediction, `temp` with `temp_lower` and `temp_upper` is a feature."""
    columns = [c for c in evidence.stack.fields.values() if not _is_named_as_interval(c)]
    predictions = [column for column in columns if _is_named_as_prediction(column)]
    chosen = {names.normal(use.column) for use in evidence.decided.having("prediction")}
    return chosen | ({reading_of(c.name).key for c in predictions} if predictions else {c.key for c in columns})


def _is_named_as_interval(column: Field) -> bool:
    return bool(_BOUND.fullmatch(column.key) or _QUANTILE.fullmatch(column.key))


def _model(stem: str, label: Field) -> str:
    stem = reading_of(stem).key if reading_of(stem).kind == "prediction" else stem
    return "" if _PLAIN.fullmatch(stem) or stem in (label.key, reading_of(label.name).key) else stem


def _level(digits: str) -> float:
    """0.1 for `0_1` and `10`; 0.025 for `2_5` and `025`; 0.975 for `975`."""
    if len(digits) == 3 and digits.isdigit() and digits != "100":
        return int(digits) / 1000
    number = float(digits.replace("_", "."))
    return number if number < 1 else round(number / 100, 10)


def _confirmed(family: _Family, label: Field) -> _Family:
    pairs = [
        level
        for level, lower in family.lower.items()
        if level < 1 and level in family.upper and _rise_through([lower, family.upper[level]], label)
    ]
    levels = sorted(family.quantiles)
    columns = [family.quantiles[level] for level in levels]
    # q1 to q4 are quarters, and a lone p90 may be anything.
    is_spread = len(levels) > 1 and levels[0] <= 0.5 <= levels[-1]
    is_plain = all("quantile" in column.key or reading_of(column.name).kind == "prediction" for column in columns)
    has_quantiles = bool(levels) and (is_spread or is_plain) and _rise_through(columns, label)
    return _Family(
        {level: family.lower[level] for level in pairs},
        {level: family.upper[level] for level in pairs},
        family.quantiles if has_quantiles else {},
    )


def _rise_through(columns: list[Field], label: Field) -> bool:
    """Whether each lies above the one before it, on the label's scale. How well they cover it is for the report."""
    numbers, truth = [values.output_numbers(column) for column in columns], label.numbers()
    for low, high in pairwise(numbers):
        above, below = np.count_nonzero(high > low), np.count_nonzero(high < low)
        if above < IN_ORDER * (above + below):
            return False
    middle, truth = (each[np.isfinite(each)] for each in ((numbers[0] + numbers[-1]) / 2, truth))
    if not len(middle) or not len(truth) or np.isin(truth, (truth.min(), truth.max())).all():
        return False
    return bool(abs(np.median(middle) - np.median(truth)) <= np.ptp(truth))

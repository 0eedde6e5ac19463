"""Models side by side: `lr_proba`, `lr_pred` and `rf_proba`, or columns with bare model names."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

import pandas as pd

from reportgen.core.schema import Schema
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, assume, claim, leave_out
from reportgen.inputs.field import Field
from reportgen.inputs.infer.label import resembles
from reportgen.inputs.infer.prediction import holds_scores
from reportgen.inputs.infer.vocabulary import class_levels, class_words, names_a_class
from reportgen.inputs.subjects import model_beside, reading_of, without, words
from reportgen.wording import quote

RELATED = 0.3  # a correlation with the label that a model reaches, and most features do not
OTHERS = "another model's output"


def models_in_columns(evidence: Evidence) -> tuple[dict[str, Schema], str | None]:
    """Each model's name with the decisions that pick it; and the one that an option or a plain name picks."""
    if evidence.decided.task:
        return _of_label_sets(evidence), None
    if any(use.classes for use in evidence.decided.having("score")):  # a dialect knows them
        return {}, None
    groups = _by_subject(evidence)
    chosen = {use.column for role in ("prediction", "score") for use in evidence.decided.having(role)}
    if not groups and not chosen:
        return _by_values(evidence), None
    if len(groups) < 2:
        return {}, None
    plain_columns = groups.pop("", [])
    if plain_columns:
        groups = {plain_columns[0].name: plain_columns, **groups}
    models = {}
    for name, own in groups.items():
        others = [column for group in groups.values() if group is not own for column in group]
        models[name] = leave_out([c for c in others if c.name not in chosen], OTHERS) + Schema(model=name)
    picked = [name for name, group in groups.items() if any(column.name in chosen for column in group)]
    if chosen and not picked:  # an option names a column that belongs to none of them
        everything = [column for group in groups.values() for column in group]
        return {"": leave_out(everything, OTHERS)}, ""
    if picked:
        return models, picked[0]
    if plain_columns:  # `y_pred` beside `baseline_pred`; or `probability` beside the one `xgb_pred` that it explains
        has_prediction = any(reading_of(column.name).kind == "prediction" for column in plain_columns)
        return (models, plain_columns[0].name) if has_prediction or len(groups) > 2 else ({}, None)
    return models, None


def _of_label_sets(evidence: Evidence) -> dict[str, Schema]:
    """Of a multilabel run: several columns of predicted lists, or `bert_prob_joy` beside `cnn_prob_joy`."""
    groups: dict[str, list[Field]] = defaultdict(list)
    labels = sorted(map(names.normal, evidence.decided.classes), key=len, reverse=True)
    for column in evidence.open_to("prediction"):
        reading = reading_of(column.name)
        if reading.is_output and (model := model_beside(reading.key, labels)) is not None:
            groups[model].append(column)
        elif reading.kind in ("prediction", "probability") and not reading.is_about and not column.is_numeric:
            groups[reading.subject].append(column)
    groups = {name: own for name, own in groups.items() if not own[0].is_numeric or 2 * len(own) > len(labels)}
    if len(groups) < 2 or "" in groups or evidence.has("prediction", "score"):
        return {}
    return {
        name: leave_out([c for other in groups.values() if other is not own for c in other], OTHERS)
        + Schema(model=name)
        for name, own in groups.items()
    }


def _by_subject(evidence: Evidence) -> dict[str, list[Field]]:
    """Output columns by what is left of their names without the target, the class and the kind of output."""
    label, stack = evidence.label, evidence.stack
    decided = [stack.fields[use.column] for role in ("prediction", "score") for use in evidence.decided.having(role)]
    named = [column for column in (*decided, *evidence.open_to("prediction")) if reading_of(column.name).is_output]
    if len(named) < 2 and all(not reading_of(column.name).is_doubtful for column in named):
        return {"": named} if named else {}
    target = reading_of(label.name).subject
    groups: dict[str, list[Field]] = defaultdict(list)
    titles, of_target, of_class = {"": ""}, words(re.escape(target) or "(?!)"), class_words(label)
    subjects = {column: without(of_target, reading_of(column.name).subject) for column in named}
    stems = {c: without(of_class, subject) for c, subject in subjects.items() if values.mostly_numbers(c)}
    classes = set(class_levels(label))
    relatives = Counter(stem for column, stem in stems.items() if stem != subjects[column])
    for column, subject in subjects.items():
        reading, stem = reading_of(column.name), stems.get(column, subject)
        if not stem or relatives[stem] > 1:  # `proba_cat`, or `rf_proba_cat` beside `rf_proba_dog`; not `model_1_pred`
            subject = stem
        if names.matches(column.name, (*names.PREDICTION, *names.SCORE, *names.CONFIDENCE)) or _is_class_score(
            column, classes
        ):
            subject = ""
        if not subject or (not reading.is_about and not names.ABOUT_SCORES.fullmatch(names.normal(subject))):
            groups[titles.setdefault(names.normal(subject), subject)].append(column)
    models = {name: group for name, group in groups.items() if not name or any(_is_output(c, label) for c in group)}
    return _without_one_models_parts(models, label)


def _is_class_score(column: Field, classes: set[str]) -> bool:
    """`proba_<50K`, whatever the class is spelled with."""
    stem, _, rest = column.name.partition("_")
    return rest in classes and reading_of(stem).kind == "probability"


def _is_output(column: Field, label: Field) -> bool:
    """`credit_score` is a feature, and `predicted_name` beside numbered labels is no second model."""
    if reading_of(column.name).is_doubtful:
        return False
    if column.is_vectors or label.is_vectors:
        return True
    if reading_of(column.name).kind == "probability":
        return values.mostly_numbers(column)
    return (
        values.mostly_numbers(column) if label.is_numeric else resembles(column, label) or holds_scores(column, label)
    )


def _without_one_models_parts(groups: dict[str, list[Field]], label: Field) -> dict[str, list[Field]]:
    """`prob_benign` and `prob_malignant` add up to 1, and `predicted_churn` may be cut from `predicted_risk`."""
    lone = {name: group[0] for name, group in groups.items() if name and len(group) == 1}
    numeric = {name: column for name, column in lone.items() if values.mostly_numbers(column)}
    shares = {name: column for name, column in numeric.items() if values.could_be_probability(column)}
    one_model = []
    if adding_up := [each for each in (numeric, shares) if _add_up(list(each.values()))]:
        one_model = list(adding_up[0])
    elif len(shares) == 1 and len(groups) == 2 and not label.is_vectors and len(label.levels[1]) == 2:
        others = [c for name, group in groups.items() if name not in shares for c in group]
        one_model = list(groups) if len(others) == 1 and _is_cut_from(others[0], *shares.values()) else []
    plain_columns = [column for name in dict.fromkeys(("", *one_model)) for column in groups.get(name, ())]
    rest = {name: group for name, group in groups.items() if name and name not in one_model}
    return {"": plain_columns, **rest} if plain_columns else rest


def _add_up(columns: list[Field]) -> bool:
    return len(columns) > 1 and values.are_shares(values.side_by_side(columns))


def _is_cut_from(prediction: Field, score: Field) -> bool:
    return (
        not prediction.is_vectors
        and len(prediction.levels[1]) <= 2
        and values.cuts(prediction.levels[0], values.output_numbers(score))
    )


def _by_values(evidence: Evidence) -> dict[str, Schema]:
    """Where no name says "prediction": the columns that look like the label, or like its probability."""
    label = evidence.label
    if any(evidence.candidates("prediction", (*names.PREDICTION, *names.SCORE))) or label.is_vectors:
        return {}
    rest = [
        column
        for column in evidence.open_to("prediction")
        if not names.matches(
            column.name, (names.ROW_INDEX, names.NAMED_ROW_INDEX, names.IDENTIFIER, names.PATH, names.DERIVED)
        )
    ]
    if any(names_a_class(column, label) for column in rest):
        return {}
    alike = [column for column in rest if reading_of(column.name).kind != "truth" and _could_predict(column, label)]
    if len(alike) > 1 and all(map(values.could_be_probability, alike)) and _add_up(alike):
        return {}
    if not any(_follows(column, label) for column in alike):  # features of 0 and 1 look like labels too
        return {}
    is_alone = sum(column.is_numeric or column in alike for column in rest) == 1
    if len(alike) == 1 and not (is_alone or names.MODEL_NAME.search(alike[0].key) or evidence.settings.model):
        return {}
    return {
        column.name: claim(column, "prediction", "its values are like the labels")
        + leave_out([other for other in alike if other is not column], OTHERS)
        + Schema(model=column.name)
        + assume(f"{quote(column.name)} is read as the prediction, going by its values; --prediction changes it.")
        for column in alike
    }


def _could_predict(column: Field, label: Field) -> bool:
    if column.is_vectors or values.same_partition(column, label):
        return False
    return (len(label.levels[1]) == 2 and values.could_be_probability(column)) or resembles(column, label)


def _follows(column: Field, label: Field) -> bool:
    """With two classes, whether it is clearly related to the label. Other values resemble only by design."""
    if len(class_levels(label)) != 2:
        return True
    own = values.output_numbers(column) if values.mostly_numbers(column) else column.levels[0]
    return bool(abs(pd.DataFrame({"own": own, "true": label.levels[0]}).corr().to_numpy()[0, 1]) > RELATED)

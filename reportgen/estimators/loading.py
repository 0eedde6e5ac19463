"""From a fitted model and its splits to a Run that can also explain rows. Nothing about a column is guessed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import sklearn

from reportgen.core.errors import InputError
from reportgen.core.records import History
from reportgen.core.run import Run
from reportgen.core.settings import Settings, did_you_mean
from reportgen.custom import USER_CODE
from reportgen.estimators.columns import as_fitted
from reportgen.estimators.conversion import Layout
from reportgen.estimators.data import Data, is_text, read_split, with_label
from reportgen.estimators.embeddings import is_embedding, set_apart
from reportgen.estimators.explain import ModelExplainer
from reportgen.estimators.history import history_of
from reportgen.estimators.meaning import Meaning, meaning_of
from reportgen.estimators.params import params_of
from reportgen.estimators.predictor import Answer, Predictor
from reportgen.estimators.records import coefficients_of, ranking_metric, trials_of
from reportgen.inputs.build import build_run
from reportgen.inputs.origin import index_origin
from reportgen.inputs.records.side_tables import read_side_table
from reportgen.study import Study
from reportgen.study.attribution.explainer import Attribution, Explainer
from reportgen.study.attribution.sources import source_of
from reportgen.tasks.scored import Scored

_FOR_TABLES = ("prediction", "score", "split", "model")


@dataclass(frozen=True, eq=False)
class Loaded:
    run: Run
    parts: dict[str, Any]  # the tables that the run was built from
    data: dict[str, Data]  # the splits as the model takes them
    meaning: Meaning


def load_estimator(
    model: Any, splits: Mapping[str, Any], feature_names: Sequence[str] | None, settings: Settings
) -> Loaded:
    if named := [option for option in _FOR_TABLES if getattr(settings, option) is not None]:
        raise InputError(f"{named[0]} is for tables of predictions, but here the model gives them. Leave it out.")
    predictor = Predictor(model, feature_names)
    splits, embeddings = set_apart(splits)
    data = explained = _read_splits(predictor, splits, settings.label)
    name, search, params = type(predictor.final).__name__, predictor.search, params_of(predictor)
    if predictor.steps and any(isinstance(split.X, list) and not is_text(split.X) for split in data.values()):
        predictor, explained = _past_the_steps(predictor, data)
    asked = {key: _ask(predictor, key, split) for key, split in explained.items()}
    # Nothing may depend on the answers for a sealed split, not even the list of classes.
    unsealed = [key for key in asked if key != "test" or not settings.seal_test] or ["test"]
    meaning = meaning_of(predictor.adapter, data, [asked[key][1] for key in unsealed], settings)
    embedded = feature_names is None and all(is_embedding(split.X) for split in explained.values())
    layout = Layout(predictor, meaning, settings, embedded)
    for key, split in explained.items():
        layout.add(key, split, *asked[key])
    parts = layout.parts() | embeddings
    weighs_words = is_text(split.X) and "feature_names" in parts
    if weighs_words or not (
        predictor.steps or embedded
    ):  # otherwise the coefficients are not those of the run's features
        parts["coefficients"] = coefficients_of(predictor.final, predictor.names_of(split.X, asked[key][0]), meaning)
    del asked
    if search is not None:
        parts["search"] = trials_of(search)
        settings = replace(settings, search_metric=settings.search_metric or ranking_metric(search))
    run = _with_indexes(build_run(parts, layout.schema(), settings), splits)
    if run.coefficients is not None and not _coefficients_hold(run):
        run, parts["coefficients"] = replace(run, coefficients=None), None
    if log := predictor.adapter.log():
        parts["history"], notes = history_of(log, run)
        run = _with_history(run, parts["history"], notes)
    explains = not (embedded or meaning.task.has_label_sets)
    explain = _Guarded(ModelExplainer(predictor, meaning, explained, run)) if explains else None
    return Loaded(replace(run, name=name, explain=explain, params=params), parts, data, meaning)


def _read_splits(predictor: Predictor, splits: Mapping[str, Any], label: str | None) -> dict[str, Data]:
    data = {}
    for name, given in splits.items():
        if given is not None:
            split = read_split(name, given)
            with predictor.blamed(name):
                data[name] = with_label(as_fitted(predictor, name, split), label)
    labelled = {name: split for name, split in data.items() if split.y is not None}
    if not labelled:
        others = [str(column) for split in data.values() for column in split.others]
        hint = f" label names {label!r}, which is no other column.{did_you_mean(label, others)}" if label else ""
        raise InputError(f"No split has labels.{hint} Pass at least one of train, val and test as a tuple (X, y).")
    wanted = next(iter(labelled.values())).label_names
    return data | {name: _in_label_order(name, split, wanted) for name, split in labelled.items()}


def _in_label_order(name: str, split: Data, wanted: tuple[str, ...]) -> Data:
    if split.label_names == wanted or split.y is None:
        return split
    if sorted(split.label_names) == sorted(wanted):
        return replace(split, y=split.y[:, [split.label_names.index(label) for label in wanted]], label_names=wanted)
    raise InputError(f"{name}: y has other columns than in the split before it. Pass y in one form for all splits.")


def _past_the_steps(predictor: Predictor, data: Mapping[str, Data]) -> tuple[Predictor, dict[str, Data]]:
    """Dictionaries and other objects have no features until the pipeline has made some."""
    made = {}
    for name, split in data.items():
        with predictor.blamed(name):
            made[name] = replace(split, X=predictor.transform(split.X))
    return Predictor(predictor.final, predictor.names_of(split.X, made[name].X)), made


def _ask(predictor: Predictor, name: str, split: Data) -> tuple[Any, Answer]:
    with predictor.blamed(name):
        transformed, answer = predictor.ask(split.X)
    if len(answer.outputs) != split.rows:
        kind = type(predictor.model).__name__
        raise InputError(f"The {kind} gave {len(answer.outputs):,} predictions for the {split.rows:,} rows of {name}.")
    # Only a text's words are needed later, and a dense copy of every split would be costly to hold.
    return transformed if is_text(split.X) else split.X, answer


def _with_indexes(run: Run, given: Mapping[str, Any]) -> Run:
    """A listed row is found by its index in X, or else in y."""
    splits = dict(run.splits)
    for name, split in run.splits.items():
        items = given[name] if isinstance(given.get(name), tuple) else (given.get(name),)
        indexes = [
            item.index for item in items if isinstance(item, pd.DataFrame | pd.Series) and len(item) == split.rows
        ]
        splits[name] = replace(split, origin=index_origin(indexes[0]) if indexes else None)
    return replace(run, splits=splits)


def _coefficients_hold(run: Run) -> bool:
    """Not where the scores come from something more, such as an SVM's calibration."""
    study = Study(replace(run, settings=replace(run.settings, metric=None)))
    return not study.scored or not source_of(run, run.splits[study.search_split], study.searched()).mismatch


def _with_history(run: Run, log: Mapping[str, Any] | None, notes: tuple[str, ...]) -> Run:
    history = read_side_table("history", [log], run.settings) if log else None
    assert history is None or isinstance(history, History)
    schema = replace(run.schema, assumptions=(*run.schema.assumptions, *notes))
    return replace(run, history=history, schema=schema, assumptions=(*run.assumptions, *notes))


class _Guarded:
    """Calls the model from the analyzers' threads one at a time, under the caller's scikit-learn configuration."""

    def __init__(self, explainer: ModelExplainer) -> None:
        self._explainer, self._configuration = explainer, sklearn.get_config()

    def __call__(self, split: str, scored: Scored) -> Explainer:
        with USER_CODE, sklearn.config_context(**self._configuration):
            chosen = self._explainer.choose(split, scored)

        def explain(rows: Scored) -> Attribution:
            with USER_CODE, sklearn.config_context(**self._configuration):
                return chosen.explain(rows)

        return replace(chosen, explain=explain)

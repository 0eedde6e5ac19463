"""From a fitted model and its splits to a Run that can also explain rows and report refits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sklearn

from reportgen.core.errors import InputError
from reportgen.core.run import Run
from reportgen.core.settings import Settings
from reportgen.custom import USER_CODE
from reportgen.estimators.conversion import parts_of, settings_for
from reportgen.estimators.data import Data, is_text, read_split
from reportgen.estimators.explain import ModelExplainer
from reportgen.estimators.predictor import Predictor
from reportgen.inputs import load_run
from reportgen.study import Study
from reportgen.study.attribution.explainer import Attribution, Explainer
from reportgen.study.attribution.sources import source_of
from reportgen.tasks.scored import Scored


def load_estimator(
    model: Any, splits: Mapping[str, Any], feature_names: Sequence[str] | None, settings: Settings
) -> tuple[Run, dict[str, Any], dict[str, Data]]:
    """The run, the parts that it was read from, and the splits as the model takes them."""
    predictor = Predictor(model, feature_names)
    data = {
        name: read_split(name, given, predictor.input_columns, settings.label)
        for name, given in splits.items()
        if given is not None
    }
    if all(split.y is None for split in data.values()):
        raise InputError("No split has labels. Pass at least one of train, val and test as a tuple (X, y).")
    settings, explained = settings_for(predictor, data, settings), data
    name, search = type(predictor.final).__name__, predictor.search
    if predictor.steps and any(_is_records(split.X) for split in data.values()):
        # Dictionaries and other objects have no features until the pipeline has made some.
        explained = {key: replace(split, X=predictor.transform(split.X)) for key, split in data.items()}
        first = next(iter(data))
        predictor = Predictor(predictor.final, predictor.names_of(data[first].X, explained[first].X))
    parts = parts_of(search, predictor, explained, settings)
    run = load_run(parts, settings)
    others = tuple(dict.fromkeys(column for split in run.splits.values() for column in split.features))
    if others and not run.features_declared:  # the model saw none of them
        run = load_run(parts, replace(settings, context=(*settings.context, *others)))
    if run.coefficients is not None and not _coefficients_hold(run):
        del parts["coefficients"]
        run = replace(run, coefficients=None)
    # The score columns are our own making, so the user has no use for their names.
    said = [text for text in run.assumptions if not text.startswith("The scores in ")]
    if settings.seal_test and getattr(predictor.final, "evals_result_", None):
        said.append("The model's training history is left out, because an evaluation set may be the sealed test split.")
    explain = _Guarded(ModelExplainer(predictor, explained, run))
    return replace(run, name=name, assumptions=tuple(said), explain=explain), parts, data


def _is_records(X: Any) -> bool:
    return isinstance(X, list) and not is_text(X)


def _coefficients_hold(run: Run) -> bool:
    """Not where the scores come from something more, such as an SVM's calibration."""
    study = Study(replace(run, settings=replace(run.settings, metric=None)))
    return not study.scored or not source_of(run, run.splits[study.search_split], study.searched()).mismatch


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

"""Rows with the same inputs and different labels."""

from __future__ import annotations

import numpy as np
import pandas as pd

from reportgen.core.run import is_present
from reportgen.study import Study
from reportgen.study.identity import RowKeys
from reportgen.tasks.regression import RMSE
from reportgen.tasks.scored import Scored

NOISE = 3  # times the RMSE: twins whose measurements are closer show noise, not a mistake
SAME_OUTPUT = 1e-5  # as a share of the outputs' range; batches and single precision move a score by less


def conflicting_rows(study: Study) -> int | None:
    found = conflicts(study)
    return None if found is None else len(found)


def conflicts(study: Study) -> pd.Index | None:
    """The split and the row of each. None where the run cannot show that rows which look alike had the same inputs."""
    by_kind = {keys.compared: keys for keys in study.row_keys}
    keys = by_kind.get("features") or by_kind.get("text")
    if keys is None:
        return None
    declared, searched = study.run.features_declared, study.searched()
    has_scores = _scores(searched) is not None
    # Equal hard labels prove little, so the text must be all that the files held.
    if not (declared or has_scores or (keys.compared == "text" and not study.run.left_out)):
        return None
    repeated = {name: _repeated(study, keys, name) for name in keys.codes if declared or name in study.scored}
    if not (frames := {name: frame for name, frame in repeated.items() if frame is not None}):
        return None
    rows = pd.concat(frames)
    sets = rows.groupby("key")
    spread = sets.max() - sets.min()
    tolerance = NOISE * RMSE.point(searched) if study.task.has_quantity else 0
    conflicting = spread.label > tolerance
    if not declared:
        # Leftover columns may not be all of the inputs. A model that tells two rows apart saw something more.
        told_apart = ~(spread.output <= SAME_OUTPUT * np.ptp(_output(searched)))
        if told_apart.any() and not has_scores:
            return None
        conflicting &= ~told_apart
    return rows.index[rows.key.isin(conflicting.index[conflicting])]


def _scores(rows: Scored) -> np.ndarray | None:
    return rows.prediction if rows.task.has_quantity else rows.task.shown_scores(rows)


def _output(rows: Scored) -> np.ndarray:
    scores = _scores(rows)
    return (rows.prediction if scores is None else scores).astype(float)


def _repeated(study: Study, keys: RowKeys, name: str) -> pd.DataFrame | None:
    """The split's labelled rows that recur, in any split, and are too detailed to coincide by chance."""
    split, codes = study.run.splits[name], keys.codes[name]
    if split.label is None:
        return None
    repeated = sum(np.bincount(each + 1, minlength=keys.count + 1)[1:] for each in keys.codes.values()) > 1
    # Short texts recur by chance too, but the same words should still get the same label.
    repeated &= keys.distinctive | (keys.compared == "text")
    kept = np.append(repeated, False)[codes] & is_present(split.label)
    output = np.full(split.rows, np.nan)
    if not study.run.features_declared:
        output[study.scored[name].rows] = _output(study.scored[name])
        kept &= ~np.isnan(output)
    columns = {"key": codes, "label": split.label.astype(float), "output": output}
    return pd.DataFrame({column: values[kept] for column, values in columns.items()}, np.flatnonzero(kept))

"""Labels worth a second look: those the model firmly contradicts, and identical rows labelled differently."""

from __future__ import annotations

import numpy as np
from scipy.special import pdtrc

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Block, Example, Examples, Series, XYChart
from reportgen.core.report import Finding
from reportgen.core.run import is_present
from reportgen.stats.expectation import typical_error
from reportgen.study import Study
from reportgen.study.sample import MOST_ROWS, sample_rows
from reportgen.tasks.scored import Scored
from reportgen.wording import percent, plural, shorten, split_name

MOST_LISTED, MOST_SHOWN, FEWEST = 100, 10, 5
UNLIKELY = (0.002, 0.01, 0.05, 0.1)  # probabilities of the given label
NOTE_ALPHA = 0.002
WILD = 12  # times the typical error, which is about eight standard deviations


def analyze(study: Study) -> Result:
    scored, split = study.searched(), split_name(study.search_split)
    doubt = _doubt(scored)
    conflicts = _conflicts(study)
    if doubt is None and conflicts is None:
        raise Skipped("Supply scores or probabilities; hard labels cannot say which errors are confident.")
    suspects = _suspects(study, scored, doubt)
    surprise, counts = _surprise(scored)
    conflict = f"{plural(conflicts, 'row')} have an identical twin with another label" if conflicts else ""
    claims = list(filter(None, [surprise, conflict]))
    findings = []
    if claims:
        alternative = ", or the model overconfident" if surprise and scored.classes else ""
        findings.append(
            Finding(
                "suspect-labels",
                "note",
                f"Some labels may be wrong{alternative}: {'; '.join(claims)}.",
                "Review the top suspects; if many are mislabelled, check the training labels the same way.",
                evidence={"conflicting_rows": conflicts, **counts},
                explained_by=["reversed-scores"],
            )
        )
    blocks: list[Block] = [_chart(study, scored)] if surprise and scored.classes else []
    # Without a sign of wrong labels, the table would only repeat the worst errors.
    if surprise and (shown := [suspect for suspect in suspects[:MOST_SHOWN] if suspect.label != suspect.prediction]):
        listed = f"The JSON report lists {len(suspects)}." if len(suspects) > len(shown) else ""
        label = "Probability of the given label" if scored.classes else "Error"
        blocks.append(Examples(f"The likeliest wrong labels on {split}", shown, label, listed))
    return Result(
        findings[0].title if findings else f"No more {split} labels look wrong than the model's uncertainty explains.",
        findings[0].advice if findings else "To review some anyway, take the ranking in the JSON report.",
        blocks,
        findings,
        {"conflicting_rows": conflicts, **counts},
        {"suspects": [{"row": s.row, "label": s.label, "prediction": s.prediction} for s in suspects]},
    )


def _doubt(scored: Scored) -> np.ndarray | None:
    """Higher where the given label is less believable."""
    if not scored.classes:
        return scored.loss
    if scored.scores is None:
        return None if scored.confidence is None else np.where(scored.correct, -scored.confidence, scored.confidence)
    if scored.probabilities:
        return -scored.label_probability
    if scored.task == "multiclass":
        return scored.scores.max(axis=1) - scored.label_probability
    called = scored.scores[scored.prediction == 1]
    return np.where(scored.label == 1, -1, 1) * (scored.scores - (called.min() if len(called) else scored.scores.max()))


def _suspects(study: Study, scored: Scored, doubt: np.ndarray | None) -> list[Example]:
    if doubt is None:
        return []
    stated = scored.probabilities and scored.scores is not None
    eligible = np.flatnonzero(doubt > -0.9 if stated else doubt > 0)
    if len(eligible) > MOST_LISTED:
        eligible = eligible[doubt[eligible] >= np.partition(doubt[eligible], -MOST_LISTED)[-MOST_LISTED]]
    ranked = eligible[np.argsort(-doubt[eligible], kind="stable")[:MOST_LISTED]]
    return [_example(study, scored, index, abs(float(doubt[index]))) for index in ranked]


def _example(study: Study, scored: Scored, index: int, score: float) -> Example:
    split, classes, row = study.run.splits[study.search_split], study.run.classes, int(scored.rows[index])
    label, prediction = (classes[v[index]] if classes else float(v[index]) for v in (scored.label, scored.prediction))
    id = None if split.ids is None else str(split.ids.iloc[row])
    text = None if split.text is None else split.text.iloc[row]
    pieces = [(shorten(text, 300), 0.0)] if isinstance(text, str) else []
    return Example(row, "suspect label", label, prediction, score, id, text=pieces)


def _unlikely_labels(scored: Scored) -> list[tuple[float, int, float]]:
    """Per cut: the rows whose label got less probability than that, and how many the model itself expects."""
    assert scored.scores is not None
    small = np.minimum(scored.scores, 1 - scored.scores) if scored.task == "binary" else scored.scores
    small = small[small < UNLIKELY[-1]]
    return [
        (cut, int(np.count_nonzero(scored.label_probability < cut)), float(small.sum(where=small < cut, dtype=float)))
        for cut in UNLIKELY
    ]


def _surprise(scored: Scored) -> tuple[str, dict[str, float]]:
    if not scored.classes:
        rows = scored.take(sample_rows(len(scored), MOST_ROWS))
        wild = rows.loss > WILD * typical_error(rows.prediction, rows.loss)
        claim = f"{percent(wild.mean())} of them are over {WILD} times as far from the prediction as is usual"
        return claim if wild.sum() >= FEWEST and wild.mean() >= 0.01 else "", {"contradicted_share": float(wild.mean())}
    if scored.scores is None or not scored.probabilities:
        return "", {}
    tests = [
        (float(pdtrc(max(seen - 1, 0), expected)), cut, seen, expected)
        for cut, seen, expected in _unlikely_labels(scored)
    ]
    clear = [test for test in tests if test[0] < NOTE_ALPHA and test[2] >= max(FEWEST, 1.5 * test[3])]
    _, cut, seen, expected = min(clear or tests)
    claim = f"the model gives {seen:,} of them under {percent(cut)} probability, where it expects {expected:,.0f}"
    return claim if clear else "", {"contradicted_rows": seen, "expected_rows": expected, "below_probability": cut}


def _conflicts(study: Study) -> int | None:
    """Rows, in any split, that are too detailed to coincide by chance and yet differ in their label."""
    # Twins whose measurements differ about as much as the model errs show noise, not a mistake.
    counts, tolerance = [], 0.0 if study.run.classes else 3 * (study.estimate(study.search_split, "rmse").value or 0)
    for keys in study.row_keys:
        labels = {name: label for name in keys.codes if (label := study.run.splits[name].label) is not None}
        if not labels:
            continue
        codes, label = np.concatenate([keys.codes[name] for name in labels]), np.concatenate(list(labels.values()))
        repeated = np.bincount(codes + 1, minlength=keys.count + 1)[1:] > 1
        # Short texts recur by chance too, but the same words should still get the same label.
        repeated &= keys.distinctive | (keys.compared == "text")
        kept = np.flatnonzero(repeated[codes] & (codes >= 0) & is_present(label))
        codes, label = codes[kept], label[kept]
        some_label = np.zeros(keys.count, label.dtype)
        some_label[codes] = label
        counts.append(int(np.count_nonzero(np.isin(codes, codes[np.abs(label - some_label[codes]) > tolerance]))))
    return max(counts, default=None)


def _chart(study: Study, scored: Scored) -> XYChart:
    cuts, seen, expected = zip(*_unlikely_labels(scored), strict=True)
    return XYChart(
        "More labels are firmly contradicted than the model expects",
        "Probability given to the label, at most",
        "Rows",
        [Series(study.search_split, cuts, seen, "dotted"), Series("expected", cuts, expected, "guide")],
        x_scale="log",
    )


ANALYZER = Analyzer(
    "labels",
    "Suspect labels",
    "Rows are ranked by how firmly the model contradicts their label. That marks a wrong label or an overconfident "
    "model, and only reading the row tells which.",
    analyze,
    raises=["suspect-labels"],
)

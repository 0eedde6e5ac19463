"""Labels that the model firmly contradicts, and whether anything shows that the labels are at fault."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import pdtrc

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.failures.twins import conflicting_rows, conflicts
from reportgen.core.blocks import Block, Examples, Series, XYChart
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding, Section
from reportgen.core.rows import Flag
from reportgen.core.run import MISSING
from reportgen.stats.expectation import recalibrated, typical_error
from reportgen.stats.pieces import row_blocks
from reportgen.study import Study
from reportgen.study.attribution.worst import highest
from reportgen.study.examples import example_of, id_of, place_of
from reportgen.study.sample import MOST_ROWS
from reportgen.study.small_groups import parts_few
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, percent, plural, split_name

UNLIKELY = (0.002, 0.01, 0.05, 0.1)  # probabilities of the given label
# Contradicted labels must be this many, this many times what the model expects, and this unlikely by luck.
FEWEST, LEAST_RATIO, NOTE_ALPHA = 5, 1.5, 0.002
WILD, LEAST_WILD_SHARE = 12, 0.01  # times the typical error, which is about eight standard deviations
ENOUGH_ROWS = 100  # with fewer, one label in twenty could be wrong and not reach FEWEST
BELIEVED = 0.9  # a label with more probability than this is not ranked
MOST_LISTED, MOST_SHOWN, MOST_CELLS = 100, 10, 300_000


@dataclass(frozen=True)
class Contradictions(Record):
    conflicting_rows: int | None = None
    contradicted_share: float | None = optional()  # of a regression's rows
    contradicted_rows: int | None = optional()
    expected_rows: float | None = optional()
    below_probability: float | None = optional()
    beyond_overconfidence: bool | None = optional()


@dataclass(frozen=True)
class Suspect(Record):
    row: int
    label: str | float
    prediction: str | float
    id: str | None
    place: str


@dataclass(frozen=True)
class Ranking(Record):
    suspects: Sequence[Suspect]


@dataclass(frozen=True, order=True)
class Tail:
    """The rows whose label got less probability than `cut`, and how many the model itself expects."""

    p_value: float
    cut: float
    seen: int
    expected: float

    @property
    def is_heavy(self) -> bool:
        return self.p_value < NOTE_ALPHA and self.seen >= max(FEWEST, LEAST_RATIO * self.expected)


def analyze(study: Study) -> Result:
    scored, split = study.searched(), split_name(study.search_split)
    doubt, conflicting = _doubt(scored), conflicting_rows(study)
    if doubt is None and conflicting is None:
        raise Skipped("Supply scores or probabilities; hard labels cannot say which errors are confident.")
    tails = []
    if scored.scores is not None and scored.probabilities:
        tails = _tails(scored.scores, scored.label_probability, scored.weight)
    surprise, measured = _wild_errors(scored) if scored.task.has_quantity else _heavy_tail(scored, tails)
    measured = replace(measured, conflicting_rows=conflicting)
    ranked = _ranked(scored, doubt)
    ranking = Ranking([_suspect(study, scored, place) for place in ranked])
    if surprise or conflicting:
        finding = _finding(study, surprise, measured)
        blocks = _blocks(study, tails, ranked, doubt) if surprise and doubt is not None else []
        return Result(finding.title, finding.advice, blocks, [finding], measured, ranking)
    if not (tails or scored.task.has_quantity):
        verdict = "Without probabilities, nothing says how many confident errors to expect."
    elif len(scored) < ENOUGH_ROWS:
        verdict = f"{plural(len(scored), f'{split} row')} are too few to show whether labels are wrong."
    else:
        verdict = f"The model contradicts no more {split} labels than its own uncertainty explains."
        return Result(verdict, values=measured, private_values=ranking, outcome="passed")
    return Result(verdict, values=measured, private_values=ranking, outcome="unclear")


def _is_wild(rows: Scored) -> np.ndarray:
    return rows.loss > WILD * typical_error(rows.prediction, rows.loss)


def _wild_errors(scored: Scored) -> tuple[str, Contradictions]:
    wild = _is_wild(scored.sample(MOST_ROWS))
    share = float(wild.mean())
    claim = f"{percent(share)} of labels are over {WILD} times as far from the prediction as is usual"
    return claim if wild.sum() >= FEWEST and share >= LEAST_WILD_SHARE else "", Contradictions(contradicted_share=share)


def _heavy_tail(scored: Scored, tails: list[Tail]) -> tuple[str, Contradictions]:
    if not tails:
        return "", Contradictions()
    tail = min([tail for tail in tails if tail.is_heavy] or tails)
    measured = Contradictions(contradicted_rows=tail.seen, expected_rows=tail.expected, below_probability=tail.cut)
    if not tail.is_heavy:
        return "", measured
    claim = (
        f"the model is confidently wrong more often than its probabilities allow: it gives {tail.seen:,} labels "
        f"under {percent(tail.cut)} probability, where it expects {tail.expected:,.0f}"
    )
    return claim, replace(measured, beyond_overconfidence=_survives_recalibration(scored))


def _tails(scores: np.ndarray, label_probability: np.ndarray, weight: np.ndarray) -> list[Tail]:
    """What is expected is counted in rows that weigh as those seen do: a sample may hold more of a rare class."""
    small = np.minimum(scores, 1 - scores)[:, None] if scores.ndim == 1 else scores
    blocks, tails = [(small[block], weight[block]) for block in row_blocks(small)], []
    for cut in UNLIKELY:
        seen = weight[label_probability < cut]
        like = seen if len(seen) else weight
        expected = sum(float((own @ (block * (block < cut))).sum()) for block, own in blocks) / like.mean()
        draws_a_row = like.mean() ** 2 / (like**2).mean()  # uneven weights make the rows count for fewer
        p_value = pdtrc(max(round(len(seen) * draws_a_row) - 1, 0), expected * draws_a_row)
        tails.append(Tail(float(p_value), cut, len(seen), float(expected)))
    return tails


def _survives_recalibration(scored: Scored) -> bool:
    """Overconfidence and a wrong base rate go with a temperature and a shift. Labels swapped at random do not."""
    rows = scored.sample(MOST_CELLS // scored.classes)
    assert rows.scores is not None
    stated = np.column_stack([1 - rows.scores, rows.scores]) if rows.scores.ndim == 1 else rows.scores
    mended = recalibrated(stated, rows.label)
    # The shift has fitted the classes' shares of these rows, whatever their weights.
    tails = _tails(mended, mended[np.arange(len(rows)), rows.label], np.ones(len(rows)))
    return any(tail.is_heavy for tail in tails)


def _finding(study: Study, surprise: str, measured: Contradictions) -> Finding:
    sentences, causes = [], ["reversed-scores", "permuted-classes", "prediction-mismatch"]
    if measured.conflicting_rows:
        sentences.append(
            f"{plural(measured.conflicting_rows, 'row')} have a twin with the same inputs and another label."
        )
    if surprise:
        sentences.append(f"{capital(surprise)}.")
    if measured.beyond_overconfidence:
        sentences.append("Overconfidence alone does not explain it.")
    if measured.conflicting_rows:
        advice = "Give each set of twins one label, or add the input that tells them apart."
    elif measured.beyond_overconfidence or study.task.has_quantity:
        advice = (
            "Wrong labels would do this, and so would a cause that the features miss. Where labels are judged or typed "
            "in, audit those that the model contradicts most; a recorded event is rarely mislabelled."
        )
    else:
        advice = (
            "Recalibrate the probabilities. Overconfidence would explain this, so it is no evidence against the labels."
        )
        causes += ["miscalibrated", "overfit", "label-shift"]
    return Finding("suspect-labels", "note", " ".join(sentences), advice, evidence=measured, explained_by=causes)


def _doubt(scored: Scored) -> np.ndarray | None:
    """Higher where the given label is less believable."""
    if scored.task.has_quantity:
        return scored.loss
    if scored.scores is None:
        return None if scored.confidence is None else np.where(scored.correct, -scored.confidence, scored.confidence)
    if scored.probabilities:
        return -scored.label_probability
    if scored.scores.ndim == 2:
        return scored.scores.max(axis=1) - scored.label_probability
    called = scored.scores[scored.prediction == 1]
    return np.where(scored.label == 1, -1, 1) * (scored.scores - (called.min() if len(called) else scored.scores.max()))


def _ranked(scored: Scored, doubt: np.ndarray | None) -> np.ndarray:
    """The places of the least believable labels."""
    if doubt is None:
        return np.zeros(0, np.intp)
    stated = scored.probabilities and scored.scores is not None
    return highest(scored, doubt, np.flatnonzero(doubt > (-BELIEVED if stated else 0)), MOST_LISTED)


def _suspect(study: Study, scored: Scored, place: int) -> Suspect:
    classes = study.run.classes
    label, prediction = (study.task.written(side[place], classes) for side in (scored.label, scored.prediction))
    split, row = study.run.splits[study.search_split], int(scored.rows[place])
    return Suspect(split.input_row(row), label, prediction, id_of(split, row), place_of(split, row))


def _blocks(study: Study, tails: list[Tail], ranked: np.ndarray, doubt: np.ndarray) -> list[Block]:
    blocks: list[Block] = []
    scored = study.searched()
    seen, expected = [tail.seen for tail in tails], [tail.expected for tail in tails]
    if tails and not (study.settings.redact and parts_few(np.diff(seen, prepend=0))):
        series = [Series(study.search_split, UNLIKELY, seen, "dotted"), Series("expected", UNLIKELY, expected, "guide")]
        title = "More labels are firmly contradicted than the model expects"
        blocks.append(XYChart(title, "Probability given to the label, at most", "Rows", series, x_scale="log"))
    shown = [
        example_of(
            study, study.search_split, scored.rows[place], "contradicted label", _shown_doubt(scored, doubt[place])
        )
        for place in ranked[:MOST_SHOWN]
        if not scored.correct[place]
    ]
    if shown:
        title = f"The {split_name(study.search_split)} labels that the model contradicts most"
        listed = f"The JSON report lists {len(ranked)}." if len(ranked) > len(shown) else ""
        blocks.append(Examples(title, shown, "Probability of the given label", listed))
    return blocks


def _shown_doubt(scored: Scored, doubt: float) -> float | None:
    """A regression's rows show their error instead."""
    return None if scored.task.has_quantity else abs(float(doubt))


def flags(study: Study, section: Section) -> list[Flag]:
    codes = {}
    for name in study.held_out:
        if (contradicted := _contradicted(study.scored[name])) is not None:
            codes[name] = np.full(study.run.splits[name].rows, MISSING)
            codes[name][study.scored[name].rows] = contradicted
    if section.values.get("conflicting_rows") and (twins := conflicts(study)) is not None:
        for name, split in study.run.splits.items():
            rows = twins.get_level_values(1)[twins.get_level_values(0) == name]
            codes.setdefault(name, np.full(split.rows, MISSING))[rows] = True
    return [Flag("suspect_label", codes)]


def _contradicted(scored: Scored) -> np.ndarray | None:
    """Per row, whether the model firmly contradicts its label; None where its outputs cannot be firm."""
    if scored.task.has_quantity:
        return _is_wild(scored)
    if scored.scores is None or not scored.probabilities:
        return None if scored.confidence is None else ~scored.correct & (scored.confidence > 1 - UNLIKELY[-1])
    if scored.task.has_label_sets:
        return ((scored.label != scored.prediction) & (abs(scored.scores - scored.label) > 1 - UNLIKELY[-1])).any(
            axis=1
        )
    return ~scored.correct & (scored.label_probability < UNLIKELY[-1])


ANALYZER = Analyzer(
    "labels",
    "Contradicted labels",
    "A model that is sure and wrong may be overconfident, may lack a feature, or may have met a wrong label. Only the "
    "same inputs under different labels, or more such errors than overconfidence explains, point at the labels.",
    analyze,
    raises=["suspect-labels"],
    needs=[needs.one_answer, needs.predictions],
    flags=flags,
)

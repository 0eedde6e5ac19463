"""Makes each table's runs once, and keeps them as folders of Parquet files that `reportgen build` can read."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from benchmarks.real.mistakes import MISTAKES
from benchmarks.real.models import MODELS, error_of, run_of
from benchmarks.real.splitting import honestly
from benchmarks.real.tables import Table

HONEST = "honest"
Frames = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Case:
    """Errors are on the test split: 1 - ROC AUC, 1 - balanced accuracy, or RMSE."""

    table: str
    task: str
    mistake: str  # or HONEST
    variant: str
    model: str
    reported_error: float
    true_error: float

    @property
    def name(self) -> str:
        return f"{self.table}/{self.mistake}.{self.variant}.{self.model}"

    @property
    def hidden_share(self) -> float:
        """Of the true error."""
        return 1 - self.reported_error / self.true_error if self.true_error else 0.0


def cases_of(table: Table, folder: Path) -> list[Case]:
    """The run of each is in `folder / case.name`. Delete a table's folder to have it made again."""
    index = folder / table.name / "cases.json"
    if not index.exists():
        cases = []
        for case, frames in _generated(table):
            (folder / case.name).mkdir(parents=True, exist_ok=True)
            for split, frame in frames.items():
                frame.to_parquet(folder / case.name / f"{split}.parquet", index=False)
            cases.append(asdict(case))
        index.write_text(json.dumps(cases, indent=1), encoding="utf-8")
    return [Case(**entry) for entry in json.loads(index.read_text(encoding="utf-8"))]


def _generated(table: Table) -> Iterator[tuple[Case, Frames]]:
    def case(mistake: str, variant: str, model: str, run: Frames, honest: Frames) -> tuple[Case, Frames]:
        errors = (error_of(frames["test"], table.task) for frames in (run, honest))
        return Case(table.name, table.task, mistake, variant, model, *errors), run

    for model in MODELS:
        run = run_of(honestly(table, table.X), model, table.task)
        yield case(HONEST, "plain", model, run, run)
    for name, mistake in MISTAKES.items():
        if not mistake.suits(table):
            continue
        start = zlib.crc32(f"{table.name} {name}".encode())  # the variants take turns with the models
        for place, (variant, make) in enumerate(mistake.variants.items()):
            protocols = make(table)
            for turn in range(mistake.models if protocols else 0):
                model = MODELS[(start + place * mistake.models + turn) % len(MODELS)]
                leaky, honest = (run_of(splits, model, table.task) for splits in protocols or ())
                yield case(name, variant, model, leaky, honest)
                # The same technique done properly is the likeliest to be accused.
                if place == turn == 0 and mistake.has_proper_use:
                    yield case(HONEST, name, model, honest, honest)

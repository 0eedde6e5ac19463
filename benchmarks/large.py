"""Time and memory past the row limit, as a Markdown table. Each synthetic run is deleted once it is measured.

python -m benchmarks.large FOLDER [ROWS...]    50 and 100 million rows by default; 40 bytes of disk a row
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.speed import watched

PIECE, FEATURES, ROWS_PER_USER = 1_000_000, 6, 20
SHARES = {"train": 0.8, "val": 0.2}


def piece(start, rows):
    """A calibrated model of users' rows, with about 2% positives."""
    rng = np.random.default_rng(start)
    ids = np.arange(start, start + rows)
    features = rng.standard_normal((FEATURES, rows), dtype=np.float32)
    score = 1 / (1 + np.exp(4.5 - features[0] - features[1] / 2))
    columns = {f"x{i}": values for i, values in enumerate(features)}
    label = (rng.random(rows) < score).astype(np.int8)
    return pa.table({"id": ids, "user_id": ids // ROWS_PER_USER, **columns, "y_true": label, "y_score": score})


def write_run(folder, rows):
    """Returns the Brier score over every validation row."""
    start, squares = 0, dict.fromkeys(SHARES, 0.0)
    for split, share in SHARES.items():
        end = start + round(rows * share)
        with pq.ParquetWriter(folder / f"{split}.parquet", piece(0, 1).schema, use_dictionary=False) as writer:
            for first in range(start, end, PIECE):
                writer.write_table(table := piece(first, min(PIECE, end - first)))
                errors = table["y_score"].to_numpy().astype(float) - table["y_true"].to_numpy()
                squares[split] += errors @ errors / (end - start)
        start = end
    return squares["val"]


def measure(root, rows):
    root.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=root) as name:
        (run := Path(name, "run")).mkdir()
        exact = write_run(run, rows)
        page, data = Path(name, "report.html"), Path(name, "report.json")
        seconds, memory, code = watched([sys.executable, "-m", "reportgen", "build", run, "-o", page, "-o", data])
        assert code == 0
        report = json.loads(data.read_text())
    sampled = sum(split["rows"] for split in report["splits"].values())
    brier = report["splits"]["val"]["metrics"]["brier"]
    estimate = f"{brier['value']:.5f} ({brier['low']:.5f} to {brier['high']:.5f})"
    findings = ", ".join(finding["id"] for finding in report["findings"]) or "none"
    print(f"| {rows:,} | {sampled:,} | {seconds:.0f} | {memory:.2f} | {estimate} | {exact:.5f} | {findings} |")


if __name__ == "__main__":
    print("| rows | sampled | seconds | peak GiB | Brier score | over all rows | findings |\n" + "|---" * 7 + "|")
    for count in sys.argv[2:] or (50_000_000, 100_000_000):
        measure(Path(sys.argv[1]), int(count))

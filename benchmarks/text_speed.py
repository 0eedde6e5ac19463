"""What embeddings cost in CPU time: python -m benchmarks.text_speed FOLDER [ROWS]

Writes one synthetic run twice, with and without its embeddings, and builds each page.
"""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

CLASSES, WIDTH, SIGNAL = 10, 768, 0.12  # the model is right on about 94% of rows
SPLITS = {"train": 0.8, "val": 0.2}


def write_runs(root, rows):
    rng = np.random.default_rng(0)
    centres = SIGNAL * rng.standard_normal((CLASSES, WIDTH), np.float32)
    for split, share in SPLITS.items():
        label = rng.integers(CLASSES, size=round(share * rows))
        embeddings = centres[label] + rng.standard_normal((len(label), WIDTH), np.float32)
        table = pd.DataFrame(softmax(embeddings @ centres.T, axis=1)).add_prefix("prob_").assign(label=label)
        for name in ("without", "with"):
            (root / name).mkdir(parents=True, exist_ok=True)
            table.to_parquet(root / name / f"{split}.parquet")
        np.save(root / "with" / f"{split}_embeddings.npy", embeddings)


def cpu_seconds(run):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "reportgen", "build", run, "-o", run.with_suffix(".html")]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    root = Path(sys.argv[1])
    write_runs(root, int(sys.argv[2]) if sys.argv[2:] else 100_000)
    without, with_them = (np.median([cpu_seconds(root / name) for _ in range(3)]) for name in ("without", "with"))
    print(f"{without:.1f} s without embeddings, {with_them:.1f} s with them: {with_them / without:.1f} times")

import numpy as np
import pandas as pd

from reportgen.assembly.sections import section_of
from reportgen.core.report import Finding
from reportgen.outputs.json import _step
from tests.analyzers.failures.support import study_of


def thirds(frame):
    return dict(zip(("train", "val", "test"), (frame[start::3] for start in range(3)), strict=True))


def tried(module, source, *findings, **options):
    section = section_of(module.ANALYZER, study_of(source, **options), findings)
    assert section.status != "failed", section.reason
    return section


def found(id, **fields):
    return Finding(id, "warning", "Title.", "Advice.", **fields)


def followed(step, **scope):
    """Runs the step's `how`, as the JSON report gives it."""
    exec(_step(step)["how"], scope)
    return scope


def curved(rows=1800, seed=0):
    """A straight model of a bent truth, with a category and gaps."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    kind = rng.choice(["a", "b", "it's"], rows)
    label = 2 * x + z + x**2 + (kind == "a") + rng.normal(0, 0.7, rows)
    frame = pd.DataFrame({"x": x, "z": z, "kind": kind, "y_true": label, "y_pred": 2 * x + z + 1 + (kind == "a")})
    return frame.assign(z=frame.z.mask(rng.random(rows) < 0.02))

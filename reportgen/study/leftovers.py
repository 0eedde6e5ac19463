"""Whether the columns that were taken for features, since nothing declared any, look like the model's inputs."""

from __future__ import annotations

from reportgen.study.giveaways import unused_outcomes
from reportgen.study.mimicry import unexplained_by
from reportgen.study.remembered import per_study
from reportgen.study.study import Study

FEW_COLUMNS = 8  # a wider table is a table of features, even if an imitation cannot follow the model
UNEXPLAINED = 0.7  # a model's own inputs leave far less of its scores unexplained


@per_study
def are_metadata(study: Study) -> bool:
    """Whether they are a few columns that ride along in a predictions file and do not explain the scores."""
    run, split = study.run, study.search_split
    if run.features_declared or run.sparse_names or not split:
        return False
    unused = unused_outcomes(study)
    columns = [name for name in study.sample.features if name not in unused]
    if not columns:
        return True
    if len(columns) > FEW_COLUMNS or study.sample.shared(columns, split) != columns:
        return False
    return unexplained_by(study, split, columns) > UNEXPLAINED

"""Spark DataFrames. PySpark is imported only once one is in hand."""

from __future__ import annotations

from typing import Any

import pyarrow as pa


def is_spark(value: object) -> bool:
    kinds = type(value).__mro__
    return any(kind.__module__.startswith("pyspark.sql") and kind.__name__ == "DataFrame" for kind in kinds)


def quoted(name: str) -> str:
    """Spark would take a dot in a column's name for a step into it."""
    return f"`{name.replace('`', '``')}`"


def without_vectors(frame: Any) -> Any:
    """Spark ML's vectors as lists of numbers."""
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql import functions as sql

    for field in frame.schema:
        if type(field.dataType).__name__ == "VectorUDT":
            column = frame[quoted(field.name)]
            frame = frame.withColumn(field.name, sql.when(column.isNotNull(), vector_to_array(column)))
    return frame


def collected(frame: Any) -> pa.Table:
    frame = without_vectors(frame)
    if hasattr(type(frame), "toArrow"):  # since Spark 4
        return frame.toArrow()
    return pa.Table.from_pandas(frame.toPandas(), preserve_index=False)

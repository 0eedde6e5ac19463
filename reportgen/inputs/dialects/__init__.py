"""Each tool's habits. A dialect's `recognise` returns the part of a Schema that it knows, or an empty one."""

from reportgen.inputs.dialects import (
    caret,
    forecasters,
    h2o,
    hugging_face,
    language_models,
    ludwig,
    mljar,
    mlr3,
    pycaret,
    spark,
    tidymodels,
)

DIALECTS = (tidymodels, caret, mlr3, spark, mljar, pycaret, h2o, ludwig, hugging_face, forecasters, language_models)

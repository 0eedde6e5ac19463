"""How each trainer numbers what it saves, which is often one off from its log."""

from reportgen.core.records import Trainer

KERAS = Trainer("Keras", 1, "the checkpoint that Keras numbers {number}")
LIGHTNING_BY_EPOCH = Trainer("Lightning", 0, "the checkpoint named epoch={number}")
LIGHTNING_BY_STEP = Trainer("Lightning", 1, "the checkpoint named step={number}")
HUGGING_FACE = Trainer("Hugging Face", 0, "checkpoint-{number}")
ULTRALYTICS = Trainer("Ultralytics", -1, "epoch{number}.pt, which save_period writes")
ULTRALYTICS_FROM_ZERO = Trainer("Ultralytics", 0, ULTRALYTICS.checkpoint)
XGBOOST = Trainer("XGBoost", 0, "best_iteration = {number}, which is iteration_range=(0, {rounds})")
LIGHTGBM = Trainer("LightGBM", 1, "best_iteration_ = {number}, which is num_iteration={rounds}")
CATBOOST = Trainer("CatBoost", 0, "best_iteration_ = {number}, which is ntree_end={rounds}")
SOME_BOOSTER = Trainer(None, 0, "the first {rounds} rounds: best_iteration {number} in XGBoost, {rounds} in LightGBM")

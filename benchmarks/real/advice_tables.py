"""The advice benchmark's tables. It was tuned on both of the leak benchmark's halves, so it reports on a third set."""

from __future__ import annotations

from benchmarks.real.tables import TUNING, UNTUNED, Table

# Chosen by their descriptions, for the mix of a half, before any model was fitted to them.
FRESH = (
    Table("modeldata/stackoverflow", "binary", "Remote", "Stack Overflow Developer Survey, through Julia Silge"),
    Table("AER/CreditCard", "binary", "card", "Greene (2003)", drop="share expenditure"),
    Table("AER/SwissLabor", "binary", "participation", "Gerfin (1996)"),
    Table("mlmRev/Contraception", "binary", "use", "Steele, Diamond and Amin (1996)", drop="woman"),
    Table("carData/KosteckiDillon", "binary", "headache", "Kostecki-Dillon, Monette and Wong (1999)", group="id"),
    Table("Ecdat/Fishing", "multiclass", "mode", "Herriges and Kling (1999)", drop="price catch"),
    Table("carData/WVS", "multiclass", "poverty", "World Values Surveys, 1995 to 1997"),
    Table("Ecdat/Catsup", "multiclass", "choice", "Jain, Vilcassim and Chintagunta (1994)", group="id"),
    Table("modeldata/car_prices", "regression", "Price", "Kuiper (2008)"),
    Table("Ecdat/Computers", "regression", "price", "Stengos and Zacharias (2005)"),
    Table("mlmRev/egsingle", "regression", "math", "US Sustaining Effects Study", drop="schoolid", group="childid"),
    Table("robustbase/NOxEmissions", "regression", "LNOx", "René Locher, ZHAW", is_series=True),
    Table(
        "modeldata/hotel_rates",
        "regression",
        "avg_price_per_room",
        "Antonio, de Almeida and Nunes (2019)",
        drop="arrival_date",
        is_series=True,
        prepare=lambda frame: frame.sort_values("arrival_date", kind="stable"),
    ),
)
SETS = {"first": TUNING, "second": UNTUNED, "fresh": FRESH}

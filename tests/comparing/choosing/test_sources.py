import pandas as pd
import pytest

import reportgen
from tests.comparing.choosing.helpers import by_name, compared, run
from tests.sharing import write_run


def order_of(document):
    return [step["name"] for step in document["sections"]["progress"]["values"]["steps"]]


def test_a_folder_of_runs_and_a_shell_glob_both_go_in_natural_order(tmp_path):
    for number in (1, 2, 10):
        write_run(tmp_path / f"run-{number}", val=run(model=number))
    (tmp_path / "plots").mkdir()
    folder = compared(tmp_path)
    assert order_of(folder) == order_of(compared(sorted(tmp_path.glob("run-*")))) == ["run-1", "run-2", "run-10"]
    assert "“plots”" in folder["assumptions"][0]


def test_files_of_one_model_are_one_run(tmp_path):
    tables = {
        f"{name}_{split}": run(noise, data=data)
        for name, noise in (("forest", 0.2), ("line", 3))
        for data, split in enumerate(("val", "test"))
    }
    document = compared(write_run(tmp_path, **tables))
    assert list(by_name(document)) == ["forest", "line"]
    assert "test rows" in document["expected"]["why"]


def test_files_of_one_name_go_by_their_folders(tmp_path):
    paths = [write_run(tmp_path / name / "out", val=run(model=at)) / "val.csv" for at, name in enumerate("ab")]
    assert set(by_name(compared(paths))) == {"a", "b"}


def test_wide_and_long_tables_give_the_same_figures():
    runs = {"lr": run(2.0), "rf": run(0.3, model=1)}
    wide = runs["lr"].drop(columns="y_score").assign(**{f"{name}_proba": each.y_score for name, each in runs.items()})
    long = pd.concat([each.assign(model=name) for name, each in runs.items()], ignore_index=True)
    figures = [
        [(c["name"], c["value"], c["difference"]) for c in compared(x)["candidates"]] for x in (runs, wide, long)
    ]
    assert figures[0] == figures[1] == figures[2]


def test_reports_from_python_are_paired_and_json_reports_are_not(tmp_path):
    reportgen.build(run(3.0), title="old").save(tmp_path / "old.json")
    reports = [reportgen.build(run(noise), title="model") for noise in (0.2, 2.0)]
    found = by_name(compared([*reports, tmp_path / "old.json"]))
    assert {name: each["paired"] for name, each in found.items()} == {
        "model (1)": True,
        "model (2)": True,
        "old": False,
    }
    assert found["old"]["checked"] == "stored" and not found["old"]["tied"]


@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        ([], {}, "no runs"),
        ([run()], {}, "only one run"),
        ({"a": run(), "b": run(task="regression")}, {}, "In the run “b”: It is a regression run"),
        ({"a": run(), "b": "no/such/run"}, {}, "In the run “b”.*does not exist"),
        ([run(), run()], {"metric": "roc_acu"}, "Did you mean 'roc_auc'"),
        ([run(), run()], {"baseline": "x"}, "no --baseline"),
    ],
)
def test_bad_input_names_its_cause(runs, options, message):
    with pytest.raises(reportgen.InputError, match=message):
        reportgen.compare(runs, **options)


def test_options_of_the_folder_and_of_any_run_hold_for_all(tmp_path):
    write_run(tmp_path, 'metric = "accuracy"')
    write_run(tmp_path / "a", "redact = true", val=run())
    write_run(tmp_path / "b", val=run(model=1))
    report = reportgen.compare(tmp_path)
    assert report.metric == "accuracy" and not report.lists_rows
    write_run(tmp_path / "a", "cost_fn = 2")
    write_run(tmp_path / "b", "cost_fn = 3")
    with pytest.raises(reportgen.InputError, match="disagree on cost_fn"):
        reportgen.compare(tmp_path)


def test_an_output_never_overwrites_an_input(tmp_path):
    for name in "ab":
        reportgen.build(run(model=ord(name))).save(tmp_path / f"{name}.json")
    report = reportgen.compare(tmp_path, min={"roc_auc": 0.99})
    assert not report.passed
    with pytest.raises(reportgen.InputError, match="would overwrite"):
        report.save(tmp_path / "b.json")
    report.save(tmp_path / "comparison.json")
    assert len(reportgen.compare(tmp_path).candidates) == 2


def test_real_prompts_give_their_figures(real_data):
    found = by_name(compared(real_data / "run_prompts" / "emotion.jsonl"))
    assert [found[name]["value"] for name in ("v1", "v3")] == pytest.approx([0.5580, 0.4605], abs=1e-4)
    assert list(found) == ["v1", "v3", "v2"] and not found["v2"]["tied"]

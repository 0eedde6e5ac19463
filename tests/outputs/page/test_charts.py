import gc
import io
import json
import math
import re
import struct
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import altair as alt
import jsonschema
import numpy as np
import psutil
import pytest
import vl_convert

import reportgen
from reportgen import charts
from reportgen.charts import labels, process, specs, svg, theme
from reportgen.charts.parts import Extent, Ticks
from reportgen.comparing.curves import current_name
from reportgen.core.blocks import Bar, BarChart, Heatmap, Rule, Series, Text, XYChart
from tests.outputs.page import reports
from tests.sharing import predictions

CHARTS = reports.every_chart(reports.LONG_NAMES)


def drawn(chart):
    return charts.drawings([chart])[chart]


def texts(picture):
    return [text for text in ElementTree.fromstring(picture).itertext() if text.strip()]


def test_specs_are_valid_vega_lite():
    validator = jsonschema.Draft7Validator(alt.load_schema())
    for spec in [*map(specs.live, [*CHARTS, reports.explorer()]), specs.standalone(CHARTS[0])]:
        assert not [error.message for error in validator.iter_errors(spec)]


@pytest.mark.parametrize("chart", CHARTS, ids=lambda chart: chart.title[-8:])
def test_leaving_text_unmeasured_moves_nothing(chart):
    measured = svg.compact(vl_convert.vegalite_to_svg(specs.still(specs.live(chart))))
    assert drawn(chart).svg == measured.replace(' font-size="12px"', "")


def test_a_point_is_drawn_where_its_values_say():
    chart = XYChart("", "x", "y", [Series("val", [0.25], [0.8], "points")], x_domain=(0, 1), y_domain=(0, 1))
    spec, circle = json.loads(drawn(chart).spec), ElementTree.fromstring(drawn(chart).svg).find(".//circle")
    assert float(circle.get("cx")) == pytest.approx(0.25 * spec["width"], abs=0.1)
    assert float(circle.get("cy")) == pytest.approx(0.2 * spec["height"], abs=0.1)
    assert circle.get("fill") == theme.split_colour("val")


def test_a_small_sure_value_is_not_rounded_away_beside_vague_ones():
    bars = [Bar("a", 1.989, 1.976, 2.003), Bar("b", 725.0, 159.0, 1686.0), Bar("c", 731.0, 159.0, 1686.0)]
    assert {"1.99", "700"} <= set(texts(drawn(BarChart("", "RMSE", bars, "dots")).svg))


def test_a_split_keeps_its_colour_and_no_other_series_takes_it():
    bars = BarChart("", "x", [Bar("a", 1, series=name) for name in ["test", *"abcdefghijkl", "val"]])
    colours = {key.name: key.colour for key in theme.keys(bars)}
    assert colours["val"] == {key.name: key.colour for key in theme.keys(reports.curves())}["val"]
    assert list(colours.values()).count(colours["val"]) == list(colours.values()).count(colours["test"]) == 1


@pytest.mark.parametrize(
    "chart",
    [
        XYChart("", "x", "y", [Series("a", [], [])]),
        XYChart("", "x", "y", [Series("a", [3], [3])], [Rule("x", math.inf, "far")]),
        XYChart("", "x", "y", [Series("a", [0, 1, 2], [math.nan, math.inf, 1], "line", [0, 0, math.nan], [1, 1, 1])]),
        XYChart("", "x", "y", [Series("a", [0, -1, 5], [1e-30, 2e-30, 3e-30], "dotted")], x_scale="log"),
        XYChart("", "x", "y", [Series("a", [-3e9, -3e9], [1e30, -1e30], "cloud")], x_scale="date"),
        XYChart("", "x", "y", [Series("a\x00", np.arange(3), np.ones(3, "float32"))], [Rule("y", 1, "a\x1b")]),
        BarChart("", "x", []),
        BarChart("", "x", [Bar("", 0), Bar("a.b[0]\n", math.nan)]),
        Heatmap("", "x", "y", ["a"], ["a"], [[0]]),
    ],
)
def test_degenerate_charts_are_drawn(chart):
    assert "NaN" not in drawn(chart).svg


def test_ticks_are_distinct_true_and_apart():
    rng = np.random.default_rng(0)
    for _ in range(500):
        size = 10 ** rng.uniform(-9, 12)
        low = rng.normal() * size * rng.choice([0, 1, 100])
        extent = Extent(low, low + size)
        ticks = Ticks.across(extent, 350)
        read = [float(text.replace(",", "").replace("−", "-")) for text in ticks.texts]
        assert read and read == pytest.approx(ticks.values, abs=size * 1e-6)
        assert all(np.diff([350 * extent.position(value) for value in read]) > ticks.width)


def test_long_names_keep_both_ends():
    first, second = (labels.fit(f"{'feature_' * 20}{end}", 150) for end in ("one", "two"))
    assert re.fullmatch("feature_.*….*one", first) and second.endswith("two") and labels.width(first) <= 150


@pytest.mark.parametrize(
    "names",
    [
        [f"balance_not_updated_after_the_{word}_or_other_kind_of_cash_deposit" for word in ("cheque", "wire", "card")],
        [f"顧客の生涯価値と過去九十日間の平均{word}の合計額と返金を除いた残りの金額" for word in ("購入", "解約")],
        [f"{'x' * 40}{a}{'y' * 40}{b}{'z' * 40}" for a in "ab" for b in "ab"],
        ["x" * length for length in range(70, 80)],
    ],
)
def test_different_names_get_different_labels(names):
    fitted = labels.fit_all(names, 130)
    assert len(set(fitted)) == len(names) and max(map(labels.width, fitted)) <= 130
    bars = specs.live(BarChart("", "x", [Bar(name, 1) for name in names]))["datasets"]["labels"]
    assert len({tuple(bar["text"]) for bar in bars}) == len(names)
    matrix = specs.live(Heatmap("", "x", "y", names, names, np.eye(len(names)).tolist()))
    assert [len(set(each["value"])) for each in matrix["params"][:2]] == [len(names)] * 2


def test_a_label_keeps_the_word_that_tells_it_apart():
    names = [f"balance_not_updated_after_{word}_or_other_cash_deposit" for word in ("cheque", "charge")]
    assert labels.fit_all(names, 130) == ["balance…cheque…", "balance…charge…"]


def test_the_labels_of_two_rules_point_away_from_each_other():
    rules = [Rule("x", 0.3, "cheapest"), Rule("x", 0.4, "in use")]
    rows = specs.live(XYChart("", "x", "y", [Series("val", [0, 1], [0, 1])], rules))["datasets"]["rules"]
    assert {row["text"]: row["align"] for row in rows} == {"cheapest": "right", "in use": "left"}


def test_the_same_chart_gives_the_same_bytes_whatever_was_drawn_before():
    first, second = (drawn(reports.every_chart(["a", "b"])[3]) for _ in range(2))
    assert "clip-path" in first.svg and first == second


def test_png_is_twice_the_size():
    image = io.BytesIO(charts.png(reports.curves()))
    assert image.read(16)[1:4] == b"PNG"
    assert struct.unpack(">I", image.read(4))[0] == pytest.approx(2 * theme.WIDTH, rel=0.1)


def test_threads_each_get_their_own_chart():
    many = [BarChart("", "x", [Bar(f"bar {number}", 1)]) for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda chart: charts.prefetch([chart, Text("no chart")]), many))
    assert all(f"bar {number}" in texts(drawn(chart).svg) for number, chart in enumerate(many))


def test_a_drawing_goes_with_its_chart():
    chart = reports.curves()
    drawing = weakref.ref(drawn(chart))
    drawn(reports.curves())  # the reading thread holds its latest answer
    del chart
    gc.collect()
    assert drawing() is None


def test_charts_survive_the_death_of_the_worker():
    chart = reports.curves()
    worker = psutil.Process(process.start().process.pid)
    worker.suspend()
    charts.prefetch([chart])
    worker.kill()
    assert "loss" in texts(drawn(chart).svg)


def test_a_stuck_worker_is_given_up_on(monkeypatch):
    psutil.Process(process.start().process.pid).suspend()
    with monkeypatch.context() as patch, pytest.raises(charts.ChartError, match="too long"):
        patch.setattr(process, "PATIENCE", 0.5)
        charts.png(reports.curves())
    assert "loss" in texts(drawn(reports.curves()).svg)


@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
def test_an_unguarded_script_stays_light_and_leaves_no_worker(tmp_path, ending):
    (tmp_path / "vl_convert.py").write_text("raise SystemExit('the working folder must not shadow a library')")
    (script := tmp_path / "scripts" / "train.py").parent.mkdir()
    script.write_text(
        "import os, sys\n"
        "from reportgen import charts; from reportgen.core import blocks\n"
        "charts.png(blocks.BarChart('', 'x', [blocks.Bar('a', 1)]))\n"
        "assert not {'numpy', 'pandas', 'vl_convert'} & set(sys.modules)\n"
        f"print(charts.process.start().process.pid, flush=True)\n{ending}"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert has_ended(int(done.stdout))


def has_ended(pid):
    for _ in range(300):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
            psutil.wait_procs([psutil.Process(pid)], timeout=0.1)
        except psutil.NoSuchProcess:
            return True
    return False


@pytest.mark.parametrize("split", ["val", "test"])
def test_this_run_has_its_splits_colour(split):
    chart = BarChart("", "x", [Bar("a", 1, series=current_name(split))])
    assert theme.keys(chart)[0].colour == theme.split_colour(split)


def test_python_draws_nothing_for_a_json_report(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(process, "submit", lambda *request: asked.append(request))
    reportgen.build({"val": predictions(rows=200)}).save(tmp_path / "report.json")
    assert asked == []

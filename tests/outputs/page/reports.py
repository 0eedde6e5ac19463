"""Reports put together by hand, with every kind of block."""

import dataclasses

import numpy as np

from reportgen.core.blocks import (
    Bar,
    BarChart,
    Contribution,
    Estimate,
    Example,
    Examples,
    Figures,
    Heatmap,
    Rule,
    Series,
    Share,
    Table,
    Text,
    ThresholdExplorer,
    XYChart,
)
from reportgen.core.report import (
    Change,
    Comparison,
    Finding,
    Headline,
    InputFile,
    Limit,
    Report,
    Section,
    SplitSummary,
    Verdict,
)

MARKUP = "</script><img src=x onerror=alert(1)><!--'\"&amp;{{7*7}}"
LONG_NAMES = [
    "customer_lifetime_value_rolling_90_day_average_excluding_refunds_v2",
    "顧客の生涯価値と過去九十日間の平均購入額（返金を除く）",
    "Средняя стоимость заказа за девяносто дней без возвратов",
    "متوسط قيمة الطلب خلال تسعين يوما",
    "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
]
# Text that leaves its picture, or lies on other text. Slanted labels overlap only as boxes.
MISPLACED = """() => [...document.querySelectorAll('.plot svg')].flatMap((svg) => {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll('text')].map((text) => [text, text.getBoundingClientRect()]);
    const flat = texts.filter(([text]) => !/rotate.(-45|315)/.test(text.getAttribute('transform')));
    const slack = navigator.userAgent.includes('Firefox') ? 4 : 0;  // its boxes have a margin around the letters
    const meet = (a, b) => a.left < b.right - 2 - slack && b.left < a.right - 2 - slack
        && a.top < b.bottom - 3 - slack && b.top < a.bottom - 3 - slack;
    const inside = (b) => b.left > frame.left - 2 && b.right < frame.right + 2
        && b.top > frame.top - 2 && b.bottom < frame.bottom + 2;
    const clipped = texts.filter(([, box]) => box.width && !inside(box));
    const crowded = flat.filter(([text, box]) => flat.some(([other, near]) => other !== text && meet(box, near)));
    return [...clipped, ...crowded].map(([text]) => text.textContent);
})"""

_rng = np.random.default_rng(0)
LABELS = _rng.random(400) < 0.3
SCORES = np.round(1 / (1 + np.exp(1 - 2 * LABELS - _rng.normal(size=400))), 2)
WEIGHTS = _rng.integers(1, 9, 400) / 4


def explorer():
    thresholds = np.unique(SCORES).tolist()
    tp, fp = ([float(WEIGHTS[rows & (t <= SCORES)].sum()) for t in thresholds] for rows in (LABELS, ~LABELS))
    totals = float(WEIGHTS[LABELS].sum()), float(WEIGHTS[~LABELS].sum())
    return ThresholdExplorer("val", thresholds, tp, fp, *totals, start=40, cost_fp=1.0, cost_fn=3.0)


def curves(name="loss", points=60):
    x = list(range(1, points + 1))
    train, val = [2 / step**0.5 for step in x], [2 / step**0.5 + step / points / 2 for step in x]
    band = {"low": [y - 0.05 for y in val], "high": [y + 0.05 for y in val]}
    series = [Series("train", x, train), Series("val", x, val, **band), Series(name, [1, points], [1, 1], "guide")]
    return XYChart(f"{name} turns up", name, name, series, [Rule("x", points / 2, name), Rule("x", points, "last")])


def every_chart(names):
    rng, name = np.random.default_rng(1), names[0]
    few, cloud = names[:20], rng.normal(2e6, 4e5, 400)
    scores = [Bar(n, 0.8, 0.7, 0.9 - i / 100, s) for i, n in enumerate(names[:5]) for s in ("val", "test")]
    trials = Series(name, [1e-5, 1e-3, 0.1], [0.5, 0.9, 0.7], "points", [0.4, 0.85, 0.6], [0.6, 0.95, 0.8])
    days = Series("test", [1.7e9 + 86400 * 9 * day for day in range(9)], rng.random(9).tolist(), "dotted")
    return [
        curves(name),
        XYChart("Cloud", name, name, [Series("val", cloud.tolist(), rng.normal(cloud, 1e5).tolist(), "cloud")]),
        XYChart("Trials", name, name, [trials], [Rule("y", 0.9, name)], x_scale="log"),
        XYChart("Days", "date", name, [days], x_scale="date", y_domain=(0.2, 0.8)),
        BarChart("Shares", name, [Bar(n, (i - 1) / 60) for i, n in enumerate(names)], percent=True),
        BarChart("Scores", name, scores, "dots", [Rule("x", 0.82, name)]),
        Heatmap("Two", "Predicted", "Actual", names[:2], names[:2], [[1200, 30], [45.5, 300]]),
        Heatmap(
            "Many", "Predicted", "Actual", few, few, (rng.poisson(1, (len(few),) * 2) + 900 * np.eye(len(few))).tolist()
        ),
    ]


def examples(names, count=12):
    parts = [Contribution(name, 1.5 - at, at) for at, name in enumerate(names[:3])]
    text = [("not ", -0.6), (names[0], 0.9), (" at all", 0.0)]
    kinds = ["false positive", "false negative", "false negative"]
    rows = [
        Example(7 * at % 12 * 9, kinds[at % 3], names[0], names[1], 1 - at / 99, f"id-{at}", parts, text)
        for at in range(count)
    ]
    return Examples("Worst errors", rows, note=names[0])


def table(names):
    rows = [
        [name, 1200, Estimate(0.91234, 0.89, 0.93), Share(0.25), Estimate(None, reason="no rows")] for name in names
    ]
    return Table(names[0], [names[0], "Rows", "Recall", "Share", "Precision"], rows, note=names[0])


def report(names=("spam", "ham", "eggs"), **changes):
    """`names` go wherever a user's own text can."""
    name = names[0]
    leak = Finding("target-leak", "critical", f"{name} leaks.", f"Drop {name}.", section="charts", consequences=[name])
    drift = Finding("feature-drift", "warning", "It drifts.", "Retrain.", section="errors", accepted=True)
    figures = Figures([(name, Estimate(0.5, 0.4, 0.6)), ("Rows", 1200), ("Name", name)])
    sections = [
        Section("metrics", "Metrics", name, name, name, [figures, table(names), Text(name, [name])], outcome="passed"),
        Section("charts", "Charts", "They differ.", blocks=every_chart(names), findings=[leak]),
        Section("thresholds", "Thresholds", "Lower it.", blocks=[explorer()], outcome="unclear"),
        Section("errors", "Errors", "Few.", blocks=[examples(names)], findings=[drift]),
        Section("history", "Training history", status="skipped", reason="Add a history table."),
        Section("residuals", "Residuals", status="skipped", reason="For regression.", applicable=False),
        Section("broken", "Broken check", status="failed", reason=f"KeyError: {name}"),
    ]
    chapters = {"metrics": "quality", "charts": "trust", "thresholds": "quality", "errors": "failures"}
    sections = [dataclasses.replace(section, chapter=chapters.get(section.id, "other")) for section in sections]
    change = Change(0.91, 0.88, Estimate(0.03, 0.01, 0.05), 0.002, "DeLong", "better")
    whole = Report(
        title=name,
        description=f"A classifier of {name}.",
        created="2024-01-02T03:04:05Z",
        task="binary",
        classes=names,
        positive=name,
        verdict=Verdict("critical", "Do not trust these scores", f"{name} gives the label away."),
        headline=Headline("roc_auc", "val", Estimate(0.91234, 0.89, 0.93), 0.5, "guessing"),
        splits={"val": SplitSummary(400), "test": SplitSummary(400, sealed=True)},
        findings=[leak, drift],
        sections={section.id: section for section in sections},
        comparison=Comparison("val", True, "Better than the baseline.", {"roc_auc": change}, ["target-leak"]),
        limits=[Limit("val roc_auc >= 0.95", False, "ROC AUC is 0.91.")],
        settings={"label": name, "static": False},
        assumptions=[f"The positive class is {name}."],
        inputs=[InputFile(f"{name}.csv", "ab" * 32)],
    )
    return dataclasses.replace(whole, **changes)


def with_blocks(*blocks):
    return report(sections={"only": Section("only", "Only", blocks=blocks, featured=True)}, findings=[])

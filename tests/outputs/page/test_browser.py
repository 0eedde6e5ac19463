import functools
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sklearn import metrics

from reportgen.outputs import html
from tests.outputs.page import reports
from tests.outputs.page.reports import LABELS, MARKUP, MISPLACED, SCORES, WEIGHTS

JENKINS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
NAMES = {
    "plain": ["spam", "ham", "eggs"],
    "markup": [MARKUP, "a.b[0]", "back\\slash'"],
    "long": [*reports.LONG_NAMES, *(f"class {number}" for number in range(45))],
}


@functools.cache
def page_of(names="plain", static=False):
    return html.render(reports.report(NAMES[names]), static)


def unfold(page):
    page.eval_on_selector_all(".line", "all => all.forEach((line) => (line.open = true))")


def bring_to_life(page):
    unfold(page)
    for figure in page.locator("figure").all():
        figure.scroll_into_view_if_needed()
        expect(figure).to_contain_class("live", timeout=30_000)


def shown(page):
    return dict(page.eval_on_selector_all("[data-show]", "all => all.map((e) => [e.dataset.show, e.textContent])"))


@pytest.mark.parametrize("options", [{"java_script_enabled": False}, {"policy": JENKINS}], ids=["no script", "jenkins"])
def test_the_page_is_complete_without_script(visit, options):
    page = visit(page_of(), **options)
    expect(page.get_by_role("heading", name="Do not trust these scores")).to_be_in_viewport()
    page.get_by_role("heading", name="Thresholds").click()
    assert [plot.bounding_box()["width"] > 400 for plot in page.locator(".plot svg").all()] == [True] * 9
    expect(page.locator("[data-show=threshold]")).to_be_visible()
    expect(page.locator("input:visible, select:visible, button:visible")).to_have_count(0)


def test_live_charts_say_what_the_pictures_said(visit):
    page = visit(page_of())
    before = [plot.locator("text").all_text_contents() for plot in page.locator(".plot").all()]
    assert page.evaluate("typeof vegaEmbed") == "undefined" and page.locator(".live").count() == 0
    bring_to_life(page)
    after = [plot.locator("text").all_text_contents() for plot in page.locator(".plot").all()]
    assert list(map(sorted, after)) == list(map(sorted, before))


def test_tooltips_and_legend_toggles(visit):
    page = visit(html.render(reports.with_blocks(reports.curves())))
    bring_to_life(page)
    page.locator(".plot").hover(position={"x": 420, "y": 185})
    expect(page.locator(".tooltip")).to_contain_text("validation")
    training = page.locator(".plot .mark-line path[stroke='#e69f00']")
    expect(training).to_have_count(1)
    page.get_by_role("button", name="training").press("Enter")
    expect(training).to_have_count(0)
    page.get_by_role("button", name="training", pressed=False).press("Space")
    expect(training).to_have_count(1)


def test_the_explorer_matches_scikit_learn_at_every_threshold(visit):
    page = visit(html.render(reports.with_blocks(reports.explorer())))
    page.get_by_role("slider").press("Home")
    for threshold in sorted(set(SCORES)):
        now = {name: float(text.replace(",", "")) for name, text in shown(page).items()}
        truth = {"y_true": LABELS, "y_pred": threshold <= SCORES, "sample_weight": WEIGHTS}
        tn, fp, fn, tp = metrics.confusion_matrix(**truth).ravel()
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(**truth, average="binary")
        exact = {
            "exact": threshold,
            "threshold": threshold,
            "tn": tn,
            "fp": fp,
            "fn": fn,
            "tp": tp,
            "cost": fp + 3 * fn,
        }
        ratios = {"precision": precision, "recall": recall, "f1": f1, "specificity": tn / (tn + fp)}
        assert now == pytest.approx(exact | ratios | {"accuracy": metrics.accuracy_score(**truth)}, abs=5.1e-4)
        page.keyboard.press("ArrowRight")


def test_typing_a_cost_finds_the_cheapest_threshold_and_moves_the_roc_point(visit):
    page = visit(html.render(reports.with_blocks(reports.explorer())))
    start = shown(page)
    page.get_by_label("A false positive costs").fill("7.5")
    costs = {t: WEIGHTS @ (7.5 * (~LABELS & (t <= SCORES)) + 3 * (LABELS & (t > SCORES))) for t in set(SCORES)}
    best = max(t for t, cost in costs.items() if cost == min(costs.values()))
    assert (float(shown(page)["exact"]), float(shown(page)["cost"])) == pytest.approx((best, costs[best]), abs=0.006)
    bring_to_life(page)
    point = page.locator(".mark-symbol path").first.evaluate("(path) => path.__data__.datum")
    assert point["y"] == pytest.approx(metrics.recall_score(LABELS, best <= SCORES, sample_weight=WEIGHTS), abs=1e-4)
    page.get_by_label("A false negative costs").fill("-1")
    assert shown(page)["cost"] == "–"
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("[data-show=cost]")).to_have_text(start["cost"])
    assert shown(page) == start


def test_errors_can_be_filtered_and_sorted(visit):
    page = visit(page_of())
    rows = page.locator(".examples tbody:visible td:nth-child(2)[data-sort]")
    page.get_by_role("button", name="Where", exact=True).press("Enter")
    assert [int(row.get_attribute("data-sort")) for row in rows.all()] == list(range(0, 108, 9))
    page.get_by_role("combobox", name="Kind").select_option("false positive")
    expect(rows).to_have_count(4)
    page.get_by_role("searchbox").fill("ID-3")
    expect(rows).to_have_count(1)


def test_the_contents_stay_in_view_and_follow(visit):
    page = visit(page_of())
    page.get_by_role("link", name="Evidence for feature-drift").click()
    expect(page.locator("nav [aria-current]")).to_contain_text("Where it fails")
    expect(page.locator("nav [aria-current]")).to_be_in_viewport()


def test_markup_in_names_stays_text(visit):
    page = visit(page_of("markup"))
    bring_to_life(page)
    expect(page.locator("img")).to_have_count(0)
    for place in ("h1", ".findings", "#section-metrics td", "mark:not(.against)", ".card figcaption", "#about"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    page.locator(".mark-rect.role-mark path").first.hover()
    expect(page.locator(".tooltip")).to_contain_text(MARKUP)


def test_the_policy_forbids_every_request(visit):
    policy = visit(page_of()).locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none';") and not any(word in policy for word in ("eval", "*", ":", "self"))


@pytest.mark.parametrize("width", [390, 1280])
def test_long_names_neither_overflow_nor_overlap(visit, width):
    page = visit(page_of("long", static=True), width=width)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(MISPLACED) == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_axe_finds_no_violation(visit, scheme, width):
    page = visit(page_of(), color_scheme=scheme, width=width)
    bring_to_life(page)
    violations = Axe().run(page).response["violations"]
    assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []


def test_print_is_light_and_unfolded(visit):
    page = visit(page_of(static=True), color_scheme="dark")
    page.emulate_media(media="print")
    expect(page.locator("nav")).to_be_hidden()
    expect(page.locator("h1")).to_have_css("color", "rgb(26, 34, 48)")
    assert page.locator(".line .how p").evaluate("(text) => text.checkVisibility()")


def test_a_notebook_keeps_its_own_styles_and_the_page_works_inside_it(visit):
    page = visit("<meta charset=utf-8><h1>Notebook</h1>" + html.notebook(reports.report(NAMES["markup"])))
    expect(page.locator("h1")).to_have_css("font-size", "32px")
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Evidence for target-leak").click()
    expect(frame.locator("#section-charts figure").first).to_contain_class("live", timeout=30_000)


def test_a_static_pages_links_stay_inside_the_notebooks_frame(visit):
    report = reports.report(NAMES["markup"])
    page = visit("<meta charset=utf-8>" + html.notebook(replace(report, settings={"static": True})))
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="About this report").click()
    expect(frame.locator("#about")).to_be_in_viewport()

// Charts arrive as pictures, and come to life as they scroll into view.

const views = new Map();

function loadVega() {
  if (window.vegaEmbed) return;
  const script = document.createElement("script");
  script.textContent = document.getElementById("runtime").textContent;
  document.head.append(script);
}

async function embed(figure) {
  loadVega();
  const spec = JSON.parse(figure.querySelector("script").textContent);
  // Hidden from screen readers, which get the description on the element around it.
  const holder = Object.assign(document.createElement("div"), { ariaHidden: "true" });
  // `ast` interprets expressions, since the page's security policy forbids eval.
  const options = { ast: true, renderer: "svg", actions: false, defaultStyle: false, tooltip: false };
  const { view } = await vegaEmbed(holder, spec, options);
  const plot = figure.querySelector(".plot");
  plot.replaceChildren(holder);
  followPointer(plot, view, spec);
  figure.classList.add("live");
  return view;
}

function viewOf(figure) {
  if (!views.has(figure)) views.set(figure, embed(figure));
  return views.get(figure);
}

const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", hidden: true });
document.body.append(tooltip);
const hideTooltip = () => (tooltip.hidden = true);
addEventListener("scroll", hideTooltip, { passive: true });
addEventListener("keydown", (event) => event.key === "Escape" && hideTooltip());

function followPointer(plot, view, spec) {
  const show = (event) => {
    const lines = tooltipLines(pointAt(event), view, spec.usermeta);
    tooltip.textContent = lines.join("\n");
    tooltip.hidden = !lines.length;
    const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 8);
    tooltip.style.translate = `${left}px ${Math.max(4, event.clientY - tooltip.offsetHeight - 12)}px`;
  };
  plot.addEventListener("pointermove", show);
  plot.addEventListener("pointerdown", show);
  plot.addEventListener("pointerleave", hideTooltip);
}

function pointAt(event) {
  // Vega keeps each mark's item on its element. A cell around the nearest point wraps that point's item.
  const datum = event.target.__data__?.datum;
  return datum?.datum ?? datum;
}

function tooltipLines(point, view, { captions, dates, percent, rows, columns }) {
  const number = (value) =>
    value.toLocaleString("en-US", { maximumSignificantDigits: 4, maximumFractionDigits: 0, roundingPriority: "morePrecision", style: percent ? "percent" : "decimal" });
  if (point?.r !== undefined) {
    const share = `${number(100 * point.p)}% of the row`;
    return [`${captions.r}: ${rows[point.r]}`, `${captions.c}: ${columns[point.c]}`, `${number(point.n)} (${share})`];
  }
  if (point?.s === undefined) return [];
  const x = dates ? new Date(point.x * 1000).toISOString().slice(0, 16).replace("T", " ") : number(point.x);
  const lines = [view.signal("names")[point.s], point.label, `${captions.x}: ${x}`];
  if (captions.y) lines.push(`${captions.y}: ${number(point.y)}`);
  if (point.lo != null && point.hi != null) lines.push(`Interval: ${number(point.lo)} to ${number(point.hi)}`);
  return lines.filter(Boolean);
}

function addToggles(figure) {
  const keys = [...figure.querySelectorAll("[data-series]")];
  if (keys.length < 2) return;
  const off = new Set();
  for (const key of keys) {
    const series = Number(key.dataset.series);
    const button = Object.assign(document.createElement("button"), { type: "button", ariaPressed: "true" });
    button.append(...key.childNodes);
    key.append(button);
    button.addEventListener("click", async () => {
      if (!off.delete(series)) off.add(series);
      button.ariaPressed = String(!off.has(series));
      (await viewOf(figure)).signal("off", [...off]).runAsync();
    });
  }
}

const arrivals = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    arrivals.unobserve(target);
    setTimeout(() => viewOf(target));
  }
});
for (const figure of document.querySelectorAll("figure:has(> script)")) {
  addToggles(figure);
  arrivals.observe(figure);
}

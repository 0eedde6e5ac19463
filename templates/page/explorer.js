// The threshold explorer. Every figure but the total cost was worked out in Python.

function explore(explorer) {
  const steps = JSON.parse(explorer.querySelector(":scope > script").textContent);
  const form = explorer.querySelector("form");
  const { step: slider, fp, fn } = form.elements;
  const figure = explorer.querySelector("figure:has(> script)");
  const costAt = (step) => step.fp * fp.valueAsNumber + step.fn * fn.valueAsNumber;
  const amount = (value) => value.toLocaleString("en-US", { maximumFractionDigits: value >= 1 ? 2 : 6 });

  async function update() {
    const step = steps[slider.value];
    const text = { ...step.text, cost: form.checkValidity() ? amount(costAt(step)) : "–" };
    for (const element of explorer.querySelectorAll("[data-show]")) element.textContent = text[element.dataset.show];
    slider.ariaValueText = `${text.threshold}: precision ${text.precision}, recall ${text.recall}, cost ${text.cost}`;
    if (!figure) return;
    const view = await viewOf(figure);
    const isMarker = (point) => point.k === 2;
    view.change("points", view.changeset().modify(isMarker, "x", step.x).modify(isMarker, "y", step.y)).runAsync();
  }

  function moveToCheapest() {
    if (!form.checkValidity()) return;
    const costs = steps.map(costAt);
    const least = Math.min(...costs);
    // Ties take the highest threshold, as they do in the report.
    slider.value = costs.findLastIndex((cost) => cost <= least * (1 + 1e-12));
  }

  form.addEventListener("input", (event) => {
    if (event.target !== slider) moveToCheapest();
    update();
  });
  form.addEventListener("reset", () => setTimeout(update));
  slider.ariaValueText = steps[slider.value].text.threshold;
  form.hidden = false;
}

document.querySelectorAll(".explorer").forEach(explore);

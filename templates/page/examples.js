// Filtering and sorting the tables of example rows. Each example is one tbody.

// A class's whole name finds that class alone, so that "9" does not find every line number with a 9 in it.
function searcher(examples, words) {
  const hasClass = ({ dataset }) => [dataset.actual, dataset.predicted].some((name) => name?.toLowerCase() === words);
  const cells = (example) => [...example.querySelectorAll("td:not(.n)")];
  const hasText = (example) => cells(example).some((cell) => cell.textContent.toLowerCase().includes(words));
  return words && examples.some(hasClass) ? hasClass : hasText;
}

// Rows are hidden by a class that holds only on a screen, so print has them all.
function addFilter(controls, examples) {
  const [search, count] = ["input", "output"].map((tag) => controls.querySelector(tag));
  const listed = examples.filter((example) => !example.matches(".extra"));
  const filter = () => {
    const chosen = [...controls.querySelectorAll("select")].filter((select) => select.value);
    const words = search.value.trim().toLowerCase();
    const [isFound, isFiltered] = [searcher(examples, words), Boolean(words || chosen.length)];
    const isChosen = (example) => chosen.every((select) => example.dataset[select.name] === select.value);
    const kept = isFiltered ? examples.filter((example) => isChosen(example) && isFound(example)) : listed;
    for (const example of examples) example.classList.toggle("dropped", !kept.includes(example));
    controls.parentElement.classList.toggle("filtered", isFiltered);
    count.value = `${kept.length} of ${(isFiltered ? examples : listed).length} rows`;
  };
  controls.addEventListener("input", filter);
  // After Back, the browser refills the controls without an event, around the time that it shows the page.
  addEventListener("pageshow", () => setTimeout(filter));
  filter();
  for (const example of examples) example.hidden = false;
  controls.hidden = false;
}

function addPairLinks(controls, examples) {
  for (const row of controls.closest(".card, .line").querySelectorAll("tr[data-actual]")) {
    const { actual, predicted } = row.dataset;
    if (!examples.some(({ dataset }) => dataset.actual === actual && dataset.predicted === predicted)) continue;
    const button = Object.assign(document.createElement("button"), { type: "button", className: "more" });
    button.textContent = "See rows";
    button.addEventListener("click", () => {
      for (const control of controls.querySelectorAll("select, input")) control.value = row.dataset[control.name] ?? "";
      controls.dispatchEvent(new Event("input"));
      controls.parentElement.scrollIntoView();
      controls.nextElementSibling.focus({ preventScroll: true });
    });
    row.cells[1].append(" ", button);
  }
}

function compareCells(a, b) {
  if (a.dataset.sort && b.dataset.sort) return a.dataset.sort - b.dataset.sort;
  return a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

function addSorting(table, examples) {
  const headings = [...table.tHead.rows[0].cells];
  headings[0].ariaSort = "ascending";
  headings.forEach((heading, column) => {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const cell = (example) => example.rows[0].cells[column];
      table.append(...examples.toSorted((a, b) => sign * compareCells(cell(a), cell(b))));
    });
  });
}

// Rows with texts, pictures or neighbours are tall, so all but the first few wait for a click, a filter or a sort.
function addFolding(block, examples) {
  const later = examples.slice(6);
  if (!later.length) return;
  const more = Object.assign(document.createElement("button"), { type: "button", className: "more" });
  more.textContent = `Show all ${examples.length} rows`;
  const unfold = () => {
    for (const example of later) example.classList.remove("folded");
    more.remove();
  };
  for (const example of later) example.classList.add("folded");
  block.querySelector(".scroll").after(more);
  for (const part of [more, block.querySelector("thead")]) part.addEventListener("click", unfold);
}

for (const controls of document.querySelectorAll(".examples .controls")) {
  const block = controls.parentElement;
  const table = block.querySelector("table");
  const examples = [...table.tBodies];
  addFilter(controls, examples);
  addPairLinks(controls, examples);
  addSorting(table, examples);
  if (block.matches(".tall")) addFolding(block, [...table.querySelectorAll("tbody:not(.extra)")]);
}

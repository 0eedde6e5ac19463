// Filtering and sorting the tables of example rows. Each example is one tbody.

function addFilter(controls, examples) {
  const [kind, search, count] = ["select", "input", "output"].map((tag) => controls.querySelector(tag));
  const filter = () => {
    const words = search.value.trim().toLowerCase();
    for (const example of examples) {
      const isKind = !kind.value || example.dataset.kind === kind.value;
      example.hidden = !isKind || !example.textContent.toLowerCase().includes(words);
    }
    count.value = `${examples.filter((example) => !example.hidden).length} of ${examples.length} rows`;
  };
  controls.addEventListener("input", filter);
  filter();
  controls.hidden = false;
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

// Rows with texts, pictures or neighbours are tall, so all but the first few wait for a click, a search or a sort.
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
  block.addEventListener("input", unfold);
}

for (const controls of document.querySelectorAll(".examples .controls")) {
  const table = controls.parentElement.querySelector("table");
  addFilter(controls, [...table.tBodies]);
  addSorting(table, [...table.tBodies]);
  if (controls.parentElement.matches(".tall")) addFolding(controls.parentElement, [...table.tBodies]);
}

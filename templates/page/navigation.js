// Following links, marking the current section in the contents, and unfolding everything for print.

const contents = document.querySelector("nav");
const targetOf = (link) => document.getElementById(decodeURIComponent(link.getAttribute("href").slice(1)));

// In a notebook's frame, "#section" would resolve against the notebook's own address and load that.
if (location.protocol === "about:") {
  addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link) return;
    event.preventDefault();
    targetOf(link).scrollIntoView();
  });
}

function markCurrent() {
  const links = [...contents.querySelectorAll("a")];
  const current = links.findLast((link) => targetOf(link).getBoundingClientRect().top < innerHeight / 3) ?? links[0];
  if (current.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === current ? "true" : null;
  contents.scrollTo(current.offsetLeft - contents.clientWidth / 3, current.offsetTop - contents.clientHeight / 2);
}
addEventListener("scroll", markCurrent, { passive: true });
markCurrent();

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  const setOpen = (open) => folded.forEach((details) => (details.open = open));
  setOpen(true);
  addEventListener("afterprint", () => setOpen(false), { once: true });
});

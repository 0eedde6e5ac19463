// Marking the current section in the contents, and unfolding everything for print.

const contents = document.querySelector("nav");
const targetOf = (link) => document.getElementById(decodeURIComponent(link.hash.slice(1)));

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

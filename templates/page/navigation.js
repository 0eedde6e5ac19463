// Marking the current chapter in the contents, and unfolding what is linked to or printed.

const contents = document.querySelector("nav");
const targetOf = ({ hash }) => document.getElementById(decodeURIComponent(hash.slice(1)));
const topOf = (element) => element.getBoundingClientRect().top;

function currentLink(links) {
  // The last chapters may be too short to reach the top. There, the one asked for is current, or else the last.
  if (scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2) {
    const asked = targetOf(location);
    return links.find((link) => targetOf(link).contains(asked) && topOf(asked) >= 0) ?? links.at(-1);
  }
  // Just under where a link lands, and less than the shortest chapter below it.
  const edge = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) + 60;
  return links.findLast((link) => topOf(targetOf(link)) < edge) ?? links[0];
}

function markCurrent() {
  const links = [...contents.querySelectorAll("a")];
  const current = currentLink(links);
  if (current.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === current ? "true" : null;
  contents.scrollTo(current.offsetLeft - contents.clientWidth / 3, current.offsetTop - contents.clientHeight / 2);
}

function unfold(link) {
  targetOf(link)?.closest("details")?.setAttribute("open", "");
}

function arrive() {
  unfold(location);
  markCurrent();
}

document.body.classList.add("scripted");
// A link to where the address already points changes no hash.
for (const link of document.links) link.addEventListener("click", () => unfold(link));
addEventListener("hashchange", arrive);
addEventListener("scroll", markCurrent, { passive: true });
arrive();

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  const setOpen = (open) => folded.forEach((details) => (details.open = open));
  setOpen(true);
  addEventListener("afterprint", () => setOpen(false), { once: true });
});

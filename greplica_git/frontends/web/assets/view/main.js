// Drawing whatever the address names.

const PAGES = { module: modulePage, flow: flowPage, file: filePage, symbol: symbolPage, commit: commitPage, claim: claimPage };
const pane = h("div.card.pad.scroll.pane"), main = h("main.view", pane, listCard);
const scrolled = new Map();
let drawn = {};

function page(keys, place) {
  const thing = keys.claim ? claimWith.get(keys.claim) : place;
  if (thing === undefined) return [trail(null), h("p.empty", "This page does not have what the address names. It may be of another commit.")];
  return thing ? PAGES[thing.type](thing) : mapPage();
}

// Each half is drawn again only if its part of the address has changed.
function draw() {
  const keys = state(), place = placeIn(keys), where = [...PLACES, "symbol", "rest"];
  const now = {
    list: address(only(keys, [...where, ...FILTERS, "q"])),
    page: address(only(keys, [...where, "claim"])),
    lines: keys.lines,
  };
  if (now.list !== drawn.list) showList(keys, place);
  for (const row of list.querySelectorAll("[data-id]")) row.firstChild.ariaCurrent = row.dataset.id === keys.claim;
  main.classList.toggle("searching", Boolean(keys.q && !keys.claim));
  if (now.page !== drawn.page) {
    scrolled.set(drawn.page, pane.scrollTop);
    fill(pane, h("div.stack", page(keys, place)));
    pane.scrollTop = scrolled.get(now.page) ?? 0;
    scrollTo(0, 0);
    if (document.activeElement === document.body) pane.querySelector(".title")?.focus({ preventScroll: true });
    pane.querySelector(".run.chosen")?.scrollIntoView();
    if (keys.walk) pane.querySelector(".graph")?.scrollIntoView({ block: "nearest" });
  } else if (now.lines !== drawn.lines) {
    redrawSource();
  }
  document.title = [pane.querySelector(".title")?.textContent.slice(0, 80), `${summary.name}: memory`].filter(Boolean).join(" · ");
  drawn = now;
}

// Escape takes away one thing at a time, the latest first.
function stepBack() {
  const keys = state(), set = ["claim", "lines", "q", ...FILTERS].find((key) => keys[key]);
  if (set) change({ [set]: "" }); else location.assign("#");
}

document.body.append(
  header(linkTo(null)(summary.name),
    h("span.soft", joined(summary.branch, summary.head?.slice(0, 10))),
    h("span", counted(summary.claims, "claim")),
    summary.stale ? linkTo(null, { stale: 1 })(badge(`⚠ ${number(summary.stale)} stale`, "warn")) : badge("✓ None is stale", "good"),
    summary.waiting > 0 && badge(`${counted(summary.waiting, "decision")} waiting`, summary.blocking ? "bad" : ""),
    search),
  main,
  h("footer.row", keys(["/", "search"], ["j k", "next, previous claim"], ["Enter", "open"], ["s", "stale only"], ["Esc", "close, clear"])));
shortcuts({ "/": () => search.focus(), j: () => step(1), k: () => step(-1), s: () => staleOnly.click(), Escape: stepBack });
addEventListener("hashchange", draw);
draw();

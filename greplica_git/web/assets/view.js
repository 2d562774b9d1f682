// The map of components and flows, beside the list of claims.

const PAGE = 60;
const HEAT = ["none", "under 10%", "10 to 30%", "over 30%"];
const heat = (share) => (share === 0 ? 0 : share < 0.1 ? 1 : share <= 0.3 ? 2 : 3);

// A part is a component or a flow. It counts the claims of all that it contains.
const parts = new Map([...data.components, ...data.flows].map((part) =>
  [part.id, { ...part, claims: new Set(), own: new Set(), inner: [] }]));
const line = (part) => (part ? [...line(parts.get(part.parent)), part] : []);
const all = (list) => list.map((part) => parts.get(part.id));
for (const part of parts.values()) parts.get(part.parent)?.inner.push(part);
for (const claim of data.claims) {
  for (const id of claim.about) {
    parts.get(id).own.add(claim);
    for (const part of line(parts.get(id))) part.claims.add(claim);
  }
}
for (const flow of all(data.flows).filter((flow) => flow.claims.size === 0)) {
  flow.claims = new Set(all(flow.touches).flatMap((component) => [...component.own]));
}

let chosen = null, matches = [];

function menu(label, options) {
  return h("select.control", { "aria-label": label, onchange: showClaims },
    h("option", { value: "" }, `Any ${label.toLowerCase()}`),
    options.map(([value, text]) => h("option", { value }, text)));
}

const distinct = (values) => [...new Set(values)].sort();
const fromPull = (claim) => claim.evidence.some((evidence) => evidence.kind === "pull_request");
const outline = (list) => list.flatMap((part) =>
  [[part.id, "\u00a0\u00a0".repeat(line(part).length - 1) + shortName(part)], ...outline(part.inner)]);
const tops = (list) => all(list).filter((part) => !part.parent);

const search = h("input.control", { type: "search", placeholder: "Search claims, files and symbols", "aria-label": "Search", oninput: showClaims });
const staleOnly = h("input", { type: "checkbox", onchange: showClaims });
const kind = menu("Kind", distinct(data.claims.map((claim) => claim.kind)).map((name) => [name, name]));
const source = menu("Source", [
  ...distinct(data.claims.map((claim) => claim.origin)).map((name) => [name, `From ${ORIGINS[name]}`]),
  ...(data.claims.some(fromPull) ? [["pull_request", "From a pull request"]] : []),
]);
const component = menu("Component", [...outline(tops(data.components)), ...all(data.flows).map((flow) => [flow.id, `Flow: ${flow.name}`])]);
component.onchange = () => choose(parts.get(component.value));
const tally = h("span.soft", { role: "status" });
const list = h("ul.items");
const more = h("button.control.more", { onclick: showMore });
const trail = h("span.row");
const componentMap = h("div.map");
const flowMap = h("div.flows.scroll");
const focus = h("div.card.pad.stack.scroll.focus", { hidden: "" });

function showClaims() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const text = (claim) => (claim.searched ??= [
    claim.id, claim.text, ...claim.code_anchors.map(anchorText), ...claim.evidence.map((evidence) => evidence.ref),
  ].join(" ").toLowerCase());
  matches = data.claims.filter((claim) =>
    (!staleOnly.checked || isStale(claim)) &&
    (!kind.value || claim.kind === kind.value) &&
    (!source.value || claim.origin === source.value || (source.value === "pull_request" && fromPull(claim))) &&
    (!chosen || chosen.claims.has(claim)) &&
    words.every((word) => text(claim).includes(word)));
  tally.textContent = `${number(matches.length)} of ${number(data.claims.length)}`;
  const nothing = data.claims.length ? "No claim fits these filters." : ["No claims yet. Run ", h("code", "greplica git ingest"), "."];
  fill(list, matches.length === 0 && h("li.empty", nothing));
  list.parentElement.scrollTop = 0;
  showMore();
}

function showMore() {
  const shown = list.querySelectorAll("details").length;
  list.append(...matches.slice(shown, shown + PAGE).map((claim) => {
    const body = h("div.opened.stack");
    return h("li", h("details", { ontoggle: () => fill(body, claimDetail(claim)) }, h("summary.item", claimRow(claim)), body));
  }));
  more.hidden = shown + PAGE >= matches.length;
  more.textContent = `Show more (${number(matches.length - shown - PAGE)} left)`;
}

// A parent's own claims get a tile beside its children's. A part with no claims keeps a sliver.
function tileItem(part, withChildren = true) {
  const children = withChildren ? part.inner.map((inner) => tileItem(inner)) : [];
  const claims = withChildren ? part.claims : part.own;
  if (children.length > 0 && part.own.size > 0) children.push({ ...tileItem(part, false), rest: true });
  return { part, claims, children, weight: Math.max(claims.size, 0.5) };
}

// Inside its parent, "vite/node/css" needs to say only "css".
function shortName({ name, parent }) {
  const prefix = `${parts.get(parent)?.name}/`;
  return name.startsWith(prefix) ? name.slice(prefix.length) : name;
}

function tile({ part, claims, rest }, box, isParent) {
  const stale = [...claims].filter(isStale).length;
  const name = rest ? `rest of ${shortName(part)}` : shortName(part);
  const label = `${rest ? "The rest of " : ""}${part.name}: ${counted(claims.size, "claim")}, ${number(stale)} stale`;
  const figures = box.w > 140
    ? joined(counted(claims.size, "claim"), stale && `⚠ ${number(stale)} stale`)
    : joined(number(claims.size), stale && box.w > 58 && `⚠ ${number(stale)}`);
  const pressed = part === chosen ? !rest : Boolean(chosen?.touches?.some(({ id }) => id === part.id) && !rest);
  return h(`button.tile.${isParent ? "parent" : `heat${heat(stale / (claims.size || 1))}`}`,
    { title: label, "aria-label": label, "aria-pressed": pressed, "data-id": part.id, onclick: () => choose(part === chosen ? parts.get(part.parent) : part) },
    box.w > 34 && box.h > 18 && h("b", name),
    box.w > 34 && box.h > 34 && h("small", figures));
}

// Flows have long names, so each gets the width that its name needs, and more for its claims.
function flowTile(flow) {
  const drawn = tile({ part: flow, claims: flow.claims }, { w: Infinity, h: Infinity }, false);
  drawn.style.flexGrow = flow.claims.size + 1;
  return drawn;
}

function drawMaps() {
  const path = chosen && !chosen.touches ? line(chosen) : [];
  const zoom = path.findLast((part) => part.inner.length > 0);
  const had = document.activeElement.dataset.id;
  fill(trail, path.length > 0 && partLink(null, "All"), path.map((part) => ["›", partLink(part, shortName(part))]));
  fill(flowMap, all(data.flows).sort((a, b) => b.claims.size - a.claims.size).map(flowTile));
  const items = zoom ? tileItem(zoom).children : tops(data.components).map((part) => tileItem(part));
  fill(componentMap, treemap(items, { x: 0, y: 0, w: componentMap.clientWidth, h: componentMap.clientHeight }, tile));
  if (data.components.length === 0) fill(componentMap, h("p.empty", "No components yet."));
  const tiles = [...document.querySelectorAll(".tile")];
  if (had) (tiles.find((drawn) => drawn.dataset.id === had) ?? tiles[0]).focus();
}

const partLink = (part, text) => h("button.link", { onclick: () => choose(part) }, text);

function componentFacts(part) {
  const most = part.hotspots[0]?.commits;
  const file = (path) => h("code", { title: path }, path.split("/").slice(-2).join("/"));
  return h("div.columns",
    section("Hotspots: most changed files", bars(part.hotspots.map((spot) =>
      [file(spot.file), spot.commits / most, counted(spot.commits, "commit")]))),
    section("Changes with", bars(part.partners.map(({ id, commits }) =>
      [partLink(parts.get(id), parts.get(id).name), commits / part.commits, `${percent(commits / part.commits)} of its commits`]))));
}

function flowFacts(flow) {
  return section("Components that change together", flow.touches.map(({ id, support, confidence, lift }) =>
    h("p.row", partLink(parts.get(id), parts.get(id).name), typeof lift === "number" && h("span.soft",
      `changed in ${percent(confidence)} of the commits that changed the others, ${lift.toFixed(1)} times chance (support ${support})`))));
}

function choose(part) {
  chosen = part ?? null;
  component.value = part?.id ?? "";
  focus.hidden = !part;
  if (part) {
    fill(focus,
      h("div.row", h("h2", part.name), h("span.soft", joined(counted(part.claims.size, "claim"), part.commits && counted(part.commits, "commit"))),
        h("button.link.push", { onclick: () => choose(null) }, "Close")),
      part.summary && h("p", prose(part.summary)),
      part.touches ? flowFacts(part) : componentFacts(part),
      part.code_anchor && h("code.soft", part.code_anchor));
  }
  drawMaps();
  showClaims();
}

function step(by) {
  const rows = () => [...list.querySelectorAll("summary")];
  const next = rows().findIndex((row) => row.parentElement.contains(document.activeElement)) + by;
  if (next >= rows().length) showMore();
  rows()[Math.max(next, 0)]?.focus();
}

const staleCount = data.claims.filter(isStale).length;
document.body.append(
  header(data.name,
    h("span.soft", joined(data.branch, data.head?.slice(0, 10))),
    h("span", `${counted(data.claims.length, "claim")} about this code`),
    staleCount
      ? badge(`⚠ ${number(staleCount)} stale: their code has changed since`, "warn")
      : badge("✓ None is stale", "good")),
  h("main.view",
    h("div.stack",
      h("div.card.pad.atlas",
        h("div.row", h("h2", "Components"), trail),
        h("div.row.soft", "Area is the number of claims. Colour is the share that is stale:",
          HEAT.map((text, n) => h("span", h(`span.swatch.heat${n}`), text))),
        componentMap,
        data.flows.length > 0 && [h("div.row", h("h2", "Flows"), h("span.soft", "Components that tend to change in the same commits")), flowMap]),
      focus),
    h("div.card",
      h("div.top.stack",
        h("div.row", h("h2", "Claims"), tally, search),
        h("div.row", h("label", staleOnly, " Stale only"), kind, source, component)),
      h("div.scroll", list, more))),
  h("footer.row", keys(["/", "search"], ["j k", "next, previous claim"], ["Enter", "open"], ["s", "stale only"], ["Esc", "whole map"])));
shortcuts({
  "/": () => search.focus(),
  j: () => step(1),
  k: () => step(-1),
  s: () => staleOnly.click(),
  Escape: () => choose(null),
});
new ResizeObserver(drawMaps).observe(componentMap);
showClaims();

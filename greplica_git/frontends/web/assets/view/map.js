// Modules as tiles. A tile is never narrower than its name, and grows with its claims.

const HEAT = ["none", "under 10%", "10 to 30%", "over 30%"];
const heat = (share) => (share === 0 ? 0 : share < 0.1 ? 1 : share <= 0.3 ? 2 : 3);

// Inside its parent, "vite/node/css" needs to say only "css".
function shortName({ name, parent }) {
  const prefix = `${parent?.name}/`;
  return name.startsWith(prefix) ? name.slice(prefix.length) : name;
}

function sized(element, count) {
  element.style.flexGrow = count + 1;
  return element;
}

function figures(some, fileCount) {
  const stale = some.filter(isStale).length;
  return joined(counted(some.length, "claim"), counted(fileCount, "file"), stale && `⚠ ${number(stale)} stale`);
}

function tile(module, rest = false) {
  const some = rest ? module.own : [...module.claims];
  const drawn = linkTo(module, { rest: rest && 1 }, `a.tile.heat${heat(some.filter(isStale).length / (some.length || 1))}`)(
    h("b", `${rest ? "rest of " : ""}${shortName(module)}`), " ", h("small", figures(some, module.files.length)));
  drawn.title = (!rest && module.summary) || module.name;
  if (!rest) drawn.style.minHeight = `${36 + Math.min(40, 2 * Math.sqrt(some.length))}px`;
  return sized(drawn, some.length);
}

const tiles = (some, rest) => h("div.tiles",
  most(some, (module) => module.claims.size).map(moduleTile), rest?.files.length + rest?.own.length > 0 && tile(rest, rest !== outside));

function moduleTile(module) {
  if (module.inner.length === 0) return tile(module);
  const title = linkTo(module)(h("b", shortName(module)), " ", h("small", figures([...module.claims], filesOf(module).length)));
  return sized(h("div.nest", h("p", title, module.summary && h("span.soft", " ", prose(module.summary))), tiles(module.inner, module)), module.claims.size);
}

const flowFigures = (flow) => joined(`${counted(flow.together, "commit")} together`, flow.lift && `${flow.lift} times chance`);
const isOutermostFunction = (symbol) => holdersOf(symbol).find(({ kind }) => kind === "function") === symbol;
const mostFixed = (some) => most(some.filter((each) => each.fixes.length && each.file.role === "source" && isOutermostFunction(each)), ({ fixes }) => fixes.length);
const fixedEntry = (symbol) => entry(symbol, joined(counted(symbol.fixes.length, "fix", "fixes"), lastPart(symbol.file.path)));

function mapPage() {
  const readme = files.find((file) => /^readme/i.test(file.path) && file.shown);
  return [
    summary.next.length > 0 && section("Needs attention", summary.next.map((step) => h("p", step.text, ": ", command(`greplica ${step.command}`)))),
    data.skipped.length > 0 && section("Could not be read, so this page may be incomplete", few(data.skipped, ({ file, reason }) => h("p", h("code", file), " ", h("span.soft", reason)), 8)),
    h("div.row", h("h2", "Modules"), readme && link(readme),
      h("span.soft.push", "Those with most claims come first. Stale: ", HEAT.map((text, n) => h("span.legend", h(`span.swatch.heat${n}`), text)))),
    tiles(modules.filter((module) => !module.parent), outside),
    h("div.columns",
      section("Flows: modules that change together, strongest first", few(flows, (flow) => entry(flow, flowFigures(flow)), 8)),
      section("Most-fixed functions", few(mostFixed(symbols), fixedEntry, 8))),
  ];
}

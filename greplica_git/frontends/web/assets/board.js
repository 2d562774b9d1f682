// One row for each repository, those that need a person first.

const share = (row) => row.stale / (row.claims || 1);
const total = (key) => data.repositories.reduce((sum, row) => sum + (row[key] ?? 0), 0);
const COLUMNS = [
  ["Claims", "that hold on this branch", (row) => h("b", number(row.claims))],
  ["Stale", "their code has changed", (row) => [
    h(`p.${row.stale ? "warn" : "good"}`, row.stale ? `⚠ ${percent(share(row))} (${number(row.stale)})` : "None"), meter(share(row), "warn")]],
  ["Decisions waiting", "for a person's ruling", (row) => h("b", number(row.waiting))],
  ["Gate", "no silent decision is unruled", (row) =>
    (row.blocking ? badge(`✕ Blocked by ${counted(row.blocking, "silent decision")}`, "bad") : badge("✓ Passes", "good"))],
];
const column = ([title, meaning]) => h("th", { scope: "col" }, title, h("span.soft", meaning));

function cells(row) {
  if (row.error) return h("td.bad", { colspan: COLUMNS.length + 1 }, row.error);
  const steps = row.next.map((step) => h("p", step.text, ": ", command(`${row.program} ${step.command}`)));
  return [
    COLUMNS.map(([title, , cell]) => h("td", { "data-title": title }, cell(row))),
    h("td", steps.length ? steps : h("span.soft", "Nothing needs attention")),
  ];
}

document.body.append(
  header("Memory board", h("span.soft", joined(
    counted(total("claims"), "claim"), `${number(total("stale"))} stale`, `${counted(total("waiting"), "decision")} waiting`))),
  h("main.board", h("div.card.scroll", { tabindex: 0 }, h("table",
    h("thead", h("tr", [["Repository", "and its checked-out branch"], ...COLUMNS, ["Next step", "the most pressing first"]].map(column))),
    h("tbody", data.repositories.map((row) =>
      h("tr", h("td", h("b", row.name), " ", h("span.soft", row.branch), h("p", h("code.soft", row.path))), cells(row))))))));

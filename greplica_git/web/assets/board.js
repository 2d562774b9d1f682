// One row for each repository, those that need a person first.

const share = (row) => row.stale / (row.claims || 1);
const urgency = (row) => (row.error ? 1e9 : row.blocking * 1e6 + row.waiting + share(row));
const total = (key) => data.repositories.reduce((sum, row) => sum + (row[key] ?? 0), 0);
const column = (title, meaning) => h("th", { scope: "col" }, title, h("span.soft", meaning));

function cells(row) {
  if (row.error) return h("td.bad", { colspan: 4 }, row.error);
  if (!row.claims && !row.waiting) return h("td.soft", { colspan: 4 }, "No memory yet. Run ", h("code", "greplica git ingest"), " there.");
  return [
    h("td.number", number(row.claims)),
    h("td", h(`p.${row.stale ? "warn" : "good"}`, row.stale ? `⚠ ${percent(share(row))} (${number(row.stale)})` : "None"), meter(share(row), "warn")),
    h("td.number", number(row.waiting)),
    h("td", row.blocking ? badge(`✕ Blocked by ${counted(row.blocking, "silent decision")}`, "bad") : badge("✓ Passes", "good")),
  ];
}

document.body.append(
  header("Memory board", h("span.soft", joined(
    counted(total("claims"), "claim"), `${number(total("stale"))} stale`, `${counted(total("waiting"), "decision")} waiting`))),
  h("main.board", h("div.card.scroll", { tabindex: 0 }, h("table",
    h("thead", h("tr",
      column("Repository", "and its checked-out branch"),
      column("Claims", "about its code"),
      column("Stale", "their code has changed"),
      column("Decisions waiting", "for a person's ruling"),
      column("Gate", "no silent decision is unruled"))),
    h("tbody", data.repositories.toSorted((a, b) => urgency(b) - urgency(a)).map((row) =>
      h("tr", h("td", h("b", row.name), " ", h("span.soft", row.branch), h("p", h("code.soft", row.path))), cells(row))))))));

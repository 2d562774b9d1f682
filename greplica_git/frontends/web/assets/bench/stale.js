// A claim whose code has changed, or that was lately repaired.

const REPAIRS = { confirm: "✓ Confirmed", reanchor: "✓ Re-anchored" };

function repairBadge(claim) {
  if (claim.status !== "active") return badge(...(STATUSES[claim.status] ?? ["Set aside"]));
  return staleBadge(claim) || badge(REPAIRS[state.store.handles[claim.id]?.undoes] ?? "Fresh", "good");
}

const STALE = {
  name: "claim",
  all: (store) => store.claims,
  words: (claim) => [claim.id, claim.text, ...claim.code_anchors.map(anchorText)],
  lead: (claim) => claim.text,
  fields: {
    scope: ["New anchors", "path or path#symbol, with commas"],
    note: ["Note", "Optional. It is kept in the claim's history"],
  },
  saved: (claim) => ({ scope: claim.findings.filter(({ now }) => now).map(({ now }) => anchorText(now)).join(", "), note: "" }),

  actions: (claim) => (isStale(claim) ? [
    { key: "c", action: "confirm", label: "Confirm: still true", tone: "good" },
    { key: "m", action: "reanchor", label: "Re-anchor" },
    { key: "x", action: "retire", label: "Retire", tone: "bad" },
  ] : []),

  body(action, claim, shown) {
    if (action === "undo") return { body: {}, fields: [] };
    if (action !== "reanchor") return { body: { note: shown.note }, fields: ["note"] };
    return { body: { note: shown.note, anchors: anchorList(shown.scope) }, fields: ["note", "scope"] };
  },

  row: (claim) => claimRow(claim, repairBadge(claim)),
  detail: (claim) => [h("p", repairBadge(claim)), claimDetail(claim)],
};

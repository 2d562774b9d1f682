// A decision or a staged candidate: its row, its fields and actions, and its evidence.

const STATUSES = {
  staged: ["Staged"],
  pending: ["Waits for approval"],
  unreviewed: ["Unreviewed"],
  approved: ["✓ Approved", "good"],
  rejected: ["✕ Rejected", "bad"],
  withdrawn: ["Withdrawn"],
  retired: ["Retired"],
  superseded: ["Superseded"],
};

const isWaiting = ({ status }) => status === "pending" || status === "unreviewed";
const hasEnded = ({ status }) => ["retired", "superseded", "withdrawn"].includes(status);
// A heading of a document may have a comma of its own.
const anchorList = (text) => text.split(/\n|,\s*(?=\S+[./]|$)/).map((anchor) => anchor.trim()).filter(Boolean);
const warningsOf = (decision) => (decision.status === "approved" && state.advice[decision.id]?.length ? state.advice[decision.id] : decision.warnings);

function statusBadge(decision) {
  if (state.store.gate.blocking.some(({ id }) => id === decision.id)) return badge("Silent: blocks the gate", "bad");
  return decision.status === "pending" && !decision.aware ? badge("Silent", "warn") : badge(...STATUSES[decision.status]);
}

function decidedBy({ by, aware, tags }) {
  if (tags.includes("worded")) return "the user decided, and the agent worded it";
  return by === "user" ? "the user decided" : aware ? "the agent decided" : "the agent decided without asking";
}

function turnItem(turn, quote) {
  if (turn.file) return h("div", h("p.soft", "The agent edited ", h("code", turn.file)), turn.text && diff(turn.text));
  const at = quote ? turn.text.indexOf(quote) : -1;
  const text = at < 0 ? turn.text : [turn.text.slice(0, at), h("mark", quote), turn.text.slice(at + quote.length)];
  return h("div", h("p.soft", turn.by === "user" ? "The user" : "The agent"), h("blockquote", text));
}

function ruleItem({ line, files }) {
  const { rules_files: holders } = state.store;
  const absent = holders.length
    ? h("p.warn", `It is not in ${holders.join(" or ")}, whose block may be full. Agents still get it from recall and the hooks.`)
    : h("p.warn", "It is in no rules file yet. ",
      data.live && h("button.link", { onclick: startRulesFile, "data-focus": "sync" }, "Write the rules file"));
  return [h("pre.rule", line), files.length ? h("p.good", `Written to ${files.join(" and ")}.`) : absent];
}

const testRun = (run) => run &&
  h(`p.${run.result === "passed" ? "good" : "bad"}`, `It ${run.result}`, run.command && [": ", h("code", run.command)]);

const DECISION = {
  name: "decision",
  all: (store) => [...store.review.decisions, ...store.staged],
  words: (d) => [d.id, d.what, d.ruling?.note, d.check && state.store.check_words[d.id], ...d.files, ...d.evidence.map(({ quote }) => quote)],
  lead: (decision) => decision.what,
  fields: {
    text: ["Rule", "The words that agents will read"],
    scope: ["Scope", "path or path#symbol, with commas. Empty means everywhere"],
    note: ["Note", "Optional. Agents read it with the rule"],
    ...CHECK_FIELDS,
  },
  saved: (d) => ({ text: d.what, scope: d.anchors.join(", "), note: d.ruling?.note ?? "", ...checkAsFields(d.check) }),
  // Typed another way, it may still be the same check.
  settledFields: (decision) => (isCheckEdited(decision) ? [] : Object.keys(CHECK_FIELDS)),

  actions(decision) {
    if (hasEnded(decision)) return [];
    const { status } = decision, enforces = draftedCheck(decision) && (status !== "approved" || isCheckEdited(decision));
    const label = enforces ? "Approve and enforce" : status === "approved" ? "Approve again" : "Approve";
    return [
      { key: "a", action: "approve", label, tone: "good" },
      { key: "r", action: "reject", label: "Reject", tone: "bad" },
      ...(status === "approved" ? [{ key: "w", action: "withdraw", label: "Withdraw" }] : []),
    ];
  },

  // What an action sends, and the fields whose drafts that uses up.
  body(action, decision, shown, changed) {
    if (action === "undo") return { body: {}, fields: [] };
    // The note of an approval is no reason for a rejection, nor the other way round.
    const same = { approve: "approved", reject: "rejected" }[action] === decision.status;
    const body = { note: same ? shown.note : changed.note ?? "" };
    if (action !== "approve") return { body, fields: ["note"] };
    if ("text" in changed) body.text = changed.text;
    if ("scope" in changed) body.anchors = anchorList(changed.scope);
    else if (decision.status === "staged") body.anchors = decision.anchors;
    if (isCheckEdited(decision)) body.check = draftedCheck(decision) ?? {};
    return { body, fields: Object.keys(DECISION.fields) };
  },

  row: (decision) => [
    h("div.row", statusBadge(decision), checkBadge(decision), badge(`Risk ${decision.risk}`, decision.risk >= 50 ? "warn" : ""),
      decision.count > 1 && badge(`Said ${decision.count} times`),
      decision.warnings.length > 0 && badge("⚠ Doubtful", "warn"),
      decision.walked_back_by.length > 0 && badge("↩ Walked back"),
      h("span.soft.push", joined(decision.branch, decision.time && day(decision.time)))),
    h("div.text", prose(decision.what)),
    h("code.where", decision.anchors.join(", ") || "everywhere"),
  ],

  detail(decision) {
    const related = (label) => ({ what }) => h("p", h("b", label), prose(what));
    const { ruling } = decision, rule = state.store.rules[decision.id];
    return [
      trialSection(decision),
      h("p.soft", statusBadge(decision), " ", joined(decidedBy(decision), decision.stale && "⚠ its code has changed since", decision.id)),
      section("Worth a second look", warningsOf(decision).map(({ message }) => h("p.warn", "⚠ ", prose(message)))),
      rule && section("As agents read it", ruleItem(rule)),
      ruling && section("Ruling", h("p.soft", joined(ruling.author, ruling.time && day(ruling.time))), ruling.note && h("blockquote", ruling.note)),
      section("In the session", decision.turns.map((turn) => turnItem(turn, decision.quote))),
      section("Its session's last test run", testRun(decision.last_test)),
      section("Why", decision.why && h("p", prose(decision.why))),
      section("Alternatives", decision.alternatives.map((text) => h("p", prose(text)))),
      section("Thread", decision.walked_back_by.map(related("Walked back by: ")), decision.walks_back.map(related("Walks back: "))),
      section("Evidence", decision.evidence.map(evidenceItem)),
      section("Files in play", decision.files.map((file) => h("p", h("code", file)))),
      section("What the branch did to them", state.store.review.changes.files.filter(({ file }) => decision.files.includes(file)).map(patchItem)),
      section(`Risk ${decision.risk} of 100`, bars(decision.risk_parts.map((part) =>
        [h("span", part.reason), part.points / 50, `+${part.points}`]))),
    ];
  },
};

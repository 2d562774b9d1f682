// A decision, as a row and opened, and what its branch changed.

const STATUSES = {
  pending: ["Silent: blocks the gate", "bad"],
  unreviewed: ["Unreviewed", ""],
  approved: ["✓ Approved", "good"],
  rejected: ["✕ Rejected", "bad"],
};

const statusBadge = ({ status }) => badge(...(STATUSES[status] ?? [status]));
const riskBadge = ({ risk }) => badge(`Risk ${risk}`, risk >= 50 ? "warn" : "");
const decidedBy = ({ by, aware }) =>
  (by === "user" ? "the user decided" : aware ? "the agent decided" : "the agent decided without asking");

// The riskiest first, each followed by the rest of its thread.
function byThread(decisions) {
  return [...Map.groupBy(decisions, (decision) => decision.thread).values()]
    .flatMap((thread) => thread.map((decision, n) => Object.assign(decision, { reply: n > 0 })));
}

function decisionRow(decision) {
  return [
    h("div.row", riskBadge(decision), statusBadge(decision),
      decision.walked_back_by.length > 0 && badge("↩ Walked back"),
      h("span.soft.push", joined(decision.branch, decision.time && day(decision.time)))),
    h("div.text", prose(decision.what)),
    decision.files.length > 0 && h("code.where", decision.files.join(", ")),
  ];
}

function decisionDetail(decision) {
  const related = (label) => ({ what }) => h("p", h("b", label), prose(what));
  const { ruling } = decision;
  return [
    h("p.soft", joined(decidedBy(decision), ...decision.tags, decision.stale && "⚠ its code has changed since", decision.id)),
    ruling && section("Ruling", h("p", joined(ruling.author, ruling.time && day(ruling.time), ruling.note))),
    section("Why", decision.why && h("p", prose(decision.why))),
    section("Alternatives", decision.alternatives.map((text) => h("p", prose(text)))),
    section("Thread", decision.walked_back_by.map(related("Walked back by: ")), decision.walks_back.map(related("Walks back: "))),
    section("Evidence", decision.evidence.map(evidenceItem)),
    section("Files in play", decision.files.map((file) => h("p", h("code", file)))),
    section(`Risk ${decision.risk} of 100`, bars(decision.risk_parts.map((part) =>
      [h("span", part.reason), part.points / 50, `+${part.points}`]))),
    branchDetail(decision.files),
  ];
}

function branchDetail(inPlay) {
  const { changes, last_test: run } = data.review;
  const own = (change) => inPlay.includes(change.file);
  const patch = (change) => {
    const details = h("details", h("summary", h("code", change.file), " ",
      h("span.good", `+${change.added}`), " ", h("span.bad", `−${change.deleted}`)));
    details.addEventListener("toggle", () => details.append(
      change.diff ? diff(change.diff) : "", change.truncated ? h("p.soft", "Too long to show whole.") : ""), { once: true });
    details.open = own(change);
    return details;
  };
  return [
    section("Signals on the branch",
      run && h(`p.${run.result === "passed" ? "good" : "bad"}`, `The last test run ${run.result}`, run.command && [": ", h("code", run.command)]),
      changes.weakened_tests.map(({ file, test, detail }) => h("p.warn", "⚠ ", h("code", joined(file, test)), `: ${detail}`))),
    section(`The branch's diff: ${counted(changes.changed_files, "file")}`,
      changes.files.toSorted((a, b) => own(b) - own(a)).map(patch)),
  ];
}

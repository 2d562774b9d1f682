// A claim, as a row and opened.

const REASONS = {
  file_content_changed: "its code changed",
  symbol_removed: "its symbol is gone",
  file_deleted: "its file is gone",
};
const ORIGINS = { mined: "git history", session: "an agent transcript", agent: "an agent", person: "a person" };
const EVENTS = {
  create: "Written", confirm: "Confirmed", reanchor: "Re-anchored", retire: "Retired", approve: "Approved", reject: "Rejected",
  withdraw: "Withdrawn", undo: "Taken back",
};

const anchorText = (anchor) => (anchor.symbol ? `${anchor.file}#${anchor.symbol}` : anchor.file);
const isStale = (claim) => claim.findings.length > 0;
const staleBadge = (claim) => isStale(claim) && badge(`⚠ Stale: ${REASONS[claim.findings[0].reason]}`, "warn");

const span = (first, last) => (first === last ? `${first}` : `${first}-${last}`);
const placeText = (place) => (place.lines ? `${place.file}:${span(...place.lines)} ${place.symbol}` : anchorText(place));

// That of its commit. Confirming a claim does not make it newer.
function dateOf(claim) {
  const written = claim.history.find((event) => event.action === "create")?.time;
  const committed = claim.date ?? claim.evidence.find((evidence) => evidence.date)?.date;
  return committed ?? (claim.origin !== "mined" && written && day(written));
}

function claimRow(claim, status = staleBadge(claim), place = claim.findings[0] ?? claim.code_anchors[0]) {
  return [
    h("div.row",
      badge(claim.kind, claim.kind),
      status,
      claim.ruling && badge(claim.ruling, claim.ruling === "approved" ? "good" : ""),
      h("span.soft.push", joined(`from ${ORIGINS[claim.origin]}`, dateOf(claim)))),
    h("div.text", prose(claim.text)),
    place && h("code.where", { title: place.file }, placeText({ ...place, file: place.file.split("/").slice(-2).join("/") })),
  ];
}

function evidenceItem(evidence) {
  const source = {
    git_history: `Commit ${evidence.ref.slice(0, 10)}`,
    pull_request: `Pull request ${evidence.ref}`,
    session: "Agent session",
    document: evidence.line ? `${evidence.ref}:${evidence.line}` : evidence.ref,
  }[evidence.kind];
  return h("div",
    h("p.soft", joined(source, evidence.date, evidence.title)),
    evidence.quote ? h("blockquote", evidence.quote) : h("p", evidence.reason));
}

function findingItem(finding) {
  const offered = finding.reason === "symbol_removed" ? "It may now be" : "It is now at";
  return h("div",
    h("p", h("code", anchorText(finding)), `: ${REASONS[finding.reason]}`,
      finding.commit ? ` in commit ${finding.commit.slice(0, 10)}.` : ".",
      finding.now && [` ${offered} `, h("code", anchorText(finding.now)), "."]),
    finding.diff && diff(finding.diff));
}

function claimHistory(claim) {
  const events = claim.history.map((event) => h("p",
    joined(`${EVENTS[event.action]} ${day(event.time)}`, event.author, event.branch && `on ${event.branch}`, event.note)));
  return [
    section("History", claim.origin === "mined" && h("p", "Mined from git history"), events),
    h("p.soft", "Id ", h("code", claim.id)),
  ];
}

const claimDetail = (claim) => [
  section("What changed since it was true", claim.findings.map(findingItem)),
  section("Evidence", claim.evidence.map(evidenceItem)),
  section("Anchored to", claim.code_anchors.map((anchor) => h("p", h("code", anchorText(anchor))))),
  claimHistory(claim),
];

// Two queues, decisions and stale claims, each ruled on by key or by button.

const BATCH = 10;
const DONE = { confirm: "✓ Confirmed", reanchor: "✓ Re-anchored", retire: "Retired" };
const token = new URLSearchParams(location.search).get("token");

const queues = [
  {
    title: "Decisions",
    hint: "What agents and their users decided, riskiest first. Approved ones become the next agent's rules.",
    nothing: "No decisions to review.",
    items: byThread(data.review.decisions),
    isOpen: ({ status }) => status === "pending" || status === "unreviewed",
    row: decisionRow,
    lead: (decision) => decision.what,
    detail: decisionDetail,
    field: () => ({ placeholder: "Note for the ruling (optional)" }),
    actions: { a: ["approve", "Approve", "good"], r: ["reject", "Reject", "bad"] },
    record(decision, action, note) {
      decision.status = action === "approve" ? "approved" : "rejected";
      decision.ruling = { time: new Date().toISOString(), note };
    },
  },
  {
    title: "Stale claims",
    hint: "The code under these claims has changed. Say whether each still holds.",
    nothing: "No claim is stale.",
    items: data.claims,
    isOpen: (claim) => !claim.done,
    row: (claim) => claimRow(claim, claim.done ? badge(DONE[claim.done], "good") : staleBadge(claim)),
    lead: (claim) => claim.text,
    detail: claimDetail,
    field: (claim) => ({ placeholder: "New anchor: path#symbol", value: offeredAnchors(claim) }),
    actions: { c: ["confirm", "Confirm: still true", "good"], e: ["reanchor", "Re-anchor", ""], x: ["retire", "Retire", "bad"] },
    record(claim, action) { claim.done = action; },
  },
].map((queue) => ({ ...queue, at: 0, shown: BATCH }));

let queue = queues[0].items.some(queues[0].isOpen) || data.claims.length === 0 ? queues[0] : queues[1];
let field = null;

const tabs = h("div.row", { role: "tablist" });
const hint = h("p.top.soft");
const list = h("div.scroll");
const panel = h("div.card", { role: "tabpanel" });
const legend = h("span.row");
const notice = h("span.push", { role: "status" });

function offeredAnchors(claim) {
  return claim.findings.filter((finding) => finding.now).map((finding) => anchorText(finding.now)).join(", ");
}

function drawList() {
  const tabbed = tabs.contains(document.activeElement);
  fill(tabs, queues.map((each) => h("button.control",
    { role: "tab", "aria-selected": each === queue, onclick: () => open(each) },
    `${each.title} (${number(each.items.filter(each.isOpen).length)})`)));
  if (tabbed) tabs.children[queues.indexOf(queue)].focus();
  hint.textContent = queue.hint;
  const left = queue.items.length - queue.shown;
  fill(list,
    h("ul.items", queue.items.slice(0, queue.shown).map((item, n) => h("li",
      h(`button.item.${item.reply ? "reply" : ""}`, { "aria-current": n === queue.at, onclick: () => select(n) }, queue.row(item))))),
    left > 0 && h("button.control.more", { onclick: () => select(queue.shown) }, `Show more (${number(left)} left)`));
}

function drawPanel() {
  const item = queue.items[queue.at];
  if (!item) return fill(panel, h("p.empty", queue.nothing));
  const offer = queue.field(item);
  field = h("input.control", { ...offer, "aria-label": offer.placeholder, onkeydown: ({ key }) => {
    if (key !== "Enter") return;
    if (queue.actions.e) act("reanchor");
    field.blur();
  } });
  const button = ([key, [action, label, tone]]) =>
    h(`button.control.${tone}`, { onclick: () => act(action) }, `${label} `, h("kbd", key));
  return fill(panel,
    h("div.top.stack", h("p.lead", prose(queue.lead(item))),
      data.live && h("div.row", Object.entries(queue.actions).map(button), field)),
    h("div.pad.stack.scroll", { tabindex: 0 }, queue.detail(item)));
}

function select(position) {
  queue.at = Math.max(0, Math.min(position, queue.items.length - 1));
  if (queue.at >= queue.shown) queue.shown += BATCH;
  drawList();
  drawPanel();
  if (!tabs.contains(document.activeElement)) list.querySelector("[aria-current=true]")?.focus();
}

function open(next) {
  queue = next;
  const own = Object.entries(queue.actions).map(([key, [, label]]) => [key, label.toLowerCase()]);
  fill(legend, keys(["j k", "next, previous"], ...(data.live ? [...own, ["n", "type"]] : []), ["1 2", "tabs"]));
  select(queue.at);
}

// Rulings are sent one after another, so that the ledger has them in the order of the keys.
let sending = Promise.resolve();

function act(action) {
  const asked = queue, position = queue.at, item = queue.items[position];
  if (!data.live || !item) return;
  const text = field.value.trim();
  if (action === "reanchor" && !text) return field.focus();
  fill(notice, h("span.soft", "Writing…"));
  sending = sending.then(async () => {
    try {
      const response = await fetch(`/${action}`, { method: "POST", headers: { "X-Token": token }, body: JSON.stringify({ id: item.id, text }) });
      if (!response.ok) throw new Error(await response.text());
      asked.record(item, action, text);
      fill(notice, h("span.good", `${EVENTS[action]} ${item.id}. It is in the ledger.`));
      if (queue === asked && queue.at === position) select(position);
      else drawList();
    } catch (error) {
      const cause = error instanceof TypeError ? "the server has stopped; run greplica review again" : error.message;
      fill(notice, h("b.bad", `Not written (${item.id}): ${cause}`));
    }
  });
}

// A held key must not rule again and again.
const actionKey = (key) => (event) => {
  if (event.repeat || !queue.actions[key]) return;
  if (key === "e") field?.focus();
  else act(queue.actions[key][0]);
};

document.body.append(
  header(`Review ${data.name}`, h("span.soft", data.review.branch ? `branch ${data.review.branch}` : "all branches"),
    tabs, !data.live && badge("Read-only snapshot")),
  h("main.bench", h("div.card", hint, list), panel),
  h("footer.row", legend, notice));
shortcuts({
  j: () => select(queue.at + 1),
  k: () => select(queue.at - 1),
  n: () => field?.focus(),
  1: () => open(queues[0]),
  2: () => open(queues[1]),
  ...Object.fromEntries([..."arcex"].map((key) => [key, actionKey(key)])),
});
open(queue);

// Drawing the page from the state.

const BATCH = 25;

const regions = {
  title: h("span.row"),
  tabs: h("div.row", { role: "tablist" }),
  alerts: h("div.alerts", { role: "status" }),
  hint: h("p.soft"),
  list: h("div.scroll"),
  lead: h("div.stack"),
  check: h("div"),
  checkActions: h("div.row"),
  trying: h("div", { "aria-live": "polite" }),
  actions: h("div.row.actions"),
  detail: h("div.pad.stack.scroll", { tabindex: 0 }),
  legend: h("footer.row"),
};
const searchBox = h("input.control", {
  type: "search", placeholder: "Search", "aria-label": "Search", oninput: () => search(searchBox.value),
});
const listCard = h("div.card", h("div.top.stack", regions.hint, h("div.row", searchBox)), regions.list);
const checkBox = h("div.check.stack", { role: "group", "aria-label": "Check" },
  regions.check, checkEditorBox, regions.checkActions, regions.trying);
const panelTop = h("div.top.stack", regions.lead, editorBox, checkBox, regions.actions);
const bench = h("main.bench", listCard, h("div.card", { role: "tabpanel" }, panelTop, regions.detail));

// A region is left alone while it would look the same, so that it keeps its scroll and open diffs.
// A control keeps the focus by its `data-focus`. What `about` names decides what its buttons do.
const drawn = {};
function paint(name, about, ...content) {
  const region = regions[name], fresh = h("div", content), look = `${about}\n${fresh.innerHTML}`;
  if (drawn[name] === look) return;
  drawn[name] = look;
  const focused = region.contains(document.activeElement) && document.activeElement.dataset.focus;
  fill(region, [...fresh.childNodes]);
  if (focused) region.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

function gateBadge({ passed, blocking, on_other_branches: apart }) {
  return h("span.gate",
    passed ? badge("✓ Gate: passed", "good") : badge(`✕ Gate: blocked by ${counted(blocking.length, "silent decision")}`, "bad"),
    apart > 0 && h("span.soft", ` Other branches have ${number(apart)}.`));
}

function marks(item) {
  const key = keyOf(state.tab, item.id);
  return [
    item.gone && badge("No longer here: it was settled or taken away elsewhere", "warn"),
    state.writing[key] && badge("Writing…"),
    state.problems[key] && badge("Not saved", "bad"),
    Object.keys(unsaved(state.tab, item)).length > 0 && badge("Draft, not saved", "warn"),
  ].filter(Boolean);
}

function drawTop() {
  const { store } = state, { undone, review: { branch, changes } } = store;
  const signals = [undone.length && `${number(undone.length)} undone`, changes.weakened_tests.length && counted(changes.weakened_tests.length, "weakened test")];
  paint("title", "", h("span.soft", branch ? `branch ${branch}` : "all branches"), gateBadge(store.gate),
    signals.some(Boolean) && h("button.link", { onclick: () => openTab("branch") }, badge(`⚠ ${joined(...signals)}`, "warn")),
    !data.live && badge("Read-only snapshot"));
  paint("tabs", "", Object.entries(TABS).map(([name, tab]) => h("button.control",
    { role: "tab", "aria-selected": name === state.tab, "data-focus": name, onclick: () => openTab(name) },
    `${tab.title} (${number(tab.count(store))})`)));
  paint("alerts", "", state.offline && h("p.bad", h("b", `This page may be out of date: ${state.offline}.`)),
    Object.keys(state.problems).map((key) => h("p.bad", "Not saved: ",
      h("button.link", { onclick: () => reveal(key) }, key.slice(key.indexOf(" ") + 1)))));
}

function drawList(tab) {
  const items = listed(), at = items.indexOf(current());
  const shown = Math.max(state.shown[state.tab] ?? BATCH, at + 1);
  const row = (item) => h("li", h("button.item",
    { "aria-current": item === current(), "data-focus": item.id, onclick: () => select(item.id) },
    tab.kind.row(item), h("div.row", marks(item))));
  paint("hint", "", tab.hint);
  paint("list", state.tab, h("ul.items", items.slice(0, shown).map(row)),
    !items.length && h("p.empty", state.search ? "Nothing here matches." : tab.nothing),
    items.length > shown && h("button.control.more",
      { "data-focus": "more", onclick: () => update(() => { state.shown[state.tab] = shown + BATCH; }) },
      `Show more (${number(items.length - shown)} left)`));
}

const keyButton = (letter, label, tone, onclick) =>
  h(`button.control.${tone}`, { "data-focus": letter, onclick }, `${label} `, h("kbd", letter));

function drawCheck(key, decision) {
  paint("check", key, checkSummary(decision));
  paint("checkActions", key, checkActions(decision).map(({ key: letter, label }) => keyButton(letter, label, "", () => performOnCheck(letter))));
  paint("trying", key, trialStatus(decision));
}

function drawItem({ kind }, item) {
  const key = keyOf(state.tab, item.id), problem = state.problems[key];
  const dismiss = () => update(() => delete state.problems[key]);
  paint("lead", key, h("p.lead", prose(kind.lead(item))),
    problem && h("p.problem.bad", { role: "alert" }, problem, " ", h("button.link", { onclick: dismiss }, "Dismiss")));
  paint("actions", key, actionsOf(state.tab, item).map(({ key: letter, label, tone = "" }) =>
    keyButton(letter, label, tone, () => perform(letter))), marks(item));
  checkBox.hidden = kind !== DECISION || item.gone || !(item.check || item.suggested_check || checkActions(item).length);
  if (!checkBox.hidden) drawCheck(key, item);
  paint("detail", key, kind.detail(item));
}

// Scroll to what came of a request, if its item is still the one shown.
function bringIntoView(key, selector) {
  if (current() && keyOf(state.tab, current().id) === key) bench.querySelector(selector)?.scrollIntoView({ block: "nearest" });
}

function draw() {
  const tab = TABS[state.tab], item = current();
  drawTop();
  listCard.hidden = !tab.kind;
  bench.classList.toggle("whole", !tab.kind);
  panelTop.hidden = !item;
  if (tab.kind) drawList(tab);
  drawEditor(item);
  if (item) drawItem(tab, item);
  else paint("detail", state.tab, !tab.kind && branchDetail(state.store));
  const typing = tab.kind?.fields.text ? ["e s n f", "rule, scope, note, check"] : ["s n", "anchors, note"];
  paint("legend", "", keys(["j k", "next, previous"], ["/", "search"], [Object.keys(TABS).map((_, n) => n + 1).join(" "), "tabs"],
    ...(data.live && tab.kind ? [typing, ["Esc", "leave a field"], ["Ctrl+Enter", "save from a field"]] : [])));
}
